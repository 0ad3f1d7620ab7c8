"""Examples for the locators' tests: drawn hands, and the real photos."""

import csv
from functools import cache, partial

import numpy as np
from PIL import Image

from acumark import synthetic
from acumark.locators import Example
from acumark.points import VISIBLE
from acumark.schemes.model import Point, Scheme

NAMES = synthetic.LANDMARKS + synthetic.ACUPOINTS
RIGHT, LEFT = (21, 22), (20, 23)
"""People whom no test trains on."""


def scheme(*names):
    return Scheme(tuple(map(Point, names)))


def marked(image, places, group="one"):
    return Example(
        partial(np.asarray, image), np.array([(*place, VISIBLE) for place in places], float), group
    )


@cache
def drawn(person, names=NAMES):
    hand = synthetic.hand(person, size=(480, 360))
    return marked(hand.image, [hand.points[name] for name in names], str(person))


def distances(locator, example):
    return np.linalg.norm((locator.predict(example.load()).points - example.points)[:, :2], axis=1)


def photos(folder, every=1):
    """The first labelled photo of each person, at a third of its size, and the scheme of its points."""
    marks = {}
    with (folder / "points.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            image, points = marks.setdefault(row["subject"], (row["image"], {}))
            if image == row["image"]:
                points[row["point"]] = float(row["x"]) / 3, float(row["y"]) / 3
    names = list(points)[::every]
    return scheme(*names), [
        marked(Image.open(folder / "images" / image).reduce(3), [points[name] for name in names], subject)
        for subject, (image, points) in list(marks.items())[:24]
    ]
