"""Finds copies and look-alikes among pictures, by the structural similarity (SSIM) of their thumbnails.

`pairs` finds those that are alike as they stand, `edits` those that are once aligned, and `detail` tells a
copy from a look-alike. The last two load OpenCV, so they are not imported here.
"""

from acumark.similarity.measure import SIZE, score, ssim, thumbnail
from acumark.similarity.pairs import DEFAULT_THRESHOLD, featureless, groups, similar_pairs

__all__ = [
    "DEFAULT_THRESHOLD",
    "SIZE",
    "featureless",
    "groups",
    "score",
    "similar_pairs",
    "ssim",
    "thumbnail",
]
