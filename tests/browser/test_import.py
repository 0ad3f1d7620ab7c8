"""Uploading through the page: the preview, and a connection that breaks."""

import pytest
from playwright.sync_api import expect

from tests import foreign
from tests.browser.test_editor_access import serious_violations
from tests.pictures import jpeg

SCHEME = {"points": ["GV14", "BL13_L", "BL13_R"]}
MARKS = (("feishu", 120, 62), ("feishu", 80, 60), ("neck", 100, 30), ("<b>mole</b>", 5, 5))
FILES = {
    "a.jpg": jpeg(1),
    "a.json": foreign.labelme(shapes=[foreign.point(*mark) for mark in MARKS]).encode(),
}


@pytest.fixture
def project(live):
    return live.project(SCHEME)


@pytest.fixture
def page(live, project, new_page):
    page = new_page(live.admin)
    page.goto(f"{project.url}images/")
    return page


def choose(page, files):
    chosen = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    page.get_by_label("Choose files").set_input_files(chosen)


def images(project):
    return project.admin.call("GET", f"{project.api}images/?limit=100")["results"]


def test_names_and_sides_are_settled_before_anything_is_stored(project, page):
    choose(page, FILES)
    expect(page.get_by_role("row", name="Leave neck out")).to_contain_text("No match")
    assert (serious_violations(page), images(project)) == ({}, [])
    page.get_by_label("Seen from behind").check()
    page.get_by_label("Leave <b>mole</b> out").check()
    page.get_by_label("Rater, if a file names none").fill("wang")
    page.get_by_label("Import neck as").fill("nowhere")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator(".notice.error")).to_contain_text("“nowhere” is not a point")
    page.get_by_label("Import neck as").fill("大椎")
    page.get_by_label("Import neck as").press("Enter")
    expect(page.get_by_role("row", name="Leave neck out")).to_contain_text("GV14")
    expect(page.get_by_role("heading", name="What would be skipped")).to_have_count(0)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("[data-job=import]")).to_contain_text(
        "Annotations: 1. Revised: 0. Predictions: 0. Skipped: 0"
    )
    (annotation,) = project.annotations()
    assert (annotation["rater"], [mark["x"] for mark in annotation["points"]]) == ("wang", [100, 80, 120])


def test_a_preview_waits_until_it_is_discarded(project, page):
    choose(page, FILES)
    page.wait_for_url("**/preview/")
    page.goto(f"{project.url}images/")
    page.get_by_role("link", name="Open its preview").click()
    page.get_by_role("button", name="Discard").click()
    expect(page.get_by_text("The upload was discarded")).to_be_visible()
    expect(page.get_by_role("link", name="Open its preview")).to_have_count(0)
    assert images(project) == []


def test_photos_and_a_video_survive_an_answer_that_was_lost(project, page, tmp_path):
    sent = []

    def lose_the_second_answer(route):
        sent.append(route.request)
        if len(sent) == 2:
            route.fetch()
            route.abort()
        else:
            route.continue_()

    page.route("**/uploads/", lose_the_second_answer)
    page.get_by_text("Subjects, videos and earlier annotations").click()
    page.get_by_label("Subjects from").select_option("pattern")
    page.get_by_label("Frames per second").fill("0.5")
    assert serious_violations(page) == {}
    photos = {f"P{number % 2}_{number}.jpg": jpeg(number, (32, 24)) for number in range(52)}
    choose(page, photos | {"P1_bad.jpg": b"x", "P2_clip.mp4": foreign.video(tmp_path / "v.mp4")})
    expect(page.locator("[data-job=import]")).to_contain_text("New images: 54")
    assert (len(sent), {image["subject"] for image in images(project)}) == (3, {"P0", "P1", "P2"})
    page.get_by_role("link", name="See what was skipped").click()
    expect(page.get_by_role("row", name="P1_bad.jpg")).not_to_contain_text("×")
