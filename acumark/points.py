"""The array that holds one set of marks: a row of x, y and visibility for each point of a scheme.

Coordinates are pixels of the upright image, measured from the top-left corner of the first pixel,
whose centre is (0.5, 0.5). They are NaN where a point was not placed.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Pixels = NDArray[np.uint8]

# 0, 1 and 2 are COCO's flags. UNASKED fills in for points that a later scheme version added.
UNASKED, ABSENT, OCCLUDED, VISIBLE = -1, 0, 1, 2
NO_BOX = (np.nan,) * 4


class Origin(IntEnum):
    PLACED = 0
    MOVED = 1
    """From a proposal."""
    ACCEPTED = 2
    """As proposed."""


def blank(count: int, visibility: int = ABSENT) -> Array:
    points = np.full((count, 3), np.nan)
    points[:, 2] = visibility
    return points


def placed(points: Array) -> NDArray[np.bool_]:
    return points[..., 2] > ABSENT


def to_bytes(points: Array) -> bytes:
    return np.ascontiguousarray(points, "<f8").tobytes()


def from_bytes(data: bytes | memoryview) -> Array:
    return np.frombuffer(data, "<f8").reshape(-1, 3)


def rearrange(points: Array, names: Sequence[str], wanted: Sequence[str]) -> Array:
    """Bring marks made under one scheme version into the order of another, matching by name."""
    if names == wanted:
        return points
    rows = {name: row for row, name in enumerate(names)}
    padded = np.vstack([points, blank(1, UNASKED)])
    return padded[[rows.get(name, len(names)) for name in wanted]]


def normalising_length(
    xy: Array, pair: tuple[int, int] | None = None, pooled: Callable[[Array], Array] = np.asarray
) -> Array:
    """The length that errors are a share of, for coordinates shaped (..., points, 2).

    It is the distance between the pair where both are placed, else the diagonal of the points' box,
    and NaN where that is zero. `pooled` combines several raters' lengths of each kind before that choice.
    """
    low, high = _corners(xy)
    diagonal = np.linalg.norm(high - low, axis=-1)
    diagonal = pooled(np.where(diagonal > 0, diagonal, np.nan))
    if pair is None:
        return diagonal
    between = pooled(np.linalg.norm(xy[..., pair[0], :] - xy[..., pair[1], :], axis=-1))
    return np.where(between > 0, between, diagonal)


def padded_box(xy: Array) -> Array:
    """x, y, width and height of a box round the placed points. It has an area even for a single point."""
    low, high = _corners(xy)
    margin = np.maximum(0.1 * (high - low).max(axis=-1, keepdims=True), 8)
    return np.concatenate([low - margin, high - low + 2 * margin], axis=-1)


def _corners(xy: Array) -> tuple[Array, Array]:
    """NaN where no point is placed, as in a scheme of regions alone."""
    xy = np.asarray(xy, float)
    return np.fmin.reduce(xy, axis=-2, initial=np.nan), np.fmax.reduce(xy, axis=-2, initial=np.nan)


def target_boxes(xy: Array, own: Array, sizes: Array) -> Array:
    """As exports give them: a target's `own` box, or where that is NaN one round its points, inside the image.

    Each has a row for each target. A size of 0 is unknown.
    """
    boxes = np.where(np.isnan(own), padded_box(xy), own)
    low = np.maximum(boxes[:, :2], 0)
    high = np.minimum(boxes[:, :2] + boxes[:, 2:], np.where(sizes > 0, sizes, np.inf))
    return np.hstack([low, high - low])
