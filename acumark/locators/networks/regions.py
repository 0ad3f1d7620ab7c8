"""Candidate regions in a segmentation, each described by its shape, its texture and its place."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from acumark.locators.networks.layout import Layout
from acumark.points import Array, Pixels

MOST_REGIONS = 3
"""For each point."""
LEVEL, FLOOR = 0.25, 0.02
"""A region is where a map exceeds both this share of its peak, and this value."""
SMALLEST, LARGEST = 0.1, 12
"""Areas, as shares of the disc that was taught."""
SMOOTHING = 0.7
PATTERNS = 10

_AROUND = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


@dataclass(frozen=True)
class Regions:
    """Each array has a row for each region."""

    point: NDArray[np.intp]
    xy: Array
    """In cells of the maps."""
    peak: Array
    features: Array


def regions(maps: NDArray[np.float32], image: Pixels, radius: float, layout: Layout) -> Regions:
    """`maps` has a probability for each point and cell, and `radius` is the taught disc's, in cells."""
    patterns = local_patterns(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    stride = max(round(image.shape[1] / maps.shape[2]), 1)
    found = [(point, *row) for point, one in enumerate(maps) for row in _shapes(one, radius)]
    rows = np.array(found).reshape(-1, 11)
    point, xy, peak = rows[:, 0].astype(np.intp), rows[:, 1:3], rows[:, 3]
    textures = np.reshape([_texture(patterns, stride * one, stride * radius) for one in xy], (-1, PATTERNS))
    first = rows[:, 4] == 0
    best, weights = np.full((len(maps), 2), np.nan), np.zeros(len(maps))
    best[point[first]], weights[point[first]] = xy[first], peak[first]
    expected = layout.expected(best, weights).xy
    astray = np.nan_to_num(np.linalg.norm(xy - expected[point], axis=1) / radius, nan=-1)
    # Two points that claim one place, though the mean shape has them apart, cannot both be right.
    gaps = np.linalg.norm(xy[:, None] - best, axis=-1)
    gaps -= np.linalg.norm(expected[point, None] - expected, axis=-1)
    crowded = np.nan_to_num(gaps / radius).min(axis=1, initial=0)
    places = np.column_stack([astray, crowded, np.full(len(xy), weights.mean())])
    return Regions(point, xy, peak, np.hstack([rows[:, 3:], places, textures]))


def local_patterns(grey: NDArray[np.generic]) -> NDArray[np.uint8]:
    """Uniform local binary patterns: how many of the 8 neighbours are no darker, or 9 if not in one arc."""
    padded, (rows, columns) = np.pad(grey, 1, "edge"), grey.shape
    bits = np.array([padded[y : y + rows, x : x + columns] >= grey for y, x in _AROUND])
    changes = (bits != np.roll(bits, 1, axis=0)).sum(axis=0, dtype=np.uint8)
    return np.where(changes <= 2, bits.sum(axis=0, dtype=np.uint8), np.uint8(PATTERNS - 1))


def _shapes(chances: NDArray[np.float32], radius: float) -> Iterator[tuple[float, ...]]:
    """Place, peak, rank, and the measures of shape, for the strongest regions of a plausible size."""
    smooth = cv2.GaussianBlur(chances, (0, 0), SMOOTHING)
    top, disc = float(smooth.max()), np.pi * radius**2
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(
        (smooth > max(LEVEL * top, FLOOR)).view(np.uint8)
    )
    found = []
    for label in range(1, count):
        left, upper, width, height, area = boxes[label]
        if SMALLEST <= area / disc <= LARGEST:
            window = np.s_[upper : upper + height, left : left + width]
            values = smooth[window] * (labels[window] == label)
            found.append((float(values.max()), area, left, upper, values))
    found.sort(key=lambda one: -one[0])
    for rank, (peak, area, left, upper, values) in enumerate(found[:MOST_REGIONS]):
        # Weights that fall to nothing at the outline keep the centre from jumping with it.
        moments = cv2.moments(np.maximum(values - values[values > 0].min() + 1e-6, 0, dtype=float) ** 2)
        x, y = left + 0.5 + moments["m10"] / moments["m00"], upper + 0.5 + moments["m01"] / moments["m00"]
        spread = moments["mu20"] + moments["mu02"] + 1e-12
        elongation = np.hypot(moments["mu20"] - moments["mu02"], 2 * moments["mu11"]) / spread
        measures = values.sum() / area, area / disc, area / values.size, elongation, spread / moments["m00"]
        yield x, y, peak, rank, peak / top, *measures


def _texture(patterns: NDArray[np.uint8], place: Array, radius: float) -> Array:
    (left, top), (right, bottom) = np.maximum([place - radius, place + radius + 1], 0).astype(int)
    counts = np.bincount(patterns[top:bottom, left:right].ravel(), minlength=PATTERNS)
    return counts / max(counts.sum(), 1)
