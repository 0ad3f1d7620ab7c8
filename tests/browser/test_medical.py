"""Medical images as an expert and a reviewer see them."""

import base64
import io
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.browser.editor import Editor
from tests.browser.test_editor_access import serious_violations
from tests.live import Instance
from tests.scans import SAMPLES, SIZE, anatomy, as_pydicom_renders, dicom

SHOWN = ("CT_small", "MR_small", "SC_rgb_jpeg_dcmtk", "examples_palette", "examples_rgb_color")
CT = {"RescaleSlope": 1, "RescaleIntercept": -1024, "WindowCenter": 0, "WindowWidth": 2000}
NAME = "Qzxvkw"


def on_screen(editor, size):
    """The canvas at the middle of each of the image's pixels."""
    editor.wait_painted()
    address = editor.page.evaluate("document.querySelector('.stage > .photo').toDataURL()")
    canvas = np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB"))
    scale, _b, _c, _d, left, top = map(float, editor.stage.get_attribute("data-view").split())
    xs, ys = ((np.arange(count) + 0.5) * scale + at for count, at in zip(size, (left, top), strict=True))
    return canvas[ys.astype(int)][:, xs.astype(int)].astype(float)


def difference(editor, data):
    expected = np.atleast_3d(as_pydicom_renders(data))
    return np.abs(on_screen(editor, expected.shape[1::-1]) - expected).mean()


def test_window_and_level_from_the_editor_to_the_review(tmp_path, new_page):
    files = {f"{name}.dcm": Path(SAMPLES, f"{name}.dcm").read_bytes() for name in SHOWN}
    files["xray.dcm"] = dicom(shade="MONOCHROME1", Modality="CR", PatientID="B")
    files["ct.dcm"] = dicom(PatientName=NAME, **CT)
    with Instance(tmp_path / "home").serve() as server:
        project = server.project(
            {"points": ["LI4"]}, files | {"held": dicom(BurnedInAnnotation="YES")}, raters=1
        )
        page = new_page(project.member(), viewport={"width": 1600, "height": 1000})
        editor, row = Editor(page).open(f"{project.url}annotate/"), page.locator(".layer[data-kind=medical]")
        for name in sorted(files):
            if name.startswith(("CT", "MR", "ct", "xray")):
                expect(row).to_have_attribute("data-state", "ready")
            # Colour travels as JPEG, and the canvas smooths between pixels.
            assert difference(editor, files[name]) < (4 if "examples" in name else 2), name
            if name == "ct.dcm":
                use_the_window(editor, row, files[name])
            task = editor.task
            editor.click(20, 30)
            page.keyboard.press("Enter")
            expect(editor.stage).not_to_have_attribute("data-task", task)
            editor.wait_ready()
        assert editor.task is None

        project.annotations()
        server.admin.finish(server.admin.post(f"{project.api}consensus/"))
        (image,) = server.admin.call("GET", f"{project.api}images/?q=ct.dcm")["results"]
        page = new_page(server.admin)
        page.goto(f"{project.url}review/{image['targets'][0]['id']}/")
        page.get_by_label("Usual windows").select_option(label="Bone")
        expect(page.locator(".layer [name=width]")).to_have_value("1800")
        page.goto(f"{project.url}images/held/")
        assert serious_violations(page) == {}
        page.locator(".gallery img").click()
        page.get_by_role("button", name="Let the ticked in").click()
        expect(page.get_by_text("Images let in: 1.")).to_be_visible()
        assert NAME not in server.process.log.read_text()


def use_the_window(editor, row, data):
    editor.point("hover", editor.to_screen(100.5, 10.5))
    expect(row.locator(".layer-reading")).to_have_text(f"{int(anatomy(0)[10, 100]) - 1024} HU")
    row.get_by_label("Usual windows").select_option(label="Lung")
    assert difference(editor, dicom(**CT | {"WindowCenter": -600, "WindowWidth": 1500})) < 1
    row.locator("[name=level]").fill("-300")
    row.locator("[name=width]").fill("40")
    assert difference(editor, dicom(**CT | {"WindowCenter": -300, "WindowWidth": 41})) < 2
    # Eight bits would have left this window six shades.
    assert len(np.unique(on_screen(editor, SIZE))) > 30
    assert serious_violations(editor.page) == {}
    row.get_by_role("button", name="Reset").click()
    assert difference(editor, data) < 1
    drag_the_window(editor, row)


def drag_the_window(editor, row):
    page, states = editor.page, editor.states
    for button, key, level, width in (("middle", "Shift", 200, 1000), ("left", "Control", 300, 500)):
        box = editor.stage.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        view = editor.stage.get_attribute("data-view")
        page.mouse.move(x, y)
        page.keyboard.down(key)
        page.mouse.down(button=button)
        page.mouse.move(x - 250, y + 25)
        page.mouse.up(button=button)
        page.keyboard.up(key)
        page.mouse.move(x, y)
        expect(row.locator("[name=level]")).to_have_value(str(level))
        expect(row.locator("[name=width]")).to_have_value(str(width))
        assert (editor.stage.get_attribute("data-view"), editor.states) == (view, states)
    assert difference(editor, dicom(**CT | {"WindowCenter": 300, "WindowWidth": 500})) < 1
