"""Depth and temperature in the editor: what is read out, and what is drawn."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import scenes
from tests.browser.editor_study import Study, photo
from tests.browser.test_editor_access import serious_violations

COLOUR_AT = """(canvas, [x, y]) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data.slice(0, 3)] }"""
COLDEST, HOTTEST = [0, 0, 4], [252, 255, 164]


def test_known_values_under_the_cursor_and_at_the_point(live, new_page):
    work, depth = Study(live, new_page, ["A"], [photo(size=scenes.SIZE)]), scenes.plane()
    depth[100:120, 20:40] = 0
    files = {
        "patient-0_depth.png": scenes.depth_png(depth),
        "patient-0_thermal.tif": scenes.centikelvin(scenes.temperatures((40, 30))),
        "alone.tif": scenes.saved((scenes.temperatures() + 273.15 + 2).astype(np.float32), "TIFF"),
        "alone.json": '{"unit": "K"}',
        "plain.jpg": photo(1),
    }
    stated = {"intrinsics": "260,255,103.2,71.6", "thermal_unit": "K", "thermal_scale": 0.01}
    assert work.project.upload(files, **stated)["skipped"] == []
    editor = work.editor("touch")
    page = editor.page
    far, warm = (page.locator(f".layer[data-kind={kind}]") for kind in ("depth", "thermal"))

    def hover(x, y):
        editor.point("hover", editor.to_screen(x, y), "mouse")

    def colour(x, y):
        editor.wait_painted()
        return page.locator(".stage > .photo").evaluate(COLOUR_AT, editor.to_screen(x, y))

    def submit():
        editor.click(100, 100)
        editor.submit()

    for row in (far, warm):
        expect(row).to_have_attribute("data-state", "ready")
    editor.wait_painted()
    editor.click(160.5, 40.5)
    expect(warm).to_contain_text("Point: 33.6 °C")
    expect(far).to_contain_text(f"Point: {depth[40, 160]:.0f} mm")
    hover(50.5, 20.5)
    expect(warm.locator(".layer-reading")).to_have_text("31.2 °C")
    expect(far.locator(".layer-reading")).to_have_text(f"{depth[20, 50]:.0f} mm")
    hover(30, 110)
    expect(far.locator(".layer-reading")).to_have_text("Not measured")
    assert serious_violations(page) == {}

    page.set_viewport_size({"width": 820, "height": 800})
    expect(warm.get_by_label("Highest value")).to_be_in_viewport(ratio=0.99)  # a tablet cuts no legend off
    page.set_viewport_size({"width": 1280, "height": 800})

    warm.get_by_label("Opacity").fill("0")
    far.get_by_label("Opacity").fill("1")
    assert colour(30, 110) == pytest.approx([100] * 3, abs=2)  # the photo shows through a hole
    assert np.ptp(colour(100, 75)) > 50
    editor.submit()

    expect(far).to_be_hidden()
    expect(warm).to_be_hidden()
    submit()

    expect(warm).to_have_attribute("data-state", "ready")
    hover(50.5, 20.5)
    expect(warm.locator(".layer-reading")).to_have_text("33.2 °C")
    warm.get_by_label("Lowest value").fill("34")
    warm.get_by_label("Highest value").fill("35")
    assert [*colour(50, 20), *colour(180, 120)] == pytest.approx([*COLDEST, *HOTTEST], abs=3)
