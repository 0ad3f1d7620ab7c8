"""Either editor in Chromium, timed by the same probe."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright

from benchmarks.contenders.base import Contender
from benchmarks.contenders.label_studio import BLOCKED_IN_BROWSER

LOOPBACK_ALONE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
LOOK_SECONDS = 1.0
# Each time runs from the key press, or the start of the page, to just after the frame that shows a new image.
PROBE = """
window.shown = [];
let pressed = 0, last;
addEventListener("keydown", event => (pressed = event.timeStamp), true);
(function look() {
  requestAnimationFrame(look);
  const task = %s;
  if (!task || task === last) return;
  last = task;
  setTimeout(() => shown.push(performance.now() - pressed));
})();
"""


@contextmanager
def editor(server: Contender, project: str) -> Iterator[Page]:
    """A new expert's editor, in a new browser with an empty cache, with its first image on show."""
    cookies = server.user(project).cookies
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[LOOPBACK_ALONE])
        context = browser.new_context(viewport={"width": 1440, "height": 900}, service_workers="block")
        context.add_cookies(
            [{"name": name, "value": text, "url": server.url} for name, text in cookies.items()]
        )
        context.add_init_script(PROBE % server.shown_task)
        context.set_default_timeout(120_000)
        page = context.new_page()
        # Playwright's own routes would turn the browser's cache off.
        protocol = context.new_cdp_session(page)
        protocol.send("Network.enable")
        protocol.send("Network.setBlockedURLs", {"urls": BLOCKED_IN_BROWSER})
        page.goto(server.url + server.health)  # starts the browser's own processes, which is no editor's time
        time.sleep(LOOK_SECONDS)
        page.goto(server.url + server.editor_path(project), wait_until="commit")
        _wait_for_image(page, 1)
        yield page


def submit(server: Contender, page: Page) -> None:
    """Press the key after a look at the image, and wait for the next."""
    time.sleep(LOOK_SECONDS)
    count = len(seconds(page))
    page.keyboard.press(server.submit_key)
    _wait_for_image(page, count + 1)


def seconds(page: Page) -> list[float]:
    """How long each image took to appear."""
    return [milliseconds / 1000 for milliseconds in page.evaluate("window.shown ?? []")]


def _wait_for_image(page: Page, number: int) -> None:
    deadline = time.monotonic() + 120
    while len(seconds(page)) < number:
        assert time.monotonic() < deadline, "No image appeared."
        time.sleep(0.2)
