"""No click is lost, and none is stored twice."""

import pytest
from playwright.sync_api import expect

from tests.browser.editor import Editor
from tests.browser.editor_study import Study, both_devices, near, stored_places

AB = ["A", "B"]


def complete(editor, x=100):
    editor.click(x, 100)
    editor.click(x, 300)
    editor.submit()


def second_tab(work, editor):
    return Editor(editor.page.context.new_page(), editor.device).open(work.url)


@both_devices
def test_a_draft_outlives_its_tab_and_reaches_another_device(live, new_page, device):
    work = Study(live, new_page, AB)
    editor = work.editor(device)
    editor.page.route("**/draft/", lambda route: route.abort())
    editor.click(120, 130)
    editor.wait_status("offline")
    placed = editor.places
    editor.page.close()

    again = second_tab(work, editor)
    assert (again.places, again.current) == (placed, "B")
    again.wait_saved()
    assert work.editor().places == placed


@both_devices
def test_submits_made_offline_wait_and_are_stored_once(live, new_page, device):
    work = Study(live, new_page, AB, 3)
    editor = work.editor(device)
    editor.wait_prefetched(3)
    editor.page.context.set_offline(True)
    complete(editor, 100)
    complete(editor, 200)
    expect(editor.page.locator("#save-status")).to_have_text("No connection: 2 waiting")
    third = editor.task
    editor.page.close()
    editor.page.context.set_offline(False)

    tabs = [second_tab(work, editor) for _ in range(2)]
    assert [tab.task for tab in tabs] == [third, third]
    assert [stored_places(row)["A"][0] for row in work.stored(tabs[0])] == pytest.approx([100, 200], abs=0.01)


def test_a_submit_whose_answer_is_lost_is_stored_once(live, new_page):
    work = Study(live, new_page, AB)
    editor = work.editor()
    editor.page.route("**/submit/", lambda route: (route.fetch(), route.abort()), times=1)
    complete(editor)
    assert [row["revision"] for row in work.stored(editor)] == [1]


@both_devices
def test_work_waits_for_a_new_log_in(live, new_page, device):
    work = Study(live, new_page, AB, 2)
    editor = work.editor(device)
    editor.wait_prefetched(2)
    editor.page.context.clear_cookies()
    complete(editor)
    editor.click(400, 400)
    editor.wait_status("login")
    assert work.stored() == []

    with editor.page.context.expect_page() as opened:
        editor.use(editor.page.locator("#log-in"))
    work.log_in(opened.value)
    opened.value.close()
    assert len(work.stored(editor)) == 1
    assert work.editor().places == {"A": near((400, 400))}
    editor.use(editor.page.get_by_role("button", name="简体中文"))
    expect(editor.page.locator("html")).to_have_attribute("lang", "zh-hans")
    assert editor.task


def test_a_refused_submit_is_kept_and_becomes_a_correction(live, new_page):
    work = Study(live, new_page, AB)
    editor, elsewhere = work.editor(), work.editor()
    complete(elsewhere, 100)
    elsewhere.wait_saved()
    complete(editor, 200)
    editor.wait_status("refused")

    editor.open(work.url).wait_status("refused")
    editor.press("status")
    expect(editor.page.locator("dialog[open]")).to_contain_text("submitted already")
    editor.answer("Open again")
    expect(editor.page.locator("#context")).to_contain_text("Correcting")
    editor.submit()
    stored = [(row["revision"], round(stored_places(row)["A"][0])) for row in work.stored(editor)]
    assert stored == [(1, 100), (2, 200)]


def test_a_second_tab_moves_on_when_the_first_submits(live, new_page):
    work = Study(live, new_page, AB, 2)
    editor = work.editor()
    other, first = second_tab(work, editor), editor.task
    assert other.task == first
    editor.page.bring_to_front()
    complete(editor)
    other.wait_left(first)
    assert other.task == editor.task


def test_work_is_sent_even_if_the_browser_stores_nothing(live, new_page):
    work = Study(live, new_page, AB)
    editor = work.editor()
    editor.page.evaluate("Storage.prototype.setItem = () => { throw new DOMException('full') }; 0")
    complete(editor)
    assert len(work.stored(editor)) == 1


@both_devices
def test_a_save_lands_on_the_scheme_version_that_it_was_made_with(live, new_page, device):
    work = Study(live, new_page, AB)
    editor = work.editor(device)
    editor.click(100, 100)
    work.call("POST", "schemes/", scheme={"points": ["C", "A"]})
    editor.click(200, 200)
    editor.submit()
    (row,) = work.stored(editor)
    assert stored_places(row) == {"A": near((100, 100)), "B": near((200, 200))}


@both_devices
def test_a_second_rater_gets_the_image_once_and_blind(live, new_page, device):
    work = Study(live, new_page, AB)
    editor = work.editor(device)
    complete(editor, 123.456)
    editor.wait_saved()

    other = work.editor(device, user=work.project.member())
    assert other.places == {}
    other.press("recent")
    expect(other.page.locator("dialog[open]")).to_contain_text("submitted nothing")
    other.answer("Close")
    complete(other)
    assert other.task is None
    assert len({row["rater"] for row in work.stored(other)}) == 2


def test_a_photo_that_fails_to_load_can_be_tried_again(live, new_page):
    work = Study(live, new_page, AB)
    editor = work.editor()
    editor.page.route("**/preview.jpg", lambda route: route.fulfill(body="no picture"), times=1)
    editor.open(work.url)
    assert editor.task is None
    expect(editor.page.locator("[data-action=skip]")).to_be_enabled()
    editor.press("reload")
    assert editor.task
