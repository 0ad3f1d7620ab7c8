"""How far a mark may lie from the others before it counts as a blunder."""

import numpy as np

from acumark.consensus.votes import Votes
from acumark.points import Array
from acumark.ratings import lengths, pairs_within

BLUNDER_FACTOR = 4.0
"""Times the point's usual distance between two raters."""
FEW_PAIRS = 20
"""Below this, a point's own median may be small by luck, and that of all points backs it up."""
VAGUEST = 6.0
"""No point's usual distance counts as more than this many times a clear point's.

Without that, a rater who swaps two names on most images would make the swap usual.
"""
# As shares of the normalising length:
CLEAREST = 0.005
SMALLEST_LIMIT = 0.02
UNMEASURED_LIMIT = 0.25

LARGEST_LIMIT = 0.75
"""Of the diagonal of the points' box."""
SMALLEST_LIMIT_PX = 3.0


def usual_limits(votes: Votes) -> Array:
    """For each point, a share of the normalising length; NaN if nothing was placed twice."""
    left, right = pairs_within(votes.group)
    distances = np.where(
        votes.swayed[left] | votes.swayed[right], np.nan, lengths(votes.xy[left] - votes.xy[right])
    )
    shares = distances / _unit(votes)[votes.group[left], None]
    if np.isnan(shares).all():  # with one rater to a target, repeats are all there is to go by
        shares = votes.wander / _unit(votes)[votes.group, None]
    known = [column[~np.isnan(column)] for column in shares.T]
    medians = np.array([np.median(column) if len(column) else np.nan for column in known])
    if np.isnan(medians).all():
        return medians
    scarce = np.array([len(column) < FEW_PAIRS for column in known])
    backed = np.where(scarce, np.fmax(medians, np.nanmedian(medians)), medians)
    clear = max(float(np.nanquantile(medians, 0.25, method="lower")), CLEAREST)
    return BLUNDER_FACTOR * np.minimum(backed, VAGUEST * clear)


def limits_in_pixels(votes: Votes, usual: Array) -> Array:
    """(targets, points)"""
    limits = np.where(
        np.isnan(usual), UNMEASURED_LIMIT * votes.length[:, None], usual * _unit(votes)[:, None]
    )
    limits = np.fmin(np.nan_to_num(limits, nan=np.inf), LARGEST_LIMIT * votes.extent[:, None])
    return np.maximum(limits, np.fmax(SMALLEST_LIMIT * votes.length, SMALLEST_LIMIT_PX)[:, None])


def _unit(votes: Votes) -> Array:
    # A single point has no length to scale by, so its limits are plain pixels.
    return np.ones_like(votes.length) if votes.xy.shape[1] == 1 else votes.length
