"""Doubtful points, and points that follow from landmarks."""

from playwright.sync_api import expect

from tests.browser.editor_study import Study, near
from tests.browser.test_editor_access import serious_violations
from tests.server.test_assistance import SCHEME
from tests.services import wait_for


def test_doubts_are_stepped_through_and_stay_settled(live, new_page):
    study = Study(live, new_page, ["A", "B", "C", "D"])
    study.call("PATCH", "", unassisted_percent=0)
    scores = {"A": 0.9, "B": 0.2, "C": 0.3, "D": 0.4}
    rows = [f"patient-0.jpg,{name},{100 * at},200,{scores[name]}" for at, name in enumerate(scores, 1)]
    study.project.upload({"p.csv": "\n".join(["image,point,x,y,confidence", *rows])}, model="net")
    editor = study.editor()
    assert list(editor.states.values()) == ["proposed", "doubtful", "doubtful", "doubtful"]
    assert not serious_violations(editor.page)
    editor.page.keyboard.press("d")
    assert editor.current == "B"
    editor.page.keyboard.press("y")
    assert editor.current == "C"
    editor.drag((300, 200), (300, 260))
    assert list(editor.states.values()) == ["proposed", "proposed", "visible", "doubtful"]
    editor.wait_saved()
    editor.open(study.url)
    assert list(editor.states.values()) == ["proposed", "proposed", "visible", "doubtful"]
    editor.submit()
    assert study.stored(editor)[0]["origins"] == [2, 2, 1, 2]


def test_points_follow_their_landmarks_until_moved_and_a_failure_costs_nothing(live, new_page):
    study = Study(live, new_page, SCHEME, images=2)
    study.call("PATCH", "", unassisted_percent=0)
    editor = study.editor()

    def comes_to(name, place):
        wait_for(lambda: editor.places.get(name) == near(place))

    assert editor.current == "a"
    editor.click(100, 100)
    editor.click(700, 100)
    comes_to("mid", (400, 100))
    editor.drag((640, 100), (640, 200))
    editor.drag((100, 100), (100, 300))
    comes_to("mid", (400, 200))
    editor.press("undo")
    comes_to("mid", (400, 100))
    editor.wait_saved()
    editor.open(study.url)
    editor.drag((700, 100), (700, 500))
    comes_to("mid", (400, 300))
    assert editor.places["far"] == near((640, 200))
    editor.submit()

    editor.page.route("**/follow/", lambda route: route.abort())
    for x in (100, 700):
        editor.click(x, 100)
    expect(editor.page.locator("#toast")).to_contain_text("place them yourself")
    for x in (200, 300, 500):
        editor.click(x, 300)
    editor.submit()
    assert [row["origins"] for row in study.stored(editor)] == [[2, 1, 0, 0, 2], []]
