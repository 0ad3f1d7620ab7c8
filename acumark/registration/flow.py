"""Non-rigid registration with nothing to train: a few global fits, each followed by dense optical flow."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from acumark.points import Array, Pixels, padded_box
from acumark.registration import classical, maps
from acumark.registration.maps import Floats, Map

Flow = Callable[[Pixels, Pixels], Floats]
"""For each pixel of one image, the offset to its place in another of the same size."""

SAME_START = 3
"""Global fits that put the points within so many pixels of each other are one."""
SHADE, SMALL = 12, 1 / 4


def register(source: Pixels, target: Pixels, places: Array, flow: Flow | None = None) -> Map:
    """The start that ends most alike round the points wins."""
    flow = flow or optical_flow
    fits = []
    for matrix in _starts(source, target, places):
        start = maps.of_matrix(matrix, source)
        laid = maps.pulled(target, start)
        there = flow(source, laid)
        found = np.asarray(cv2.transform(maps.grid(source) + there, matrix), np.float32)
        fits.append((maps.at(maps.likeness(source, target, found), places).mean(), found, laid, there))
    _likeness, found, laid, there = max(fits, key=lambda fit: fit[0])
    return Map(found, maps.slack(there, flow(laid, source)))


def optical_flow(first: Pixels, second: Pixels) -> Floats:
    """Broad shapes go first, on small copies. By detail alone, a finger that has moved is taken for the next."""
    search: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setPatchSize(12)
    search.setPatchStride(4)
    broad = search.calc(*(maps.contrast(maps.resized(one, SMALL), SHADE) for one in (first, second)), None)
    broad = np.asarray(cv2.resize(maps.smooth(broad, 2), first.shape[1::-1]) / SMALL, np.float32)
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    laid = maps.pulled(second, maps.grid(first) + broad)
    return maps.chained(search.calc(maps.contrast(first, SHADE), maps.contrast(laid, SHADE), None), broad)


def _starts(source: Pixels, target: Pixels, places: Array) -> list[Array]:
    """Matches among the points count first, since the limb may have moved against its background."""
    here, there = classical.sift_matches(source, target)
    box = padded_box(places)
    near = ((here >= box[:2]) & (here <= box[:2] + box[2:])).all(axis=1)
    matched = classical.fit_matches(here[near], there[near], flat=True)
    if matched is None:
        matched = classical.fit_matches(here, there, flat=True)
    correlated = classical.correlate(source, target, classical.PYRAMID[:3])
    starts: list[Array] = []
    rows = np.column_stack([places, np.ones(len(places))])
    for matrix in (matched, correlated, classical.centred(source, target)):
        if matrix is not None and all(np.abs(rows @ (matrix - one).T).max() > SAME_START for one in starts):
            starts.append(matrix)
    return starts
