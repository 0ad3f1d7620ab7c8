"""One outline from several raters' outlines."""

import math
from collections.abc import Sequence

import numpy as np

from acumark.regions import polygons, runs
from acumark.regions.outlines import Outline, Size, length
from acumark.regions.runs import Runs

CELLS = 40
"""The grid on which ties are split has this many cells to a region's area over its perimeter: 160 across a disc."""
FINEST_STEP, MOST_CELLS = 0.25, 2**20


def majority(outlines: Sequence[Outline], size: Size | None = None) -> Outline:
    """An outline whose pixels are exactly those that more than half of `outlines` hold, and some of the ties.

    Pixels that exactly half hold are split midway between those that most hold and those that most leave out.
    So two raters give the line between theirs, and not their intersection. Where no pixel has a majority,
    every tie is inside. An absent outline votes against every pixel.
    The result follows the raters' own edges where that gives the very same pixels, and else the pixels' edges.
    """
    return outline_of(outlines, [runs.of_outline(outline, size) for outline in outlines], size)[0]


def outline_of(
    outlines: Sequence[Outline], pixels: Sequence[Runs], size: Size | None
) -> tuple[Outline, Runs]:
    """`majority` and its pixels, for a caller who has the pixels of each outline already."""
    if not outlines:
        return [], np.empty(0, np.int64)
    needed = len(pixels) // 2 + 1
    won = runs.covered(pixels, needed)
    if len(pixels) % 2 == 0 and not np.array_equal(won, or_tied := runs.covered(pixels, needed - 1)):
        if midline := len(won) and _midline(outlines, or_tied):  # It has the casting vote.
            outlines, pixels = [*outlines, midline], [*pixels, runs.of_outline(midline, size)]
            won = runs.covered(pixels, needed)
        else:
            won, needed = or_tied, needed - 1
    if not len(won):
        return [], won
    for outline, own in zip(outlines, pixels, strict=True):
        if np.array_equal(own, won):
            return outline, won
    pieces = polygons.covered(outlines, needed)
    if pieces and np.array_equal(runs.of_outline(pieces, size), won):
        return pieces, won
    return runs.to_outline(won), won


def _midline(outlines: Sequence[Outline], or_tied: Runs) -> Outline:
    """Round what lies nearer to the majority's inside than to its outside."""
    import cv2  # The server starts without OpenCV.

    origin, extent = runs.window(or_tied)
    thickness = runs.count(or_tied) / max(map(length, outlines))
    step = max(thickness / CELLS, FINEST_STEP, math.sqrt(extent[0] * extent[1] / MOST_CELLS))
    grid = math.ceil(extent[0] / step), math.ceil(extent[1] / step)
    cells = [runs.of_outline([(ring - origin) / step for ring in outline], grid) for outline in outlines]
    most, half = (
        runs.to_mask(runs.covered(cells, times), (-1, -1), (grid[0] + 2, grid[1] + 2))
        for times in (len(cells) // 2 + 1, len(cells) // 2)
    )
    to_inside, to_outside = (
        cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        for mask in (~most, half)
    )
    steps = runs.to_outline(runs.of_mask(to_inside < to_outside, (-1, -1)))
    rings = map(polygons.thinned, steps)
    corner = np.add(origin, extent)
    return [np.minimum(ring * step + origin, corner).round(2) for ring in rings if len(ring) > 2]
