"""Projects for the editor's tests, and an eye that finds a mark on screen."""

import io
from functools import cache

import numpy as np
import pytest
from PIL import Image

from tests.browser.editor import Editor
from tests.live import PASSWORD

both_devices = pytest.mark.parametrize("device", ["mouse", "touch"])

# What a camera stores for each EXIF orientation: the inverse of the turn that makes the photo upright.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
GREY = 100


def photo(number=0, size=(800, 600), mark=None, radius=5, orientation=1):
    """A grey JPEG, different for each number, with a soft white spot centred on the pixel at `mark`."""
    picture = Image.new("L", size, GREY)
    picture.paste(0, (0, 0, 8 + 8 * number, 8))
    if mark:
        across = np.arange(-3 * radius, 3 * radius + 1)
        spot = GREY + 155 * np.exp(-(across**2 + across[:, None] ** 2) / radius**2)
        picture.paste(Image.fromarray(spot.round().astype(np.uint8)), [int(at) - 3 * radius for at in mark])
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    stored = picture.transpose(STORED_AS[orientation]) if orientation > 1 else picture
    stored.convert("RGB").save(buffer, "JPEG", quality=100, exif=exif)
    return buffer.getvalue()


# The content security policy forbids the style sheet that a screenshot could bring.
SET_VISIBILITY = "(layers, value) => layers.forEach((layer) => { layer.style.visibility = value; })"


def find_mark(editor):
    """The centre of the white spot in a screenshot, in CSS pixels. The editor's own drawing is left out."""
    editor.wait_painted()
    drawing = editor.page.locator(".stage > :not(.photo)")
    drawing.evaluate_all(SET_VISIBILITY, "hidden")
    shot = editor.page.screenshot()
    drawing.evaluate_all(SET_VISIBILITY, "")
    ratio, box = editor.page.evaluate("devicePixelRatio"), editor.stage.bounding_box()
    left, top = (round((box[key] + 4) * ratio) for key in "xy")
    crop = (left, top, left + int((box["width"] - 8) * ratio), top + int((box["height"] - 8) * ratio))
    light = np.asarray(Image.open(io.BytesIO(shot)).convert("L").crop(crop), float) - GREY - 10
    rows, columns = np.nonzero(light > 0)
    centre = np.average([columns, rows], axis=1, weights=light[rows, columns])
    return ((centre + np.array([left, top]) + 0.5) / ratio).tolist()


def grid(count):
    return [(100.25 + 120 * (number % 6), 100.5 + 90 * (number // 6)) for number in range(count)]


def stored_places(annotation):
    return {mark["name"]: (mark["x"], mark["y"]) for mark in annotation["points"] if mark["visibility"]}


def near(place):
    return pytest.approx(place, abs=0.01)


def proposals_table(proposals):
    """A points table from {image: {point: (x, y)}}."""
    rows = [
        f"{image},{name},{x},{y}" for image, places in proposals.items() for name, (x, y) in places.items()
    ]
    return "\n".join(["image,point,x,y", *rows])


@cache
def usual_expert(live):
    """One account for all tests, since hashing a password takes longer than most of them."""
    return live.project({"points": ["A"]}).member()


class Study:
    """A new project. `scheme` may be a list of names, `images` a count, `proposal` one for all images."""

    def __init__(self, live, new_page, scheme, images=1, proposal=None):
        images = [photo(number) for number in range(images)] if isinstance(images, int) else images
        files = {f"patient-{number}.jpg": image for number, image in enumerate(images)}
        scheme = {"points": scheme} if isinstance(scheme, list) else scheme
        self.project = live.project(scheme, files, repeat_percent=0)
        self.new_page, self.url = new_page, f"{self.project.url}annotate/"
        self.expert = usual_expert(live)
        link = self.call("POST", "invitations/", role="expert")["url"]
        assert self.expert.post(link).status_code == 302
        if proposal:
            each = proposal if isinstance(proposal, list) else [proposal] * len(files)
            table = proposals_table(dict(zip(files, each, strict=True)))
            self.project.upload({"proposals.csv": table}, model="model")

    def editor(self, device="mouse", user=None, **options):
        page = self.new_page(user or self.expert, has_touch=device != "mouse", **options)
        return Editor(page, device).open(self.url)

    def call(self, method, path, **body):
        """Use the project's API as its manager."""
        return self.project.admin.call(method, self.project.api + path, **body)

    def stored(self, editor=None):
        """Every annotation on the server, oldest first, once this editor has nothing left to send."""
        if editor:
            editor.wait_saved()
        return sorted(self.project.annotations(), key=lambda row: row["id"])

    def images(self):
        return self.call("GET", "images/")["results"]

    def image_url(self, number=0):
        return f"{self.project.url}images/{self.images()[number]['id']}/"

    def log_in(self, page):
        page.locator("[name=login]").fill(self.expert.username)
        page.locator("[name=password]").fill(PASSWORD)
        with page.expect_navigation():
            page.keyboard.press("Enter")
