"""Ground truth as the mean of the raters, guarded against blunders such as two swapped names."""

from acumark.consensus.limits import limits_in_pixels, usual_limits
from acumark.consensus.merging import Merged, Method, Part, blunders, geometric_median, merge
from acumark.consensus.votes import Votes

__all__ = [
    "Merged",
    "Method",
    "Part",
    "Votes",
    "blunders",
    "geometric_median",
    "limits_in_pixels",
    "merge",
    "usual_limits",
]
