"""Located frames per second on the Live page, in Chromium with a fake camera, against a real server.

python -m benchmarks.live PHOTO [--scheme hand] [--width 1280] [--seconds 10]
"""

import argparse
import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from acumark import landmarks, rules, schemes
from tests.browser.camera import FRAME_RATE, camera_options, film, page_of
from tests.live import Instance

WARM_UP_MS = 3000

# The page sets `data-points` each time it has an answer to draw.
PROBE = """async (milliseconds) => {
  const [stage, counts] = [document.querySelector(".stage"), []];
  const count = (changes) => counts.push(...changes.map(() => Number(stage.dataset.points)));
  new MutationObserver(count).observe(stage, {attributeFilter: ["data-points"]});
  performance.clearResourceTimings();
  await new Promise(done => setTimeout(done, milliseconds));
  return [counts, performance.getEntriesByType("resource").map(entry => entry.duration)];
}"""


def processor_seconds(pid: int) -> float:
    """Used so far by all that this process started. Unlike the frame rate, it holds on a busy machine."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process(pid).children(recursive=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="Of a hand, or of what the scheme's rules stand on.")
    parser.add_argument("--scheme", default="hand")
    parser.add_argument("--width", type=int, default=640, help="Of the camera's picture, which is 4:3.")
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    rule_set = rules.for_scheme(schemes.load(options.scheme))
    if not rule_set or not rule_set.body:
        parser.error("the scheme has no rules on a detector's landmarks")
    landmarks.prepare(rule_set.body)
    size = options.width // 8 * 8, options.width // 8 * 6
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        video = film(options.photo, folder / "camera.y4m", size, 2 * FRAME_RATE)
        project = stack.enter_context(Instance(folder / "home").serve()).project(options.scheme)
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"), args=camera_options(video))
        page = page_of(browser, project.member())
        page.goto(f"{project.url}live/")
        page.click("#power")
        page.wait_for_selector(".stage[data-points]:not([data-points='0'])")
        page.wait_for_timeout(WARM_UP_MS)
        pids = os.getpid(), project.server.process.pid
        before = list(map(processor_seconds, pids))
        counts, waits = page.evaluate(PROBE, 1000 * options.seconds)
        whole, server = np.subtract(list(map(processor_seconds, pids)), before) * 1000 / len(counts)
    located = np.count_nonzero(counts)
    print(f"Camera: {size[0]} x {size[1]} at {FRAME_RATE} frames/s; load average {os.getloadavg()[0]:.1f}")
    print(f"Located: {located / options.seconds:.1f} frames/s, {located} of {len(counts)} answers")
    print(f"Request to answer: median {np.median(waits):.0f} ms")
    print(f"Processor time for each answer: server {server:.0f} ms, browser {whole - server:.0f} ms")


if __name__ == "__main__":
    main()
