"""The sigmas of COCO's object keypoint similarity, from the raters' own scatter."""

import numpy as np

from acumark.consensus import blunders
from acumark.points import Array, padded_box, target_boxes
from acumark.ratings import Ratings, lengths, ratio

DEFAULT_SIGMA = 0.025
"""Where no two raters have placed a point."""
SMALLEST_SIGMA = 0.001

Frames = tuple[Array, Array]
"""For each target, its own box or NaN, and its image's size."""


def measured_sigmas(ratings: Ratings, frames: Frames | None = None) -> Array:
    """COCO's sigma: the root of the trace of each point's Gaussian, in units of the root of the box's area.

    With `frames`, that is the box which an export gives, and otherwise the one round the points.
    """
    left, right = ratings.inter_pairs()
    if frames:
        boxes = target_boxes(ratings.xy, frames[0][ratings.target], frames[1][ratings.target])
    else:
        boxes = padded_box(ratings.xy)
    area = boxes[:, 2:].prod(axis=1)
    squares = lengths(ratings.xy[left] - ratings.xy[right]) ** 2 / (area[left] + area[right])[:, None]
    return np.maximum(
        np.sqrt(ratio(np.nansum(squares, axis=0), (~np.isnan(squares)).sum(axis=0))), SMALLEST_SIGMA
    )


def sigmas(ratings: Ratings, normalise: tuple[int, int] | None = None, frames: Frames | None = None) -> Array:
    """As a dataset needs them: free of blunders and of proposals' sway, and above zero for every point."""
    sound = ratings.without(blunders(ratings, normalise) | ratings.swayed())
    return np.nan_to_num(measured_sigmas(sound, frames), nan=DEFAULT_SIGMA)
