import json
import zipfile

from playwright.sync_api import expect

from tests.browser.test_editor_access import serious_violations
from tests.pictures import jpeg
from tests.server.lab import table


def test_a_model_team_previews_its_options_and_downloads_them(live, new_page):
    rows = [
        (f"{n}.jpg", name, x, 75) for n in range(3) for name, x in (("mid", 100), ("p_L", 130), ("p_R", 70))
    ]
    files = {f"{n}.jpg": jpeg(n) for n in range(3)} | {"p.csv": table("image,point,x,y", rows)}
    project = live.project({"points": ["mid", "p_L", "p_R"]}, files, raters=1)
    live.admin.job(f"{project.api}releases/", split="1/0/0")
    page = new_page(project.member("model_team"))
    page.goto(f"{project.url}exports/")
    expect(page.locator(".samples circle")).to_have_count(3)
    page.get_by_label("Copies of each training image").fill("2")
    expect(page.locator(".samples figure")).to_have_count(3)
    page.get_by_text("Only some points").click()
    page.get_by_label("p_L").check()
    expect(page.get_by_text("No copy is mirrored")).to_be_visible()
    first = page.locator(".samples image").first.get_attribute("href")
    page.get_by_role("button", name="Another image").click()
    expect(page.locator(".samples image").first).not_to_have_attribute("href", first)
    page.get_by_label("Include the images").uncheck()
    assert serious_violations(page) == {}

    page.get_by_role("button", name="Prepare a download").click()
    with page.expect_download() as started:
        page.get_by_role("link", name=".zip").click()
    archive = zipfile.ZipFile(started.value.path())
    train = json.loads(archive.read("annotations/train.json"))
    assert (len(train["images"]), train["categories"][0]["keypoints"]) == (9, ["p_L"])
    assert not [name for name in archive.namelist() if name.startswith("images/")]
    expect(page.get_by_label("Copies of each training image")).to_have_value("2")
    expect(page.get_by_label("Include the images")).not_to_be_checked()
