"""What an unsteady hand does, and which point each control acts on."""

from playwright.sync_api import expect

from tests.browser.editor_study import Study, both_devices, near

ABC = ["A", "B", "C"]


@both_devices
def test_an_unsteady_double_click_places_one_point(live, new_page, device):
    editor = Study(live, new_page, ABC, 3).editor(device)
    x, y = editor.to_screen(300, 300)
    editor.double_click_screen((x, y), (x + 2, y + 1))
    assert (editor.places, editor.current) == ({"A": near((300, 300))}, "B")

    editor.press("sweep")
    expect(editor.page.locator("#context")).to_have_text("Image 1 of 3")
    editor.double_click_screen((x + 100, y), (x + (120 if device == "touch" else 102), y))
    editor.wait_saved()
    expect(editor.page.locator("#context")).to_have_text("Image 2 of 3")


def test_a_finger_held_beside_a_dot_places_the_waiting_point(live, new_page):
    editor = Study(live, new_page, ABC).editor("touch")
    editor.click(300, 300)
    x, y = editor.to_screen(300, 300)
    editor.point("down", (x + 9, y))
    expect(editor.page.locator(".loupe")).to_be_visible()
    editor.point("move", (x + 30, y))
    editor.point("up", (x + 30, y))
    assert editor.places == {"A": near((300, 300)), "B": near((300 + 30 / editor.scale, 300))}


def test_the_arrows_and_clear_name_the_point_that_was_just_placed(live, new_page):
    editor = Study(live, new_page, ABC).editor("touch")
    editor.click(100, 100)
    editor.press("occluded")
    page = editor.page
    expect(page.get_by_role("group", name="A", exact=True)).to_contain_text("Clear")
    expect(page.get_by_role("group", name="B", exact=True)).to_contain_text("Hidden")
    editor.click(300, 300)
    assert editor.states == {"A": "visible", "B": "occluded", "C": "open"}
    editor.press("clear")
    assert (list(editor.places), editor.current) == (["A"], "B")
