"""The scheme page, as a manager uses it."""

import base64
import io

import numpy as np
import pytest
import yaml
from PIL import Image
from playwright.sync_api import expect

from acumark import schemes
from tests.browser.test_editor_access import serious_violations
from tests.live import Project


class SchemePage:
    def __init__(self, page, project):
        self.page, self.project = page, project
        self.names = page.locator("#points strong")
        self.search = page.get_by_label("Add a point")
        self.problem = page.locator("#problem")
        page.goto(f"{project.url}scheme/")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def choose(self, name):
        self.names.get_by_text(name, exact=True).click()

    def link(self, card, *names):
        for menu, name in zip(self.page.locator(f"#{card} select").all(), names, strict=True):
            menu.select_option(name)

    def save(self, version, button="Save as a new version"):
        self.press(button)
        expect(self.page.locator("#save-state")).to_have_text(f"Version {version} is in use.")
        return self.stored(version)

    def stored(self, version):
        return yaml.safe_load(self.project.admin.get(f"{self.project.url}scheme/{version}.yaml").text)

    def warns_on_leaving(self):
        return not self.page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")


@pytest.fixture
def open_scheme(live, new_page):
    def open_page(scheme, files=None, **options):
        if scheme:
            project = live.project(scheme, files)
        else:
            project = Project(live, live.admin.call("POST", "/api/projects/", name="Empty")["slug"])
        return SchemePage(new_page(live.admin, **options), project)

    return open_page


def as_file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_a_scheme_is_built_from_nothing(open_scheme):
    ui = open_scheme(None)
    page = ui.page
    expect(page.get_by_text("No points yet")).to_be_visible()
    assert serious_violations(page) == {}
    ui.search.fill("Hégǔ")
    ui.press("LI4: Both")
    ui.search.fill("zhongzhu")
    ui.search.press("Enter")
    expect(page.get_by_text("Several points have this name: KI15, TE3.")).to_be_visible()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    ui.search.fill("二白")
    ui.search.press("Enter")
    expect(ui.search).to_be_empty()
    ui.search.fill("<b>wrist</b>")
    ui.press("Add “<b>wrist</b>” as your own point")
    expect(ui.names).to_have_text(["LI4_L", "LI4_R", "TE3", "EX-UE2.1", "EX-UE2.2", "<b>wrist</b>"])

    page.get_by_role("checkbox", name="Landmark").check()
    page.get_by_label("Hint in Chinese").fill("腕横纹")
    page.get_by_label("Tolerance in mm").press_sequentially("0.5")
    ui.link("lines", "LI4_L", "<b>wrist</b>")
    ui.press("Connect")
    page.get_by_label("Line to").select_option("TE3")
    ui.press("Connect")
    ui.link("pairs", "LI4_L", "TE3")
    ui.press("Pair")
    expect(ui.problem).to_contain_text("“LI4_L” is in two pairs")
    ui.link("pairs", "EX-UE2.1", "EX-UE2.2")
    ui.press("Pair")
    ui.link("normalise", "<b>wrist</b>", "TE3")
    page.get_by_label("Scheme name").fill("arms")
    page.get_by_label("Point name").fill("wrist")
    assert ui.warns_on_leaving()
    wrist = {"name": "wrist", "landmark": True, "hint": {"zh": "腕横纹"}, "tolerance_mm": 0.5}
    assert ui.save(1) == {
        "name": "arms",
        "points": ["LI4_L", "LI4_R", "TE3", "EX-UE2.1", "EX-UE2.2", wrist],
        "pairs": [["EX-UE2.1", "EX-UE2.2"]],
        "lines": [["LI4_L", "wrist"], ["wrist", "TE3"]],
        "normalise": ["wrist", "TE3"],
    }
    assert not ui.warns_on_leaving()


def test_a_pasted_list_is_never_guessed_at(open_scheme):
    ui = open_scheme({"points": ["Hegu"]})
    ui.press("Paste a list")
    box = ui.page.locator("#pasted")
    box.fill("LI4, 曲池\nZhongzhu\nelbow")
    ui.press("Add these points")
    reasons = ui.page.locator("#paste-dialog li")
    expect(reasons).to_contain_text(["KI15 Zhongzhu 中注 / TE3 Zhongzhu 中渚", "“elbow” is not in"])
    assert serious_violations(ui.page) == {}
    ui.press("Add unknown names as my own points")
    expect(box).to_have_value("Zhongzhu")
    expect(ui.names).to_have_text(["Hegu", "LI11", "elbow"])


def test_points_are_reordered_by_mouse_finger_button_and_key(open_scheme):
    ui = open_scheme({"points": list("abcd")}, has_touch=True, viewport={"width": 820, "height": 1100})
    page, grips = ui.page, ui.page.locator("#points .grip")
    grips.nth(0).drag_to(grips.nth(2))
    expect(ui.names).to_have_text(list("bcad"))

    touch = page.context.new_cdp_session(page)
    for kind, row in (("touchStart", 3), ("touchMove", 2), ("touchMove", 0)):
        box = grips.nth(row).bounding_box()
        at = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [at]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(ui.names).to_have_text(list("dbca"))

    ui.press("Move down")
    ui.choose("c")
    for key in ("ArrowDown", "Alt+ArrowUp", "Delete"):
        page.keyboard.press(key)
    expect(ui.names).to_have_text(list("bdc"))
    ui.press("Undo")
    assert ui.save(2)["points"] == list("bdac")


