"""How fast the editor is in Chromium, against a real server, with 12-megapixel photos and 100 points.

python -m benchmarks.editor [--images N]
"""

import argparse
import contextlib
import io
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, sync_playwright

from tests.browser.editor import Editor
from tests.browser.editor_study import proposals_table
from tests.live import Instance, Project, Server

SIZE = (4000, 3000)
PLACES = {
    f"BL{1 + n // 2}_{'LR'[n % 2]}": (500.0 + 330 * (n % 10), 300.0 + 260 * (n // 10)) for n in range(100)
}
LOOK_SECONDS = 1.0

# Each time runs from the key press, or the start of the page, to just after the frame that shows the image.
PROBE = """
window.probe = {shown: [], paints: []};
let pressed = 0;
addEventListener("keydown", event => (pressed = event.timeStamp), true);
new MutationObserver(([{target}]) => {
  if (!target.dataset.task) return;
  requestAnimationFrame(() => setTimeout(() => probe.shown.push(performance.now() - pressed)));
}).observe(document, {subtree: true, attributeFilter: ["data-task"]});

const {clearRect} = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.clearRect = function (...rect) {
  if (this.canvas.matches(".stage > .drawing")) probe.paints.push(document.timeline.currentTime);
  clearRect.apply(this, rect);
};
"""
# Five seconds of circling, sent from inside the page: the test driver would be the slowest part.
CIRCLE = """async ([x, y]) => {
  probe.paints = [];
  const timer = setInterval(() => {
    const angle = performance.now() / 150;
    const place = {clientX: x + 30 * Math.cos(angle), clientY: y + 30 * Math.sin(angle)};
    stage.dispatchEvent(new PointerEvent("pointermove", {pointerId: 1, pointerType: "mouse", ...place}));
  }, 4);
  await new Promise(done => setTimeout(done, 5000));
  clearInterval(timer);
  return probe.paints;
}"""
SCRIPT_BYTES = """performance.getEntriesByType("resource")
  .filter(entry => entry.contentType.includes("javascript"))
  .reduce((sum, entry) => sum + entry.decodedBodySize, 0)"""


def photo(seed: int, size: tuple[int, int] = SIZE) -> bytes:
    """Blotches with grain, so that the file is as large as a camera's."""
    random = np.random.default_rng(seed)
    blotches = Image.fromarray(random.integers(40, 200, (30, 40, 3), np.uint8)).resize(size)
    grain = random.integers(0, 20, (size[1], size[0], 1), np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(np.asarray(blotches) + grain).save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


def make_project(server: Server, count: int) -> Project:
    files = {f"{number}.jpg": photo(number) for number in range(count)}
    print(f"Photos: {count} of {statistics.mean(map(len, files.values())) / 1e6:.1f} MB")
    project = server.project({"points": list(PLACES)}, files, repeat_percent=0)
    project.upload({"proposals.csv": proposals_table(dict.fromkeys(files, PLACES))}, model="model")
    return project


def open_editor(browser: Browser, project: Project) -> Editor:
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    cookies = project.member().cookies.items()
    context.add_cookies(
        [{"name": name, "value": value, "url": project.server.url} for name, value in cookies]
    )
    context.add_init_script(PROBE)
    return Editor(context.new_page()).open(f"{project.url}annotate/")


def drag(editor: Editor) -> list[float]:
    """Milliseconds between the frames that showed a dragged point in a new place."""
    x, y = editor.to_screen(*PLACES["BL23_L"])
    editor.point("down", (x, y))
    editor.point("move", (x + 10, y))
    time.sleep(2)  # The loupe brings in the full image.
    paints = editor.page.evaluate(CIRCLE, [x, y])
    editor.point("up", (x, y))
    editor.press("undo")
    return np.diff(paints).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=21)
    count = parser.parse_args().images
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "home"
        project = make_project(stack.enter_context(Instance(home).serve()), count)
        chromium = stack.enter_context(sync_playwright()).chromium
        editor = open_editor(chromium.launch(executable_path=shutil.which("chromium")), project)
        gaps = drag(editor)
        for _ in range(count - 1):
            task = editor.task
            time.sleep(LOOK_SECONDS)
            editor.page.keyboard.press("Enter")
            editor.wait_left(task)
        editor.wait_saved()
        assert len(project.annotations()) == count - 1
        first, *later = editor.page.evaluate("probe.shown")
        print(f"First image, with an empty cache: {first:.0f} ms")
        print(f"Submit to next image: median {np.median(later):.0f} ms, slowest {max(later):.0f} ms")
        print(f"Dragging: {1000 / np.mean(gaps):.1f} frames/s, median frame {np.median(gaps):.1f} ms")
        print(f"JavaScript: {editor.page.evaluate(SCRIPT_BYTES) / 1000:.0f} kB")


if __name__ == "__main__":
    main()
