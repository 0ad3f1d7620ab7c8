"""The annotation editor, as the browser tests and the benchmark use it."""

import re
import time

from playwright.sync_api import expect

from tests.services import wait_for

NOTE_LABELS = """() => Object.assign(CanvasRenderingContext2D.prototype, {
    clearRect() { if (this.canvas.matches(".stage > .drawing")) window.labels = {} },
    roundRect: (...plate) => (window.plate = plate.slice(0, 4)),
    fillText: text => (labels[text] = plate)}) && 0"""


class Stage:
    """The photo on a page, worked by `device`: "mouse", "touch" or "pen"."""

    def __init__(self, page, device="mouse"):
        self.page, self.device = page, device
        self.stage = page.locator(".stage")
        self.input = page.context.new_cdp_session(page)

    def to_screen(self, x, y):
        """Where the page says that it shows a place in the image."""
        script = "e => [e.dataset.view, e.getBoundingClientRect().toJSON()]"
        view, corner = self.stage.evaluate(script)
        a, b, c, d, e, f = map(float, view.split())
        return corner["x"] + a * x + c * y + e, corner["y"] + b * x + d * y + f

    @property
    def scale(self):
        """Screen pixels per pixel of the image."""
        return max(abs(float(value)) for value in self.stage.get_attribute("data-view").split()[:2])

    def touch(self, kind, *places, **event):
        points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(places)]
        self.input.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, **event})

    def point(self, kind, place, device=None):
        """One event of the device, at a place on screen. `kind` is "down", "move", "up" or "hover"."""
        device = device or self.device
        if device == "touch":
            kinds = {"down": "touchStart", "move": "touchMove", "up": "touchEnd"}
            self.touch(kinds[kind], *([] if kind == "up" else [place]))
            return
        event = {"x": place[0], "y": place[1], "pointerType": device, "clickCount": 1}
        event["type"] = {"down": "mousePressed", "up": "mouseReleased"}.get(kind, "mouseMoved")
        event |= {"button": "none" if kind == "hover" else "left", "buttons": int(kind in ("down", "move"))}
        self.input.send("Input.dispatchMouseEvent", event)

    def click_screen(self, x, y):
        self.point("down", (x, y))
        self.point("up", (x, y))

    def double_click_screen(self, first, second):
        """An unsteady double click or tap, timed as a hand would however busy the machine is."""
        start = time.time()
        for count, (x, y) in enumerate([first, second], 1):
            moment = {"timestamp": start + 0.12 * (count - 1)}
            if self.device == "touch":
                self.touch("touchStart", (x, y), **moment)
                self.touch("touchEnd", **moment)
                continue
            event = {"x": x, "y": y, "button": "left", "clickCount": count, **moment}
            for kind in ("mousePressed", "mouseReleased"):
                self.input.send("Input.dispatchMouseEvent", {"type": kind, **event})

    def look(self):
        """Wait until the next tap is no longer half of a double one. A mouse needs no wait."""
        if self.device != "mouse":
            time.sleep(0.35)

    def click(self, x, y):
        """Click or tap a place given in pixels of the image."""
        self.click_screen(*self.to_screen(x, y))

    def drag_screen(self, start, end, steps=3):
        self.point("down", start)
        for step in range(1, steps + 1):
            self.point("move", [a + (b - a) * step / steps for a, b in zip(start, end, strict=True)])
        self.point("up", end)

    def drag(self, start, end):
        self.drag_screen(self.to_screen(*start), self.to_screen(*end))

    def use(self, locator):
        """Press a button with the device."""
        (locator.tap if self.device == "touch" else locator.click)()

    def wait_painted(self):
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


class Editor(Stage):
    def open(self, url):
        self.page.goto(url)
        self.wait_ready()
        return self

    def wait_ready(self):
        """Until an image is usable, or it is clear that there is none."""
        settled = re.compile("^(?!loading)")
        expect(self.page.locator("#editor")).to_have_attribute("data-state", settled)

    @property
    def task(self):
        """The id of the open task, or None when there is none."""
        self.wait_ready()
        return self.stage.get_attribute("data-task")

    @property
    def current(self):
        return self.page.locator("#points [aria-current]").get_attribute("data-name")

    @property
    def states(self):
        """Each point's state in the list, by name."""
        return self._rows("state")

    @property
    def places(self):
        """The placed points in pixels of the image, by name."""
        return {name: tuple(map(float, at.split())) for name, at in self._rows("at").items() if at}

    def _rows(self, key):
        script = "(rows, key) => rows.map(row => [row.dataset.name, row.dataset[key]])"
        return dict(self.page.locator("#points button").evaluate_all(script, key))

    @property
    def labels(self):
        """Each label's plate as x, y, width and height on the stage, by its text."""
        self.wait_painted()
        self.page.evaluate(NOTE_LABELS)
        self.page.keyboard.press("f")
        self.wait_painted()
        return self.page.evaluate("labels")

    def press(self, action):
        self.use(self.page.locator(f"[data-action={action}]"))

    def choose(self, name):
        self.use(self.page.locator(f'#points [data-name="{name}"]'))

    def answer(self, text):
        """Press a button in the topmost dialog."""
        dialog = self.page.locator("dialog[open]").last
        self.use(dialog.get_by_role("button", name=text, exact=True))
        self.wait_painted()

    def submit(self, answer=None):
        """Submit, give `answer` to the question that this raises, and wait for the next image."""
        task = self.task
        self.press("submit")
        if answer:
            self.answer(answer)
        self.wait_left(task)

    def wait_left(self, task):
        expect(self.stage).not_to_have_attribute("data-task", task)
        self.wait_ready()

    def wait_prefetched(self, count):
        script = "performance.getEntriesByType('resource').filter(e => e.name.endsWith('preview.jpg')).length"
        wait_for(lambda: self.page.evaluate(script) >= count)

    def wait_status(self, state):
        expect(self.page.locator("#save-status")).to_have_attribute("data-state", state)

    def wait_saved(self):
        self.wait_status("saved")
