"""Regions in the browser: from the scheme page, through three simulated experts and a review, to COCO."""

import io
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect
from pycocotools.coco import COCO

from tests import outlined
from tests.browser.editor_study import Study, photo
from tests.browser.test_editor_access import serious_violations
from tests.browser.test_review import Review
from tests.browser.test_scheme_page import SchemePage
from tests.outlines import box
from tests.services import wait_for

APEX = (400, 60)
BOXES = {"mouse": (100, 100, 300, 260), "touch": (106, 96, 310, 256), "pen": (96, 106, 304, 268)}
"""Each expert's concha: left, top, right and bottom."""
LOBE, RADIUS = (560, 400), 80


def corners(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def arc(centre, radius=RADIUS, start=0, end=380):
    """By default a circle that runs on past its start, as a hand does."""
    angles = np.radians(np.arange(start, end + 1, 20))
    return (np.column_stack([np.cos(angles), np.sin(angles)]) * radius + centre).tolist()


def trace(stage, path):
    origin = np.array(stage.to_screen(0, 0))
    places = (origin + np.array(path) * stage.scale).tolist()
    stage.point("down", places[0])
    for place in places[1:]:
        stage.point("move", place)
    stage.point("up", places[-1])


def click_all(stage, places):
    for at in places:
        stage.click(*at)


def loaded(page):
    return page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name).join()")


def define_regions(manager):
    page = manager.page
    rows = page.locator("#regions li")
    for count, name in enumerate(["lobe", "spare", "konka"], 1):
        page.get_by_label("Name of a new region").fill(name)
        manager.press("Add region")
        expect(rows).to_have_count(count)
    name = rows.last.get_by_label("Region name")
    name.fill("apex")
    name.blur()
    expect(manager.problem).to_contain_text("names both a point and a region")
    name.fill("concha")
    name.blur()
    manager.press("Remove spare")
    expect(page.get_by_label("Remove concha")).to_be_visible()
    rows.last.get_by_label("Hint in English").fill("The <b>bowl</b>")
    rows.last.get_by_label("Move up").click()
    manager.press("Save as a new version")
    page.locator("#changes-dialog [value=save]").click()
    expect(page.locator("#save-state")).to_have_text("Version 2 is in use.")


def draw_by_mouse(editor):
    """Clicks corners, loses none to a reload or a lost connection, and mends slips."""
    page, (first, second, third, fourth) = editor.page, corners(*BOXES["mouse"])
    click_all(editor, [APEX, first, second, (250, 180)])
    expect(page.locator("#point-hint")).to_have_text("The <b>bowl</b>")
    page.keyboard.press("Control+Z")
    editor.click(330, 290)
    editor.open(page.url)
    assert (editor.current, editor.states["concha"]) == ("concha", "unfinished")
    page.context.set_offline(True)
    click_all(editor, [fourth, first])
    assert editor.current == "lobe"
    trace(editor, arc(LOBE))
    assert editor.states == {"apex": "visible", "concha": "drawn", "lobe": "drawn"}
    editor.click(200, 180)
    editor.drag((330, 290), third)
    editor.drag((200, 100), (200, 40))
    page.keyboard.press("Delete")
    page.keyboard.press("j")
    click_all(editor, corners(150, 150, 190, 190))
    page.keyboard.press("Enter")
    editor.wait_status("offline")
    page.context.set_offline(False)
    assert serious_violations(page) == {}


def draw_by_touch(editor):
    """Pinches in the middle of an outline, closes by a double tap, and finds that a submit waits for an open line."""
    first, second, third, fourth = corners(*BOXES["touch"])
    click_all(editor, [APEX, first, second])
    scale, (x, y) = editor.scale, editor.to_screen(200, 300)
    editor.touch("touchStart", (x - 100, y), (x + 100, y))
    editor.touch("touchMove", (x - 80, y), (x + 80, y))
    editor.touch("touchEnd")
    assert editor.scale == pytest.approx(0.8 * scale)
    editor.click(*third)
    editor.double_click_screen(editor.to_screen(*fourth), editor.to_screen(*fourth))
    editor.look()
    trace(editor, arc(LOBE, end=180))
    editor.choose("concha")
    editor.press("submit")
    expect(editor.page.locator("#toast")).to_have_text("The outline of lobe is still open.")
    trace(editor, arc(LOBE, start=180))


