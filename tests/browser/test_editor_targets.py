"""The manager's boxes and scale, and what an expert then gets."""

import pytest
from playwright.sync_api import expect

from tests.browser.editor import Stage
from tests.browser.editor_study import Study, both_devices


def image_tools(work, device="mouse"):
    tools = Stage(work.new_page(work.project.admin, has_touch=device == "touch"), device)
    tools.page.goto(work.image_url())
    tools.page.get_by_text("Several targets, and the scale").click()
    expect(tools.stage).to_have_attribute("data-resolution", "full")
    tools.stage.scroll_into_view_if_needed()
    return tools


def save(tools):
    tools.use(tools.page.get_by_role("button", name="Save targets"))
    expect(tools.page.locator("#targets-message")).to_have_text("The targets are saved.")
    tools.stage.scroll_into_view_if_needed()


@both_devices
def test_each_box_becomes_a_task_of_its_own(live, new_page, device):
    work = Study(live, new_page, ["A"])
    tools = image_tools(work, device)
    tools.drag((50, 100), (250, 300))
    tools.drag((700, 500), (500, 300))
    tools.drag((300, 20), (400, 90))
    tools.drag((250, 300), (300, 400))
    tools.drag((600, 400), (790, 380))
    tools.page.get_by_label("Side", exact=True).nth(1).select_option("right")
    tools.use(tools.page.get_by_role("button", name="Remove").last)
    save(tools)
    shapes = [(target["box"], target["side"]) for target in work.images()[0]["targets"]]
    assert shapes == [([50, 100, 250, 300], ""), ([600, 280, 200, 200], "right")]

    editor = work.editor(device)
    for centre, side in [((175, 250), ""), ((700, 380), "Right side")]:
        stage = editor.stage.bounding_box()
        middle = (stage["x"] + stage["width"] / 2, stage["y"] + stage["height"] / 2)
        assert editor.to_screen(*centre) == pytest.approx(middle, abs=1)
        expect(editor.page.locator("#context")).to_have_text(side)
        editor.click(*centre)
        editor.submit()
    assert len({row["target"] for row in work.stored(editor)}) == 2

    expect(image_tools(work).page.get_by_role("button", name="Remove", disabled=True)).to_have_count(2)


def test_work_that_a_new_box_leaves_outside_is_queried(live, new_page):
    work = Study(live, new_page, ["A"])
    editor = work.editor()
    editor.click(100, 100)
    editor.wait_saved()
    tools = image_tools(work)
    expect(tools.page.get_by_text("An expert has begun work on target 1")).to_be_visible()
    tools.drag((450, 50), (750, 450))
    save(tools)

    editor.submit()
    editor.wait_status("refused")
    editor.press("status")
    editor.answer("Open again")
    expect(editor.page.locator("#editor")).to_have_attribute("data-state", "ready")
    editor.press("submit")
    expect(editor.page.locator("dialog[open]")).to_contain_text("All your points lie outside the box")
    assert work.stored() == []
    editor.answer("Submit anyway")
    assert len(work.stored(editor)) == 1


def test_a_manager_sets_the_scale_of_an_image_or_the_project(live, new_page):
    work = Study(live, new_page, ["A"], 2)
    tools = image_tools(work)
    tools.page.locator("[data-action=scale]").click()
    for scope, length, expected in [("image", 100, [[0.2, 0.2], None]), ("project", 50, [[0.1, 0.1]] * 2)]:
        tools.stage.scroll_into_view_if_needed()
        tools.drag((100, 100), (400, 500))
        tools.page.get_by_label("Length in mm").fill(str(length))
        tools.page.get_by_label("Use for").select_option(scope)
        tools.page.get_by_role("button", name="Save scale").click()
        expect(tools.page.locator("#scale-form output")).to_have_text(
            f"Saved scale: {length / 500} mm per pixel"
        )
        scales = [image["mm_per_px"] for image in work.images()]
        assert scales == [scale and pytest.approx(scale, rel=1e-4) for scale in expected]
