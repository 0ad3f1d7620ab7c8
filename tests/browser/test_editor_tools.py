import numpy as np
import pytest
from playwright.sync_api import expect

from acumark import schemes
from tests.browser.editor_study import Study, both_devices, near, stored_places

AB = ["A", "B"]


@both_devices
def test_the_cun_ruler_reads_and_steps_off(live, new_page, device):
    editor = Study(live, new_page, AB).editor(device)
    page = editor.page
    editor.press("ruler")
    editor.drag((100, 100), (580, 460))
    page.get_by_label("Cun from 0").fill("3")
    expect(page.get_by_role("button", name="Place point there")).to_be_disabled()
    page.get_by_label("The line spans").select_option("12")
    page.get_by_label("To the side").fill("1.5")
    editor.use(page.get_by_role("button", name="Place point there"))
    page.get_by_label("Cun from 0").press("Enter")
    expect(page.locator("#toast")).to_contain_text("A point lies there already")
    # One cun is (40, 30) along the line and (-30, 40) across it.
    assert editor.places == {"A": near((175, 250))}

    editor.press("place")
    editor.point("down", editor.to_screen(520, 290))
    expect(page.locator("#reading")).to_have_text("9.0 cun along, 2.0 cun to the side")


@both_devices
def test_the_scale_tool_sets_millimetres_per_pixel(live, new_page, device):
    work = Study(live, new_page, AB)
    editor = work.editor(device)
    editor.press("scale")
    editor.click(100, 100)
    editor.click(400, 500)
    editor.page.get_by_label("Length in mm").fill("125")
    expect(editor.page.get_by_label("Use for")).to_have_count(0)
    editor.use(editor.page.get_by_role("button", name="Save scale"))
    expect(editor.page.locator("#toast")).to_contain_text("saved")
    assert work.images()[0]["mm_per_px"] == pytest.approx([0.25, 0.25], rel=1e-4)
    assert editor.places == {}
    editor.press("scale")
    expect(editor.page.locator("#prompt")).to_contain_text("Only a manager can change it")
    expect(editor.page.get_by_label("Length in mm")).to_be_hidden()


@both_devices
def test_one_point_goes_across_many_images(live, new_page, device):
    work = Study(live, new_page, AB, 3)
    editor = work.editor(device)
    editor.press("sweep")
    expect(editor.page.locator("#context")).to_have_text("Image 1 of 3")
    route = []
    for step in range(6):
        route.append((editor.task, editor.current))
        editor.look()
        if step == 2:
            editor.click(700, 50)
            editor.wait_left(route[-1][0])
            editor.press("undo")
            assert (editor.task, editor.current, editor.places) == (*route[-1], {})
            editor.page.reload()
            assert (editor.task, editor.current) == route[-1]
            expect(editor.page.locator("#context")).to_have_text("Image 3 of 3")
            editor.look()
        editor.click(100 + 50 * step, 100)
        editor.wait_left(route[-1][0])
    tasks = [task for task, _ in route[:3]]
    assert route == [(task, name) for name in AB for task in tasks]
    assert len(set(tasks)) == 3
    assert work.stored(editor) == []

    for _ in tasks:
        editor.submit()
    across = [[round(x) for x, _ in stored_places(row).values()] for row in work.stored(editor)]
    assert across == [[100, 250], [150, 300], [200, 350]]


@both_devices
def test_skip_comment_and_correct(live, new_page, device):
    work = Study(live, new_page, ["A"], 3)
    editor = work.editor(device)
    skipped = editor.task
    editor.press("skip")
    editor.page.get_by_label("Another reason").fill("太暗")
    editor.page.keyboard.press("Enter")
    editor.wait_left(skipped)

    done = editor.task
    editor.click(100, 100)
    editor.press("comment")
    editor.page.keyboard.type("a <b>scar</b>")
    editor.answer("Close")
    editor.submit()
    last = editor.task

    editor.press("recent")
    editor.answer("Latest · 1 point")
    assert editor.task == done
    editor.drag((100, 100), (150, 160))
    editor.submit()
    assert editor.task == last
    stored = [(row["revision"], row["current"], stored_places(row)["A"]) for row in work.stored(editor)]
    assert stored == [(1, False, near((100, 100))), (2, True, near((150, 160)))]
    assert "太暗" in work.project.admin.get(work.image_url(0)).text
    assert "a &lt;b&gt;scar&lt;/b&gt;" in work.project.admin.get(work.image_url(1)).text


def posed(name, degrees, swap=lambda pairs: []):
    """A built-in scheme's reference points as a turned photo would show them, with some pairs swapped."""
    scheme = schemes.load(name)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    reference = np.array([point.reference for point in scheme.points]) - 0.5
    places = (reference * (330, 420)) @ [[cos, sin], [-sin, cos]] + (400, 300)
    places += np.random.default_rng(0).normal(0, 1, places.shape)
    named = dict(zip(scheme.names, places.tolist(), strict=True))
    for left, right in swap(scheme.all_pairs):
        named[left], named[right] = named[right], named[left]
    return named


@pytest.mark.parametrize(("name", "left_is_on_the"), [("face", "right"), ("back", "left")])
def test_swapped_sides_are_queried_in_front_and_back_views(live, new_page, name, left_is_on_the):
    upright = posed(name, 0)
    left, right = schemes.load(name).all_pairs[0]
    assert ("left" if upright[left][0] < upright[right][0] else "right") == left_is_on_the
    turned = posed(name, 170)
    wrong = [posed(name, 170, lambda pairs: pairs), posed(name, 170, lambda pairs: pairs[2:3])]
    work = Study(live, new_page, name, 4, proposal=[upright, turned, *wrong])
    editor = work.editor()
    editor.submit()
    editor.submit()
    for _ in wrong:
        editor.press("submit")
        expect(editor.page.locator("dialog[open]")).to_contain_text("Left and right look swapped")
        editor.answer("Swap them")
        assert editor.places == {point: tuple(place) for point, place in turned.items()}
        editor.submit()
    assert len(work.stored(editor)) == 4


def test_the_warning_about_sides_can_be_overruled(live, new_page):
    places = {"a_L": (500, 100), "a_R": (300, 100), "b_L": (500, 200), "b_R": (300, 200)}
    places |= {"c_L": (100, 300), "c_R": (700, 300)}
    work = Study(live, new_page, list(places), proposal=places)
    editor = work.editor()
    editor.press("submit")
    expect(editor.page.locator("dialog[open] .names")).to_have_text("c L, c R")
    editor.answer("Submit anyway")
    assert stored_places(work.stored(editor)[0]) == places
