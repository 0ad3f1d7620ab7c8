"""One outline from several raters' outlines."""

from collections.abc import Sequence

import numpy as np

from acumark.regions import polygons, runs
from acumark.regions.outlines import Outline, Size
from acumark.regions.runs import Runs


def majority(outlines: Sequence[Outline], size: Size | None = None) -> Outline:
    """An outline whose pixels are exactly those that more than half of `outlines` hold, and some of the ties.

    A pixel that exactly half hold is inside if it is nearer to the majority's pixels than to those that the
    majority leaves out. So two raters give the line midway between theirs, and not their intersection.
    Where no pixel has a majority, every tie is inside. An absent outline votes against every pixel.
    The result follows the raters' own edges where that gives the very same pixels, and else the pixels' edges.
    """
    return outline_of(outlines, [runs.of_outline(outline, size) for outline in outlines], size)[0]


def outline_of(
    outlines: Sequence[Outline], pixels: Sequence[Runs], size: Size | None
) -> tuple[Outline, Runs]:
    """`majority` and its pixels, for a caller who has the pixels of each outline already."""
    if not outlines:
        return [], np.empty(0, np.int64)
    won = runs.covered(pixels, len(pixels) // 2 + 1)
    if len(pixels) % 2 == 0:
        won = _split_ties(won, runs.covered(pixels, len(pixels) // 2))
    for outline, own in zip(outlines, pixels, strict=True):
        if len(won) and np.array_equal(own, won):
            return outline, won
    pieces = polygons.covered(outlines, len(pixels) // 2 + 1) if len(pixels) % 2 and len(won) else None
    if pieces and np.array_equal(runs.of_outline(pieces, size), won):
        return pieces, won
    return runs.to_outline(won), won


def _split_ties(won: Runs, tied_or_won: Runs) -> Runs:
    if not len(won) or np.array_equal(won, tied_or_won):
        return tied_or_won
    import cv2  # The server starts without OpenCV.

    (left, top), (width, height) = runs.window(tied_or_won)
    origin, size = (left - 1, top - 1), (width + 2, height + 2)
    to_inside, to_outside = (
        cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        for mask in (~runs.to_mask(won, origin, size), runs.to_mask(tied_or_won, origin, size))
    )
    return runs.of_mask(to_inside < to_outside, origin)
