"""Carrying points over from the subject's last image."""

import pytest
from playwright.sync_api import expect

from tests.browser.editor_study import Study, near
from tests.twins import PLACES, moved, shot


def test_points_are_carried_over_as_one_step_and_a_mismatch_places_nothing(live, new_page):
    study = Study(live, new_page, list(PLACES), [shot(), shot((9, -6), covered="TE5"), shot(person=1)])
    study.call("PATCH", "", unassisted_percent=0)
    study.project.upload({"s.csv": "image,subject\n" + "\n".join(f"patient-{n}.jpg,P" for n in range(3))})
    editor = study.editor()
    button, toast = editor.page.locator("#carry"), editor.page.locator("#toast")
    expect(button).to_be_hidden()
    for place in PLACES.values():
        editor.click(*place)
    editor.submit()

    expect(button).to_be_visible()
    editor.click(30, 30)
    editor.page.keyboard.press("w")
    expect(toast).to_contain_text("carried over: 2")
    assert editor.places["LI4"] == near((30, 30))
    assert editor.places["TE3"] == pytest.approx(moved((9, -6))["TE3"], abs=0.7)
    expect(editor.page.locator("#doubts")).to_be_visible()
    editor.press("undo")
    assert list(editor.places) == ["LI4"]
    editor.press("redo")
    editor.wait_saved()
    editor.open(study.url)
    assert list(editor.states.values()) == ["visible", "proposed", "doubtful"]
    editor.submit()

    editor.press("carry")
    expect(toast).to_contain_text("Nothing was placed")
    assert not editor.places
    assert study.stored(editor)[1]["origins"] == [1, 2, 2]
