"""A click must land where the eye put it. The reference is a mark found in a screenshot."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.conftest import CHROMIUM_NAMES
from tests.browser.editor import Editor
from tests.browser.editor_study import Study, both_devices, find_mark, photo, stored_places

MARK = (3217.5, 1203.5)


def zoom_onto_mark(editor, wheel):
    """Chromium divides an emulated turn of the wheel by the device pixel ratio."""
    editor.page.mouse.move(*editor.to_screen(MARK[0] + 3, MARK[1] - 2))
    before = editor.stage.get_attribute("data-view")
    editor.page.mouse.wheel(0, -wheel)
    expect(editor.stage).not_to_have_attribute("data-view", before)
    editor.page.mouse.move(0, 0)


@pytest.fixture(scope="module")
def large_photo():
    return photo(size=(5003, 3331), mark=MARK, radius=14)


@pytest.mark.parametrize(("device", "ratio"), [("mouse", 1), ("touch", 2), ("mouse", 1.25), ("pen", 3)])
def test_a_click_is_stored_within_half_a_screen_pixel(live, new_page, large_photo, device, ratio):
    names = ["fitted", "zoomed", "close", "turned"]
    work = Study(live, new_page, names, [large_photo])
    editor = work.editor(device, device_scale_factor=ratio, viewport={"width": 1003, "height": 701})
    scales = {}
    for name in names:
        if name == "turned":
            editor.page.keyboard.press("r")
            editor.page.keyboard.press("f")
        if name != "fitted":
            zoom_onto_mark(editor, 900 * ratio)
            expect(editor.stage).to_have_attribute("data-resolution", "full")
        scales[name] = editor.scale
        editor.click_screen(*find_mark(editor))
    editor.submit()

    assert max(scales.values()) > 25 * min(scales.values())
    for name, place in stored_places(work.stored(editor)[0]).items():
        device_pixels = np.hypot(*np.subtract(place, MARK)) * scales[name] * ratio
        assert device_pixels < 0.5, name


@pytest.mark.parametrize("ratio", [1.1, 1.5])
def test_a_click_is_as_exact_at_the_closest_zoom(live, new_page, ratio):
    mark = (403.5, 297.5)
    editor = Study(live, new_page, ["a"], [photo(mark=mark, radius=3)]).editor(device_scale_factor=ratio)
    for _ in range(10):
        editor.page.keyboard.press("+")
    assert editor.scale == 32
    editor.click_screen(*find_mark(editor))
    assert editor.places["a"] == pytest.approx(mark, abs=0.5 / editor.scale)


def test_a_click_is_exact_on_a_screen_with_an_odd_pixel_ratio(live, browser):
    """Not emulated: the browser then snaps the canvas to device pixels, and could stretch it by one."""
    ratio, mark = 1.333, (1403.5, 1097.5)
    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)))
    options = [f"--force-device-scale-factor={ratio}", "--window-size=1211,803"]
    work = Study(live, None, ["a"], [photo(size=(1600, 1200), mark=mark, radius=8)])
    with browser.browser_type.launch(executable_path=path, args=options) as scaled:
        page = scaled.new_page(no_viewport=True)
        page.goto(work.url)
        work.log_in(page)
        editor = Editor(page).open(work.url)
        editor.click_screen(*find_mark(editor))
        assert editor.places["a"] == pytest.approx(mark, abs=0.25 / ratio / editor.scale)


@both_devices
def test_every_exif_orientation_is_shown_upright(live, new_page, device):
    mark = (130.5, 70.5)
    work = Study(
        live, new_page, ["a"], [photo(turn, (600, 400), mark, orientation=turn) for turn in range(1, 9)]
    )
    editor = work.editor(device)
    for _ in range(8):
        editor.click_screen(*find_mark(editor))
        editor.submit()
    assert [stored_places(row)["a"] for row in work.stored(editor)] == [pytest.approx(mark, abs=0.3)] * 8


def test_the_full_image_of_a_turned_photo_lies_on_its_preview(live, new_page):
    mark = (1500.5, 333.5)
    work = Study(live, new_page, ["a"], [photo(size=(2403, 1801), mark=mark, orientation=6)])
    editor = work.editor()
    editor.page.mouse.move(*editor.to_screen(*mark))
    editor.page.mouse.wheel(0, -1000)
    expect(editor.stage).to_have_attribute("data-resolution", "full")
    editor.click_screen(*find_mark(editor))
    assert editor.places["a"] == pytest.approx(mark, abs=0.2)


@both_devices
def test_points_of_a_large_image_are_hit_in_screen_pixels(live, new_page, large_photo, device):
    editor = Study(live, new_page, ["a"], [large_photo]).editor(
        device, viewport={"width": 1000, "height": 700}
    )
    editor.click(2500, 1665)
    for zooms in (0, 9):
        for _ in range(zooms):
            editor.page.keyboard.press("+")
        start = editor.places["a"]
        x, y = editor.to_screen(*start)
        editor.drag_screen((x + 8, y), (x + 8 + 20.25, y))
        assert editor.places["a"] == pytest.approx((start[0] + 20.25 / editor.scale, start[1]), abs=0.01)

        moved = editor.places["a"]
        x, y = editor.to_screen(*moved)
        editor.drag_screen((x + 40, y), (x + 20, y))
        assert editor.places["a"] == moved
