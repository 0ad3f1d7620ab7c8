import io
import itertools
import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from acumark import schemes
from tests.browser.editor_study import Study, both_devices, grid, near, photo, stored_places

ABC = ["A", "B", "C"]


@both_devices
def test_k_points_take_k_clicks_and_one_submit(live, new_page, device):
    work = Study(live, new_page, "hand-palm", 2)
    editor = work.editor(device)
    places = dict(zip(schemes.load("hand-palm").names, grid(7), strict=True))
    expect(editor.page.locator("#point")).to_contain_text("神门")
    expect(editor.page.locator("#reference image")).to_be_visible()
    assert "patient" not in editor.page.content()
    for place in places.values():
        editor.click(*place)
    editor.submit()

    (row,) = work.stored(editor)
    assert stored_places(row) == {name: near(place) for name, place in places.items()}
    assert set(editor.states.values()) == {"open"}


@both_devices
def test_order_visibility_and_unplaced_points_are_stored(live, new_page, device):
    work = Study(live, new_page, [*ABC, "D", "E"])
    editor = work.editor(device)
    editor.choose("C")
    editor.press("occluded")
    editor.click(300, 300)
    editor.press("absent")
    editor.choose("A")
    editor.click(100, 100)
    assert editor.states == {"A": "visible", "B": "open", "C": "occluded", "D": "absent", "E": "open"}
    editor.submit("Submit with the rest absent")

    (row,) = work.stored(editor)
    assert [(mark["name"], mark["visibility"]) for mark in row["points"]] == list(
        zip("ABCDE", [2, 0, 1, 0, 0], strict=True)
    )
    assert editor.task is None


@both_devices
def test_a_neighbour_is_never_moved_or_renamed(live, new_page, device):
    editor = Study(live, new_page, [*ABC, "D", "E"]).editor(device)
    editor.click(400, 300)
    first = editor.places["A"]
    x, y = editor.to_screen(*first)
    editor.look()
    editor.click_screen(x + 2, y)
    editor.drag_screen((x, y + 12), (x + 60, y + 90))
    before = editor.places
    assert before["A"] == first
    assert editor.to_screen(*before["B"]) == pytest.approx((x + 2, y), abs=0.01)
    assert editor.to_screen(*before["C"]) == pytest.approx((x + 60, y + 90), abs=0.01)

    editor.choose("A")
    for key in "12qwxn":
        editor.page.keyboard.press(key)
    assert editor.places == before

    editor.choose("D")
    editor.drag(before["C"], (700, 500))
    assert editor.places == before | {"C": near((700, 500))}
    assert editor.current == "D"


@both_devices
def test_a_proposal_takes_one_action_and_survives_its_correction(live, new_page, device):
    proposal = dict(zip(ABC, [(100.123, 100.456), (300.5, 200.25), (500, 400)], strict=True))
    work = Study(live, new_page, ABC, 2, proposal=proposal)
    editor = work.editor(device)
    assert set(editor.states.values()) == {"proposed"}
    editor.submit()
    editor.click(700, 100)
    editor.drag(proposal["B"], (350, 260))
    editor.submit()

    accepted, corrected = work.stored(editor)
    assert (stored_places(accepted), accepted["origins"]) == (proposal, [2, 2, 2])
    assert stored_places(corrected) == proposal | {"B": near((350, 260))}
    assert corrected["origins"] == [2, 1, 2]
    again = work.editor(user=work.project.member())
    again.submit()
    assert again.places == proposal


def test_a_held_or_doubled_enter_submits_nothing_unseen(live, new_page):
    work = Study(live, new_page, ABC, 3, proposal=dict(zip(ABC, grid(3), strict=True)))
    editor = work.editor()
    keyboard, ready = editor.page.keyboard, editor.page.locator("[data-action=submit]")
    # From inside the page: the second press comes the moment the next image shows, however busy the machine.
    editor.stage.evaluate(
        """stage => new MutationObserver(() => stage.dataset.task &&
               stage.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}))
           ).observe(stage, {attributeFilter: ["data-task"]})"""
    )
    first = editor.task
    expect(ready).to_be_enabled()
    keyboard.down("Enter")
    editor.wait_left(first)
    expect(ready).to_be_enabled()
    for _ in range(3):
        keyboard.down("Enter")
    assert len(work.stored(editor)) == 1


