"""The Live page, with a fake camera that films a real hand."""

import io
import shutil
from contextlib import closing

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from acumark.landmarks import BODIES
from tests.browser.camera import camera_options, film, page_of
from tests.browser.conftest import CHROMIUM_NAMES
from tests.browser.test_editor_access import serious_violations

# The mean x of what is drawn over the video, from the middle of the stage.
DRAWN_AT = """() => {
  const canvas = document.querySelector(".stage canvas");
  const {data, width} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let [sum, count] = [0, 0];
  for (let at = 0; at < data.length / 4; at++) if (data[4 * at + 3]) [sum, count] = [sum + at % width, count + 1];
  return sum / count - canvas.parentElement.clientWidth / 2;
}"""


def test_points_follow_the_camera_and_only_a_capture_is_stored(
    live, browser, shared_data, need_models, tmp_path
):
    need_models(*BODIES["hand"].weights)
    project = live.project({"points": ["SI1", "SI3", "HT8"]})
    video = film(shared_data / "hands/images/Hand_0000002.jpg", tmp_path / "hand.y4m")
    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)))
    with closing(browser.browser_type.launch(executable_path=path, args=camera_options(video))) as filming:
        page = page_of(filming, live.admin)
        page.goto(f"{project.url}live/")
        page.get_by_label("Point names").uncheck()
        page.get_by_role("button", name="Start the camera").click()
        expect(page.locator(".stage")).to_have_attribute("data-points", "2")  # HT8 is on the palm
        expect(page.locator("#rate")).to_contain_text("frames/s")
        mirrored = page.evaluate(DRAWN_AT)
        page.get_by_label("Mirror view").uncheck()
        plain = page.evaluate(DRAWN_AT)
        assert plain < -30  # the little finger is on the left of this photo
        assert abs(mirrored + plain) < 10
        assert live.admin.call("GET", f"{project.api}images/")["results"] == []

        page.get_by_label("Mirror view").check()
        page.get_by_label("Subject (optional)").fill('P "7", left')
        page.get_by_role("button", name="Capture into the project").click()
        expect(page.locator("#captured")).to_contain_text("Stored as live-")
        page.get_by_role("button", name="Stop the camera").click()
        expect(page.locator("#message")).to_have_text("The camera is off.")
        assert serious_violations(page) == {}

        page.evaluate(
            "() => { navigator.mediaDevices.getUserMedia = () => Promise.reject({name: 'NotFoundError'}) }"
        )
        page.get_by_role("button", name="Start the camera").click()
        expect(page.locator("#message")).to_contain_text("No camera was found")
        page.add_init_script("Object.defineProperty(window, 'isSecureContext', {value: false})")
        page.reload()
        expect(page.locator("#message")).to_contain_text("only over HTTPS")

    (listed,) = live.admin.call("GET", f"{project.api}images/")["results"]
    assert live.admin.call("GET", f"{project.api}images/{listed['id']}/")["subject"] == 'P "7", left'
    stored = Image.open(io.BytesIO(live.admin.get(f"{project.api}images/{listed['id']}/full.jpg").content))
    filmed = np.frombuffer(video.read_bytes().split(b"FRAME\n", 1)[1][: 640 * 480], np.uint8)
    assert np.corrcoef(np.ravel(stored.convert("L")), filmed)[0, 1] > 0.95  # so not mirrored
