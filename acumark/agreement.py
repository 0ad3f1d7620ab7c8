"""How far raters lie from each other (inter) and from their own other rounds (intra)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from acumark.points import Array, padded_box
from acumark.ratings import Index, Ratings, lengths, ratio

DEFAULT_SIGMA = 0.025
SMALLEST_SIGMA = 0.001


def report(
    ratings: Ratings, points: Sequence[str], raters: Sequence[str], mm_per_px: Array | None = None
) -> dict[str, Any]:
    """Distances overall, by point and by rater. `mm_per_px` has a row of x and y scale for each target.

    Figures are in millimetres only if every target that is compared has a scale.
    """
    inter_rows, intra_rows = ratings.inter_pairs(), ratings.intra_pairs()
    compared = ratings.target[np.concatenate([inter_rows[0], intra_rows[0]])]
    xy, unit = ratings.xy, "px"
    if mm_per_px is not None and len(mm_per_px):
        needed = mm_per_px[compared] if len(compared) else mm_per_px
        if not np.isnan(needed).any():
            xy, unit = xy * mm_per_px[ratings.target, None], "mm"
    inter, intra = (lengths(xy[left] - xy[right]) for left, right in (inter_rows, intra_rows))

    def involving(rater: int, rows: tuple[Index, Index]) -> Index:
        return np.flatnonzero((ratings.rater[rows[0]] == rater) | (ratings.rater[rows[1]] == rater))

    return {
        "unit": unit,
        "targets": len(np.unique(compared)),
        **_figures(inter, intra),
        "points": {name: _figures(inter[:, at], intra[:, at]) for at, name in enumerate(points)},
        "raters": {
            name: _figures(inter[involving(at, inter_rows)], intra[involving(at, intra_rows)])
            for at, name in enumerate(raters)
        },
    }


def sigmas(ratings: Ratings) -> Array:
    """COCO's sigma for each point: the root mean square of one rater's error over the root of the area."""
    left, right = ratings.inter_pairs()
    area = padded_box(ratings.xy)[:, 2:].prod(axis=1)
    # Two raters each bring their own error, so a pair's squared distance is twice one rater's.
    squares = lengths(ratings.xy[left] - ratings.xy[right]) ** 2 / (area[left] + area[right])[:, None]
    measured = np.sqrt(ratio(np.nansum(squares, axis=0), (~np.isnan(squares)).sum(axis=0)))
    return np.maximum(np.nan_to_num(measured, nan=DEFAULT_SIGMA), SMALLEST_SIGMA)


def _figures(inter: Array, intra: Array) -> dict[str, Any]:
    return {"inter": _summary(inter), "intra": _summary(intra)}


def _summary(distances: Array) -> dict[str, float | None]:
    known = distances[~np.isnan(distances)]
    if not len(known):
        return {"mean": None, "median": None, "count": 0}
    return {"mean": float(known.mean()), "median": float(np.median(known)), "count": len(known)}
