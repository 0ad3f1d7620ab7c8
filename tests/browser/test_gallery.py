"""Selecting images in the browser, and comparing copies."""

import io

import numpy as np
from PIL import Image, ImageOps
from playwright.sync_api import expect

from tests.browser.test_editor_access import serious_violations
from tests.copies import cropped
from tests.pictures import encoded, jpeg, picture


def test_a_range_is_selected_changed_and_found_by_a_filter(live, new_page):
    project = live.project("hand")
    project.upload({f"{number}.jpg": jpeg(number) for number in range(5)})
    live.admin.finish(live.admin.post(f"{project.api}duplicates/"))
    page = new_page(live.admin)
    page.goto(project.url + "images/")
    expect(page.get_by_role("button", name="Apply")).to_be_hidden()
    page.get_by_role("checkbox", name="1.jpg").click()
    page.get_by_role("checkbox", name="3.jpg").click(modifiers=["Shift"])
    expect(page.locator("#selection [role=status]")).to_have_text("Selected: 3")
    page.get_by_label("Action").select_option("subject")
    assert serious_violations(page) == {}
    page.get_by_label("New subject").fill("P7")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Images changed: 3.")).to_be_visible()
    page.locator(".filters [name=subject]").fill("P7")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".gallery .name")).to_have_text(["1.jpg", "2.jpg", "3.jpg"])


def test_a_mirrored_crop_lies_exactly_over_its_original(live, new_page):
    project, photo = live.project("hand"), picture(1, (800, 600))
    copy = ImageOps.mirror(cropped(photo, 0.05, 0, 0, 0.03))
    project.upload({"photo.jpg": encoded(photo, quality=95), "copy.jpg": encoded(copy, quality=95)})
    live.admin.finish(live.admin.post(f"{project.api}duplicates/"))
    page = new_page(live.admin)
    page.goto(project.url + "copies/")
    page.get_by_role("button", name="Compare").click()
    page.get_by_label("Difference").check()
    assert serious_violations(page) == {}
    page.wait_for_load_state("networkidle")
    shot = np.asarray(Image.open(io.BytesIO(page.locator(".pair").screenshot())).convert("L"))
    height, middle = len(shot), shot.shape[1] // 2
    assert shot[height // 5 : -height // 5, middle - height // 2 : middle + height // 2].mean() < 12
    assert shot[-6, middle - 100 : middle + 100].mean() > 100  # what was cut off shows