def test_a_doubled_enter_does_not_submit_an_empty_or_unfinished_image(live, new_page):
    work = Study(live, new_page, ABC)
    editor = work.editor()
    editor.press("submit")
    expect(editor.page.locator("#toast")).to_contain_text("at least one point")
    editor.page.mouse.dblclick(*editor.to_screen(100, 100))
    enter = {"key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13, "timestamp": time.time()}
    for kind in ("keyDown", "keyUp") * 2:
        editor.input.send("Input.dispatchKeyEvent", {"type": kind, **enter})
    time.sleep(0.5)
    expect(editor.page.locator("dialog[open]")).to_contain_text("2 points are not placed")
    assert work.stored(editor) == []
    editor.page.keyboard.press("Enter")
    expect(editor.page.locator("#done")).to_have_text("1 done")


def test_nudging_follows_a_turned_view_and_is_undone_at_once(live, new_page):
    editor = Study(live, new_page, ABC, [photo(size=(1600, 1200))]).editor()
    editor.click(400, 300)
    for key in ("ArrowRight", "Shift+ArrowDown", "r", "ArrowRight"):
        editor.page.keyboard.press(key)
    editor.press("right")
    assert editor.places == {"A": near((401, 308))}
    editor.press("undo")
    assert editor.places == {"A": near((400, 300))}
    editor.page.keyboard.press("Control+z")
    assert (editor.places, editor.current) == ({}, "A")
    editor.page.keyboard.press("Control+Shift+Z")
    assert (list(editor.places), editor.current) == (["A"], "B")


def test_two_fingers_zoom_and_a_held_finger_gets_a_loupe(live, new_page):
    editor = Study(live, new_page, ABC).editor("touch")
    scale, (x, y) = editor.scale, editor.to_screen(400, 300)
    editor.touch("touchStart", (x - 40, y))
    editor.touch("touchStart", (x - 40, y), (x + 40, y))
    editor.touch("touchMove", (x - 50, y + 20), (x + 110, y + 20))
    editor.touch("touchEnd")
    assert editor.scale == pytest.approx(2 * scale, rel=0.001)
    assert editor.to_screen(400, 300) == pytest.approx((x + 30, y + 20), abs=0.1)
    assert editor.places == {}

    editor.point("down", (x, y))
    loupe = editor.page.locator(".loupe")
    expect(loupe).to_be_visible()
    box = loupe.bounding_box()
    assert box["y"] + box["height"] < y - 30
    editor.point("move", (x + 30, y + 20))
    editor.point("up", (x + 30, y + 20))
    assert editor.places == {"A": pytest.approx((400, 300), abs=0.1)}


def test_a_palm_does_nothing_while_a_pen_is_in_use(live, new_page):
    editor = Study(live, new_page, ABC).editor("pen")
    view, palm = editor.stage.get_attribute("data-view"), editor.to_screen(600, 500)
    editor.point("down", palm, "touch")
    editor.click(100, 100)
    editor.point("move", (palm[0] + 50, palm[1]), "touch")
    editor.point("up", palm, "touch")
    editor.point("down", palm, "touch")
    editor.point("up", palm, "touch")
    assert editor.places == {"A": near((100, 100))}
    assert editor.stage.get_attribute("data-view") == view


def test_labels_hide_neither_each_other_nor_a_point(live, new_page):
    names = [f"point {number}" for number in range(60)]
    places = np.random.default_rng(1).uniform((200, 150), (600, 450), (60, 2)).tolist()
    editor = Study(live, new_page, names, proposal=dict(zip(names, places, strict=True))).editor()
    plates = editor.labels.values()
    corner = editor.stage.bounding_box()
    dots = [np.subtract(editor.to_screen(*place), (corner["x"], corner["y"])) for place in places]

    def overlap(a, b):
        return all(a[i] < b[i] + b[i + 2] and b[i] < a[i] + a[i + 2] for i in (0, 1))

    assert len(plates) > 30
    assert not any(overlap(a, b) for a, b in itertools.combinations(plates, 2))
    assert not any(overlap(plate, (x - 5, y - 5, 10, 10)) for plate in plates for x, y in dots)


def test_on_the_back_each_label_is_nearest_to_its_own_dot_or_has_a_long_line_to_it(live, new_page):
    places = {point.name: np.multiply(point.reference, (600, 800)) for point in schemes.load("back").points}
    work = Study(live, new_page, "back", [photo(size=(600, 800))], proposal=places)
    editor = work.editor(viewport={"width": 1366, "height": 657})
    corner = editor.stage.bounding_box()
    dots = np.array([editor.to_screen(*place) for place in places.values()]) - (corner["x"], corner["y"])
    labels = editor.labels
    for text, (x, y, width, height) in labels.items():
        gaps = np.linalg.norm(dots - np.clip(dots, (x, y), (x + width, y + height)), axis=1)
        own = list(places).index(text.replace(" ", "_"))
        assert gaps.argmin() == own or (gaps[own] > 25 and gaps.min() > 11), text
    for text in (f"BL{level} {side}" for level in range(17, 23) for side in "LR"):
        _, y, _, height = labels[text]
        assert y + height / 2 == pytest.approx(dots[list(places).index(text.replace(" ", "_")), 1], abs=1)


def test_brightness_changes_what_is_shown(live, new_page):
    editor = Study(live, new_page, ABC).editor()

    def shade():
        x, y = editor.to_screen(400, 300)
        return Image.open(io.BytesIO(editor.page.screenshot())).convert("L").getpixel((x, y))

    editor.wait_painted()
    plain = shade()
    editor.press("light")
    editor.page.get_by_role("slider", name="Brightness").fill("-1")
    assert shade() == pytest.approx(plain / 2, abs=2)
    editor.page.get_by_role("button", name="Reset").click()
    assert shade() == plain
