"""How far two outlines of one region agree, measured on their pixels."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from acumark.regions import runs
from acumark.regions.outlines import Outline, Size
from acumark.regions.runs import Runs


class Comparison(NamedTuple):
    """Dice and IoU are 0 if one side has no pixel, and NaN if neither has. Distances are NaN in both cases.

    Distances go from each border pixel (one that lacks one of its four neighbours) to the nearest of the
    other side. Both directions are pooled.
    """

    dice: float
    iou: float
    boundary_mean: float
    boundary_p95: float
    hausdorff: float


def compare(
    a: Outline, b: Outline, size: Size | None = None, scale: Sequence[float] | None = None
) -> Comparison:
    """Distances are in pixels, or with `scale` (millimetres per pixel in x and y) in millimetres."""
    first, second = runs.of_outline(a, size), runs.of_outline(b, size)
    overlap = dice(first, second)
    return Comparison(overlap, iou(overlap), *distances(border(first, scale), border(second, scale)))


def dice(a: Runs, b: Runs) -> float:
    total = runs.count(a) + runs.count(b)
    return 2 * runs.count_shared(a, b) / total if total else math.nan


def iou(dice: Any) -> Any:
    return dice / (2 - dice)


def border(pixels: Runs, scale: Sequence[float] | None = None) -> Any:
    """The border pixels, ready for `distances`."""
    from scipy.spatial import cKDTree  # The server starts without SciPy.

    places = runs.border(pixels) * np.asarray((1, 1) if scale is None else scale, float)
    return cKDTree(places, leafsize=32, balanced_tree=False, compact_nodes=False)


def distances(a: Any, b: Any) -> tuple[float, float, float]:
    """Between two borders: the mean, the 95th percentile and the largest."""
    if not a.n or not b.n:
        return math.nan, math.nan, math.nan
    both = np.concatenate([b.query(a.data)[0], a.query(b.data)[0]])
    return float(both.mean()), float(np.percentile(both, 95)), float(both.max())
