"""Accessibility, layout and size."""

import pytest
from playwright.sync_api import expect

from tests.browser.editor_study import Study
from tests.conftest import ROOT

AXE = ROOT / "frontend/node_modules/axe-core/axe.min.js"
# Half-way between two colours, a button has a contrast that nobody reads it at.
END_TRANSITIONS = "document.getAnimations().forEach((one) => one instanceof CSSTransition && one.finish())"


def serious_violations(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    page.evaluate(END_TRANSITIONS)
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((report) => report.violations)")
    serious = [rule for rule in found if rule["impact"] in ("serious", "critical")]
    return {rule["id"]: [node["html"] for node in rule["nodes"]] for rule in serious}


def test_axe_finds_nothing_serious(live, new_page):
    editor = Study(live, new_page, "forearm").editor()
    editor.click(100, 100)
    editor.press("absent")
    editor.wait_saved()
    assert serious_violations(editor.page) == {}
    for action in ("ruler", "scale", "light", "help", "skip", "comment", "status", "submit"):
        editor.press(action)
        assert serious_violations(editor.page) == {}, action
        editor.page.keyboard.press("Escape")
    editor.submit("Submit with the rest absent")
    assert serious_violations(editor.page) == {}


@pytest.mark.parametrize(("width", "height"), [(1024, 768), (768, 1024)])
def test_a_tablet_shows_the_point_and_every_button(live, new_page, width, height):
    editor = Study(live, new_page, "back").editor("touch", viewport={"width": width, "height": height})
    editor.choose(list(editor.states)[-1])
    for part in editor.page.locator("#point-name, #point-hint, #reference, [data-action]:visible").all():
        expect(part).to_be_in_viewport(ratio=0.99)


def test_small_screens_show_the_name_the_hint_the_picture_and_the_list(live, new_page):
    editor = Study(live, new_page, "back").editor("touch")
    page = editor.page
    for width, height, rows in [(600, 900, 3), (390, 760, 2), (960, 520, 2), (1024, 690, 5)]:
        page.set_viewport_size({"width": width, "height": height})
        for part in ("#point-name", "#point-hint", "#reference", "[data-action=submit]"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        expect(page.locator("#points button").nth(rows - 1)).to_be_in_viewport(ratio=0.9)


def test_in_chinese_the_characters_lead(live, new_page):
    editor = Study(live, new_page, ["ST2_L", "EX-UE9.2", "own"]).editor(locale="zh-CN")
    page = editor.page
    expect(page.locator("#point-name")).to_have_text("四白")
    expect(page.locator("#point-description")).to_have_text("ST2 Sibai")
    expect(page.locator("#prompt")).to_contain_text("四白")
    editor.click(100, 100)
    editor.click(300, 300)
    assert ["四白" in text or text for text in editor.labels] == [True, "八邪2"]


def test_the_page_loads_at_most_300_kb_of_javascript(live, new_page):
    editor = Study(live, new_page, ["A"]).editor(locale="zh-CN")
    loaded = editor.page.evaluate("performance.getEntriesByType('resource').map(entry => entry.toJSON())")
    scripts = [entry["decodedBodySize"] for entry in loaded if "javascript" in entry["contentType"]]
    assert 30_000 < sum(scripts) <= 300_000
