"""Photos of one patch of made-up skin, moved by a known amount, with or without stickers."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from tests.pictures import encoded

SIZE, MARGIN = (240, 180), 20
PLACES = {"LI4": (70, 50), "TE3": (160, 70), "TE5": (110, 130)}


@cache
def skin(person):
    rng, size = np.random.default_rng(person), tuple(side + 2 * MARGIN for side in SIZE)
    grains = (Image.fromarray(rng.integers(0, 256, (n, n), np.uint8)).resize(size, 3) for n in (8, 24, 70))
    shade = sum(np.asarray(grain, float) for grain in grains)[..., None] / 765
    return Image.fromarray(((0.4 + 0.7 * shade) * (225, 175, 150)).astype(np.uint8))


def shot(shift=(0, 0), stickers=False, person=0, covered=""):
    """`covered` names a point that something else lies over."""
    left, top = MARGIN - shift[0], MARGIN - shift[1]
    photo = skin(person).crop((left, top, left + SIZE[0], top + SIZE[1]))
    for name, (x, y) in moved(shift).items():
        if stickers:
            ImageDraw.Draw(photo).circle((x - 0.5, y - 0.5), 3, (20, 60, 220))
        if name == covered:
            photo.paste(skin(99).crop((0, 0, 56, 56)), (x - 28, y - 28))
    return encoded(photo, quality=85)


def moved(shift):
    return {name: (x + shift[0], y + shift[1]) for name, (x, y) in PLACES.items()}


def as_marks(shift=(0, 0)):
    return [{"name": name, "x": x, "y": y, "visibility": 2} for name, (x, y) in moved(shift).items()]


def are_near(marks, shift):
    found = {mark["name"]: (mark["x"], mark["y"]) for mark in marks}
    return found.keys() == PLACES.keys() and all(
        np.hypot(*np.subtract(found[name], place)) < 0.7 for name, place in moved(shift).items()
    )