def test_places_come_from_the_drawing_and_from_clicks_on_an_upload(open_scheme):
    ui = open_scheme({"points": ["a"], "picture": "hand"})
    ui.search.fill("合谷")
    ui.search.press("Enter")
    expect(ui.page.get_by_text("not reviewed by a practitioner")).to_be_visible()
    hand = schemes.load("hand")
    assert ui.save(2)["points"][1]["reference"] == list(hand.points[hand.index["LI4"]].reference)

    upload = ui.page.get_by_label("Upload")
    upload.set_input_files(as_file("notes.png", b"not a picture"))
    expect(ui.problem).to_contain_text("notes.png is not a readable")
    noise, photo = np.random.default_rng(0).integers(0, 256, (1500, 1800, 3), np.uint8), io.BytesIO()
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(noise).save(photo, "JPEG", quality=95, exif=turned)
    upload.set_input_files(as_file("photo.jpg", photo.getvalue()))
    expect(ui.page.locator("#news")).to_contain_text("2 points need a place")
    picture = ui.page.locator("#picture")
    picture.locator("img").evaluate("image => image.decode()")
    box = picture.bounding_box()
    picture.click(position={"x": box["width"] / 4, "y": box["height"] * 0.6})
    for _step in range(4):
        ui.page.keyboard.press("ArrowRight")
    expect(picture.locator("circle:not(.ring)")).to_have_count(1)
    stored = ui.save(3)
    assert stored["points"][1]["reference"] == pytest.approx([0.27, 0.6], abs=0.006)
    image = Image.open(io.BytesIO(base64.b64decode(stored["picture"].partition(",")[2])))
    assert image.width / image.height == pytest.approx(1500 / 1800, abs=0.01)
    assert not image.getexif()


def test_files_and_versions_are_reviewed_before_they_count(open_scheme):
    ui = open_scheme({"points": ["LI4", "TE3"]}, {"a.png": Image.new("RGB", (64, 64))})
    page, first = ui.page, ui.stored(1)
    file = page.locator("#start-dialog input")
    file.set_input_files(as_file("bad.yaml", b"points:\n  - a\n  - a"))
    expect(ui.problem).to_contain_text("bad.yaml, line 3")
    file.set_input_files(as_file("good.json", b'{"points": ["TE3", "010"]}'))
    expect(ui.names).to_have_text(["TE3", "010"])
    with page.expect_download() as download:
        ui.press("Download YAML")
    assert yaml.safe_load(download.value.path().read_text())["points"] == ["TE3", "010"]

    ui.press("Save as a new version")
    expect(page.locator("#changes-dialog .names")).to_have_text(["LI4", "010"])
    assert serious_violations(page) == {}
    ui.press("Keep editing")
    assert ui.project.admin.call("GET", ui.project.api)["scheme_version"] == 1
    ui.press("Save as a new version")
    assert ui.save(2, "Save anyway")["points"] == ["TE3", "010"]
    assert ui.stored(1) == first
    expect(page.locator("#versions tbody tr")).to_have_count(2)
    page.get_by_role("button", name="Start from this").last.click()
    expect(ui.names).to_have_text(["LI4", "TE3"])


def test_refusals_and_a_colleague_cost_no_edits(open_scheme):
    ui = open_scheme("forearm")
    page, tolerance = ui.page, ui.page.get_by_label("Tolerance in mm")
    tolerance.fill("5 mm")
    ui.choose("TE5")
    page.get_by_label("Point name").fill("TE3")
    ui.press("Save as a new version")
    expect(ui.problem).to_contain_text("“TE3” is listed twice")
    page.get_by_label("Point name").fill("TE5")
    ui.press("Save as a new version")
    expect(ui.problem).to_contain_text("middle_finger_mcp: ")
    expect(tolerance).to_have_value("5 mm")
    tolerance.fill("5")

    page.context.set_offline(True)
    ui.press("Save as a new version")
    expect(ui.problem).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    ui.project.admin.call("POST", f"{ui.project.api}schemes/", scheme="hand")
    ui.press("Save as a new version")
    expect(ui.problem).to_contain_text("Version 2 was saved while you were editing.")
    assert ui.save(3, "Save mine over it")["points"][0]["tolerance_mm"] == 5


def test_the_largest_acupoint_scheme_is_accessible_and_saved_unchanged(open_scheme):
    ui = open_scheme("forearm")
    ui.press("Start from…")
    ui.page.get_by_role("button", name="Back acupoints").click()
    expect(ui.names).to_have_count(62)
    assert schemes.from_dict(ui.save(2)) == schemes.load("back")
    assert serious_violations(ui.page) == {}
    ui.search.fill("zhongzhu")
    expect(ui.page.locator(".found li")).to_have_count(2)
    assert serious_violations(ui.page) == {}