def draw_by_pen(editor):
    """Draws the concha too low and drags it up, and puts the lobe where nobody else does."""
    left, top, right, bottom = BOXES["pen"]
    editor.click(*APEX)
    editor.choose("lobe")
    trace(editor, arc((200, 470)))
    click_all(editor, corners(left, top + 50, right, bottom + 50))
    editor.press("submit")
    editor.drag((200, 250), (200, 200))


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
def test_three_experts_draw_and_the_exported_consensus_has_their_area(live, new_page, tmp_path):
    study = Study(live, new_page, ["apex"])
    project, mouse = study.project, study.editor()
    assert "drawing-" not in loaded(mouse.page) and not mouse.page.locator(".region-control").count()
    define_regions(SchemePage(new_page(project.admin), project))

    mouse.open(study.url)
    assert "drawing-" in loaded(mouse.page)
    touch, pen = (study.editor(device, project.member()) for device in ("touch", "pen"))
    for editor, draw in [(mouse, draw_by_mouse), (touch, draw_by_touch), (pen, draw_by_pen)]:
        draw(editor)
        editor.submit()
        editor.wait_saved()

    stored = [{region["name"]: region["rings"] for region in row["regions"]} for row in study.stored()]
    for regions, sides in zip(stored, BOXES.values(), strict=True):
        assert regions["concha"][0] == pytest.approx(np.ravel(corners(*sides)), abs=0.05)
    assert stored[0]["concha"][1] == pytest.approx(np.ravel(corners(150, 150, 190, 190)), abs=0.05)
    for regions in stored[:2]:
        [ring] = regions["lobe"]
        assert np.hypot(*(np.reshape(ring, (-1, 2)) - LOBE).T) == pytest.approx(RADIUS, abs=0.05)

    def exported():
        done = project.admin.job(f"{project.api}exports/", format="coco", source="consensus")
        zipfile.ZipFile(io.BytesIO(project.admin.get(done["url"]).content)).extractall(tmp_path)
        coco = COCO(tmp_path / "annotations/all.json")
        regions = [row for row in coco.anns.values() if row.get("segmentation")]
        assert all(row["area"] == coco.annToMask(row).sum() for row in regions)
        return {coco.cats[row["category_id"]]["name"]: coco.annToMask(row) for row in regions}

    votes = np.zeros((600, 800))
    for left, top, right, bottom in BOXES.values():
        votes[top:bottom, left:right] += 1
    votes[150:190, 150:190] -= 1
    masks = exported()
    assert np.array_equal(masks["concha"], votes >= 2)
    assert masks["lobe"].sum() == pytest.approx(np.pi * RADIUS**2, rel=0.03)

    [case] = wait_for(lambda: study.call("GET", "review/"))
    review = Review(new_page(project.admin))
    review.page.goto(f"{project.url}review/{case['target']}/")
    review.shows("patient-0.jpg", "lobe")
    assert sorted(review.page.locator("#raters .opinion").all_inner_texts())[0] == "Dice 0.00"
    review.press("Mend")
    x, y = LOBE
    trace(review, [(x + 40, y - 69), (x + 40, y), (x + 40, y + 69)])
    review.says("Confirm the dashed outline of lobe")
    assert serious_violations(review.page) == {}
    review.keys("Enter")
    review.says("Nothing left to review")
    cap = RADIUS**2 * (np.pi / 3 - np.sqrt(3) / 4)
    assert exported()["lobe"].sum() == pytest.approx(np.pi * RADIUS**2 - cap, rel=0.03)

    project.admin.job(f"{project.api}agreement/")
    for url in (f"{project.url}agreement/", study.image_url()):
        review.page.goto(url)
        assert serious_violations(review.page) == {}


def test_proposed_regions_are_corrected_and_swapped_sides_are_noticed(live, new_page):
    scheme = {"points": ["eye_L", "eye_R"], "regions": ["cheek_L", "cheek_R", "chin"]}
    study = Study(live, new_page, scheme, [photo(size=outlined.SIZE)])
    proposed = ("cheek_L", box(40, 60)), ("cheek_R", box(110, 60)), ("chin", box(75, 110))
    study.project.upload({"model.json": outlined.coco(*proposed, image="patient-0.jpg")}, model="model")
    editor = study.editor()
    click_all(editor, [(170, 20), (20, 20), (95, 125)])
    editor.drag((95, 125), (95, 120))
    assert [editor.states[name] for name in scheme["regions"]] == ["proposed", "proposed", "drawn"]
    editor.press("submit")
    editor.page.locator("#sides-dialog [value=swap]").click()
    editor.submit()
    [row] = study.stored(editor)
    assert [region["rings"] for region in row["regions"][:2]] == [box(110, 60), box(40, 60)]
    assert row["origins"] == [0, 0, 1, 1, 1]
