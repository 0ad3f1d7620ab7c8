"""Work that is begun in one place and goes on in another, or after the project has changed."""

from playwright.sync_api import expect

from tests.browser.editor_study import Study, grid, near, proposals_table, stored_places
from tests.browser.test_editor_saving import AB, complete, second_tab

FIVE = dict(zip("ABCDE", grid(5), strict=True))


def wait_for_point(editor, name):
    expect(editor.page.locator("#point-name")).to_have_text(name)
    editor.page.wait_for_timeout(350)  # The editor drops a click that was aimed at the point before.


def test_a_stale_device_loses_none_of_the_other_ones_points(live, new_page):
    work = Study(live, new_page, list(FIVE))
    stale, tablet = work.editor(), work.editor("touch")
    for name in "ABC":
        tablet.click(*FIVE[name])
    tablet.wait_saved()
    stale.click(400, 400)
    wait_for_point(stale, "D")
    assert stale.places == {"A": near((400, 400)), "B": near(FIVE["B"]), "C": near(FIVE["C"])}
    stale.press("undo")
    assert list(stale.places) == ["B", "C"]
    stale.press("redo")
    stale.click(*FIVE["D"])
    stale.wait_saved()

    tablet.page.evaluate("dispatchEvent(new Event('focus'))")
    wait_for_point(tablet, "E")
    assert tablet.places == stale.places


def test_a_second_tab_follows_the_first_and_saves_as_soon(live, new_page):
    work = Study(live, new_page, AB)
    editor = work.editor()
    editor.page.clock.install()
    editor.open(work.url)
    other = second_tab(work, editor)
    other.click(100, 100)
    wait_for_point(editor, "B")
    other.wait_saved()
    other.page.close()
    editor.page.clock.pause_at(editor.page.evaluate("Date.now()") / 1000 + 1)
    editor.click(200, 200)
    editor.page.clock.run_for(1000)
    editor.wait_saved()
    assert work.editor().places == {"A": near((100, 100)), "B": near((200, 200))}


def test_unsent_work_keeps_its_scheme_and_gets_no_proposal(live, new_page):
    work = Study(live, new_page, AB, 3)
    editor = work.editor()
    editor.wait_prefetched(3)
    editor.page.context.set_offline(True)
    complete(editor)
    editor.choose("B")
    editor.click(200, 200)
    editor.page.close()
    work.call("POST", "schemes/", scheme={"points": ["A", "B2"]})
    proposals = {f"patient-{number}.jpg": {"A": (50, 50)} for number in range(3)}
    work.project.upload({"proposals.csv": proposals_table(proposals)}, model="model")
    editor.page.context.set_offline(False)

    again = second_tab(work, editor)
    assert again.states == {"A": "open", "B": "visible"}
    again.click(100, 100)
    again.submit()
    assert list(again.states) == ["A", "B2"]
    assert [any(row["origins"] or []) for row in work.stored(again)] == [False, False]


def test_a_correction_is_not_left_unsubmitted_in_silence(live, new_page):
    work = Study(live, new_page, AB)
    editor = work.editor()
    page = editor.page
    complete(editor)
    editor.wait_saved()

    def reopen():
        editor.press("recent")
        page.locator("#recent-dialog li button").click()
        expect(page.locator("#context")).to_contain_text("Correcting")

    reopen()
    editor.drag((100, 100), (300, 300))
    expect(page.locator("#save-status")).to_have_text("Not submitted yet")
    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.type), dialog.accept()))
    editor.open(work.url).press("recent")
    assert questions == ["beforeunload"]
    expect(page.get_by_text("Changed, not submitted")).to_be_visible()
    editor.answer("Close")

    reopen()
    editor.press("leave")
    editor.answer("Discard the changes")
    reopen()
    assert editor.places["A"] == near((100, 100))
    editor.submit()
    expect(page.locator("#toast")).to_contain_text("Nothing was changed")
    assert [row["revision"] for row in work.stored(editor)] == [1]


def test_waiting_work_is_named_at_the_end_and_sent_from_the_welcome_page(live, new_page):
    work = Study(live, new_page, AB)
    editor = work.editor()
    page = editor.page
    page.route("**/submit/", lambda route: route.abort())
    complete(editor)
    expect(page.get_by_text("Some of your work has not reached the server")).to_be_visible()
    expect(page.get_by_text("You can leave this page")).to_be_hidden()
    page.locator("a.back").click()
    expect(page.get_by_text("Your work on 1 image has not reached the server")).to_be_visible()
    page.unroute("**/submit/")
    expect(page.locator("#unsent")).to_be_hidden()
    assert [list(stored_places(row)) for row in work.stored()] == [AB]
