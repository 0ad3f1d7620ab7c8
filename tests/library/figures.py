"""Images that a network can learn in seconds: three coloured dots on a grey plate, anywhere on a mottled ground."""

from functools import partial

import cv2
import numpy as np

from acumark.locators import Example
from acumark.points import UNASKED, VISIBLE, blank
from acumark.schemes.model import Point, Scheme

SCHEME = Scheme(tuple(map(Point, ("red", "green", "blue", "unplaced"))))
SHAPE = np.array([-20 - 14j, 22 - 8j, -6 + 20j])
COLOURS = (230, 30, 30), (30, 200, 30), (30, 30, 230)
SIZE = 112, 96


def figure(number, dots=(0, 1, 2)):
    source = np.random.default_rng(number)
    image = cv2.resize(source.integers(170, 230, (6, 7, 3), np.uint8), SIZE)
    middle = complex(source.uniform(34, SIZE[0] - 34), source.uniform(34, SIZE[1] - 34))
    shape = -np.conj(SHAPE) if number % 2 else SHAPE
    places = middle + shape * np.exp(1j * source.uniform(-0.3, 0.3))
    cv2.circle(image, (round(middle.real), round(middle.imag)), 30, (70, 70, 70), -1)
    points = np.vstack([blank(3), blank(1, UNASKED)])
    for dot in dots:
        x, y = int(places[dot].real), int(places[dot].imag)
        cv2.circle(image, (x, y), 5, COLOURS[dot], -1)
        points[dot] = x + 0.5, y + 0.5, VISIBLE
    return Example(partial(np.asarray, image), points, str(number), "left" if number % 2 else "right")


def figures(count):
    """Every fifth lacks its blue dot."""
    return [figure(number, (0, 1) if number % 5 == 4 else (0, 1, 2)) for number in range(count)]
