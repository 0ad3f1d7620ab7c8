"""The Rules page, and what the Scheme page does to rules."""

import numpy as np
from playwright.sync_api import expect

from acumark import schemes
from tests.browser.test_editor_access import serious_violations
from tests.browser.test_scheme_page import SchemePage


def click_on_drawing(page, scheme, name):
    stage = page.locator(".stage")
    scale, *_, left, top = map(float, stage.get_attribute("data-view").split())
    x, y = np.multiply(scheme.points[scheme.index[name]].reference, schemes.picture_size(scheme)) * scale
    stage.click(position={"x": x + left, "y": y + top})


def test_a_rule_is_written_by_clicks_saved_and_kept_through_renames(live, new_page):
    project, scheme, page = live.project("forearm"), schemes.load("forearm"), new_page(live.admin)
    page.goto(f"{project.url}scheme/")
    page.get_by_role("link", name="Rules").click()
    row = page.locator("#point-rules button", has=page.locator("strong", has_text="TE5"))
    expect(row).to_contain_text("2 cun along wrist_middle → epicondyle")
    row.click()
    page.get_by_label("Kind of rule").select_option("crossing")
    expect(page.locator("#rule-state")).to_contain_text("Fill in the empty fields")
    expect(page.locator(".stage")).to_have_attribute("data-resolution", "full")
    for name in ("wrist_radial", "epicondyle", "wrist_ulnar", "biceps_tendon"):
        click_on_drawing(page, scheme, name)
    expect(row).to_contain_text("Where wrist_radial → epicondyle crosses wrist_ulnar → biceps_tendon.")

    page.locator("#point-rules strong", has_text="LI11").click()
    page.get_by_label("Go towards").select_option("LI10")
    expect(page.locator("#rule-state")).to_contain_text("builds on itself")
    expect(page.locator("#save")).to_be_disabled()
    page.get_by_label("Go towards").select_option("epicondyle")
    page.get_by_label("Percent of the way").fill("57")
    expect(page.locator("#point-rules")).to_contain_text("57% of the way from biceps_tendon to epicondyle.")
    page.get_by_role("button", name="Save as a new version").click()
    expect(page.locator("#save-state")).to_have_text("Version 2 is in use.")
    assert serious_violations(page) == {}

    ui = SchemePage(page, project)
    ui.choose("epicondyle")
    page.get_by_label("Point name").fill("elbow")
    page.keyboard.press("Tab")
    expect(ui.names.get_by_text("elbow", exact=True)).to_be_visible()
    for name in ("LI11", "middle_finger_mcp"):
        ui.choose(name)
        page.keyboard.press("Delete")
    expect(page.locator("#news")).to_contain_text("2 points lost their rules.")
    stored = ui.save(3)["rules"]
    assert set(stored) == {"wrist_middle", "TE5", "LI10", "LI11"}  # LI10 keeps LI11 as a helper point
    assert stored["LI11"] == {"kind": "between", "from": "biceps_tendon", "to": "elbow", "share": 0.57}
    assert stored["TE5"] == {
        "kind": "crossing",
        "first": ["wrist_radial", "elbow"],
        "second": ["wrist_ulnar", "biceps_tendon"],
    }
