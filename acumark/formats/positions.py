"""Whether two sets of points in one image are on the same hand, face or back."""

import math
from collections.abc import Sequence

import numpy as np

from acumark.points import Array, padded_box, placed

NEAR = 0.25
"""As a share of the target's diagonal. Raters differ by a few hundredths, and hands side by side by half."""
UNMATCHED = 0.3
SAME_WITHIN = 1e-3
"""In pixels."""

Box = Sequence[float]


def extent(points: Array, box: Box | None) -> Box | None:
    return box or (padded_box(points[:, :2]).tolist() if placed(points).any() else None)


def distance(
    points: Array, box: Box | None, marks: Sequence[Array], target_box: Box | None, size: Box
) -> float:
    """From a set of points to a target with these marks and box, as a share of their size. NaN if unknown."""
    own = extent(points, box)
    other = target_box or next(filter(None, (extent(each, None) for each in marks)), None)
    if own is None or other is None:
        return math.nan
    diagonal = max(math.hypot(*own[2:]), math.hypot(*other[2:]))
    if not (box or target_box) and placed(points).sum() < 3:  # a point or two say little about the size
        diagonal = max(diagonal, 0.1 * math.hypot(*size))
    gaps = [np.hypot(*(points - each)[placed(points) & placed(each), :2].T) for each in marks]
    if medians := [float(np.median(gap)) for gap in gaps if len(gap)]:
        return min(medians) / diagonal
    # With no point in common, being inside the target's box is near.
    offset = np.add(own[:2], np.divide(own[2:], 2)) - np.add(other[:2], np.divide(other[2:], 2))
    return (
        math.hypot(*offset) / diagonal / 2 if (np.abs(offset) <= np.divide(other[2:], 2)).all() else math.inf
    )


def are_apart(points: Array, box: Box | None, marks: Sequence[Array], target_box: Box | None) -> bool:
    """Whether they plainly lie in different parts of the image. A stray point or two prove nothing."""
    own = extent(points, box)
    others = [other for each in marks if (other := extent(each, None))] + ([target_box] if target_box else [])
    if own is None or not others or placed(points).sum() < 3:
        return False
    return not any(
        all(own[a] < b[a] + b[a + 2] and b[a] < own[a] + own[a + 2] for a in (0, 1)) for b in others
    )


def mostly_unmoved(points: Array, earlier: Array) -> bool:
    both = placed(points) & placed(earlier)
    unmoved = (np.abs(points - earlier)[both, :2] <= SAME_WITHIN).all(axis=1)
    return bool(both.any() and unmoved.mean() >= 0.5)


def assign(costs: Array) -> list[int | None]:
    """For each row its column, at the least total cost. A cost of UNMATCHED or more is no match."""
    from scipy.optimize import linear_sum_assignment  # slow to load, and most images have one target

    chosen = dict(zip(*linear_sum_assignment(np.fmin(costs, UNMATCHED)), strict=True))
    return [
        int(chosen[row]) if row in chosen and costs[row, chosen[row]] < UNMATCHED else None
        for row in range(len(costs))
    ]


def clipped(box: Box, size: Box) -> list[float] | None:
    left, top = max(box[0], 0), max(box[1], 0)
    width, height = min(box[0] + box[2], size[0]) - left, min(box[1] + box[3], size[1]) - top
    return (
        [round(float(value), 4) for value in (left, top, width, height)] if min(width, height) > 0 else None
    )


def rough_box(points: Array, size: Box) -> list[float] | None:
    """A box round the points whose edges lie on a coarse grid, so that it gives no point away to other raters."""
    if (box := extent(points, None)) is None:
        return None
    step = 2.0 ** math.ceil(math.log2(max(box[2:]) / 8))
    low, high = np.floor(np.divide(box[:2], step)) * step, np.ceil(np.add(box[:2], box[2:]) / step) * step
    return clipped([*low, *(high - low)], size)
