"""What reaches an expert's editor from the review: work that is sent back, and practice."""

from playwright.sync_api import expect

from tests.browser.editor import Editor
from tests.browser.editor_study import near, usual_expert
from tests.browser.test_editor_access import serious_violations
from tests.browser.test_review import PLACES, Disputes
from tests.services import wait_for


def open_editor(live, new_page, disputes):
    expert = disputes.join(usual_expert(live), "expert")
    return Editor(new_page(expert)).open(f"{disputes.project.url}annotate/")


def place(editor, places):
    for at in places.values():
        editor.click(*at)
    editor.press("submit")


def test_sent_back_to_an_expert_who_stands_by_it_and_then_corrects_it(live, new_page):
    disputes = Disputes(live, new_page, {"a.jpg": {"one": {}}}, raters=["one", "two"])
    editor = open_editor(live, new_page, disputes)
    task = editor.task
    place(editor, PLACES | {"TE3": (400, 450), "TE5": (700, 400)})
    wait_for(disputes.listed)
    review = disputes.start()

    def send_back(note):
        review.shows("a.jpg", "TE3")
        review.keys("s")
        expect(review.page.locator("#return-dialog .raters :disabled")).to_have_count(2)
        review.page.keyboard.type(note)
        review.keys("Tab", "Enter")
        review.says("Nothing left to review")
        editor.press("reload")
        expect(editor.page.locator("#request")).to_contain_text(f"again at TE3, TE5.{note}")
        assert (editor.task, editor.current, editor.places["TE3"]) == (task, "TE3", near((400, 450)))

    send_back("Which <b>finger</b>?")
    editor.press("skip")
    editor.answer("I stand by my points")
    wait_for(disputes.listed)
    review.page.reload()

    send_back("Once more, please.")
    review.page.reload()
    review.says("This image waits for an expert.")
    assert serious_violations(editor.page) == {}
    place(editor, {"TE3": (401, 300), "TE5": (601, 403)})
    wait_for(lambda: not disputes.listed("sent_back"))
    expect(editor.page.locator("#request")).to_be_hidden()
    assert (disputes.listed(), disputes.point("a.jpg", "TE5")) == ([], near((601, 401, 2)))


def test_a_refused_correction_does_not_hide_the_task_when_it_comes_back(live, new_page):
    disputes = Disputes(live, new_page, {"a.jpg": {"one": {}}}, raters=["one", "two"])
    editor = open_editor(live, new_page, disputes)
    elsewhere = [{"name": name, "x": x, "y": y + 90} for name, (x, y) in PLACES.items()]
    usual_expert(live).call("POST", f"/api/tasks/{editor.task}/submit/", points=elsewhere)
    place(editor, PLACES)
    editor.wait_status("refused")
    wait_for(disputes.listed)
    review = disputes.start()
    review.wait_idle()
    review.press("Send back")
    review.press("Send to these raters")
    review.says("Nothing left to review")
    editor.press("reload")
    expect(editor.page.locator("#request")).to_be_visible()


def test_practice_leads_to_feedback_and_stops_when_none_is_left(live, new_page):
    disputes = Disputes(live, new_page, {}, gold_passes=2)
    for image in disputes.get("images/")["results"][:2]:
        live.admin.call("PUT", f"{disputes.project.api}images/{image['id']}/gold/", gold=True)
    editor = open_editor(live, new_page, disputes)
    page = editor.page
    expect(page.locator("#practice")).to_be_visible()
    expect(page.locator("[data-action=sweep]")).to_be_disabled()

    page.context.set_offline(True)
    place(editor, PLACES)
    expect(page.get_by_text("Checking your points")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("Passed so far: 1 of 2.")).to_be_visible()
    assert serious_violations(page) == {}

    page.get_by_role("link", name="Go on").click()
    editor.wait_ready()
    place(editor, {name: (x + 80, y) for name, (x, y) in PLACES.items()})
    expect(page.get_by_text("Not close enough yet.")).to_be_visible()
    page.get_by_role("link", name="Go on").click()
    expect(page.locator("#stopped")).to_contain_text("Ask the manager")
    expect(page.get_by_text("No images are waiting")).to_be_hidden()
