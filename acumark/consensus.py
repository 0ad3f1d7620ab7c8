"""Ground truth as the mean of the raters, guarded against blunders such as two swapped names."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from acumark.points import ABSENT, OCCLUDED, UNASKED, VISIBLE, Array, normalising_length
from acumark.ratings import Index, Ratings, group_means, group_numbers, lengths, pairs_within, ratio, starts

Flags = NDArray[np.bool_]

BLUNDER_FACTOR = 4.0
"""A mark is a blunder beyond this many times the point's usual distance between two raters."""
SMALLEST_LIMIT = 0.02
"""Share of the normalising length. Raters who accept one proposal agree exactly, which would give 0."""
SMALLEST_LIMIT_PX = 3.0


@dataclass(frozen=True)
class Votes:
    """A row for each rater of each target: their rounds averaged, so that each rater counts once."""

    xy: Array
    visibility: NDArray[np.int8]
    rater: Index
    group: Index
    """The place of each row's target in `targets`."""
    group_starts: Index
    targets: Index
    length: Array
    """Each target's normalising length in pixels; NaN where it has none."""

    @classmethod
    def of(cls, ratings: Ratings, pair: tuple[int, int] | None = None) -> "Votes":
        first = ratings.rater_starts()
        xy = group_means(ratings.xy, first)
        visibility = np.maximum.reduceat(ratings.visibility, first) if len(first) else ratings.visibility
        group_starts = starts(ratings.target[first])
        length = normalising_length(group_means(xy, group_starts), pair)
        group = group_numbers(group_starts, len(first))
        targets = ratings.target[first][group_starts]
        return cls(xy, visibility, ratings.rater[first], group, group_starts, targets, length)

    def count(self, flags: Flags) -> NDArray[np.int32]:
        """How many raters of each target have the flag, for each point."""
        if not len(flags):
            return flags.astype(np.int32)
        return np.add.reduceat(flags, self.group_starts, dtype=np.int32)


@dataclass(frozen=True)
class Merged:
    points: Array
    """(targets, points, 3)"""
    left_out: Flags
    """(votes, points): the marks that the guard kept out of the mean."""
    disputed: Flags
    """(targets, points)"""
    unsettled: Flags
    """(targets, points): disputes in which no side has a majority."""


def usual_limits(votes: Votes) -> Array:
    """For each point, how far a mark may stray, as a share of the normalising length; NaN if unknown."""
    left, right = pairs_within(votes.group)
    shares = lengths(votes.xy[left] - votes.xy[right]) / _unit(votes)[votes.group[left], None]
    known = [column[~np.isnan(column)] for column in shares.T]
    return BLUNDER_FACTOR * np.array([np.median(column) if len(column) else np.nan for column in known])


def limits_in_pixels(votes: Votes, usual: Array) -> Array:
    """(targets, points)"""
    floor = np.fmax(SMALLEST_LIMIT * votes.length, SMALLEST_LIMIT_PX)
    return np.maximum(np.nan_to_num(usual, nan=np.inf) * _unit(votes)[:, None], floor[:, None])


def merge(votes: Votes, limits: Array) -> Merged:
    """Average the marks, leaving out those that lie beyond `limits` pixels from the raters' median."""
    is_placed = votes.visibility > ABSENT
    placed, absent = votes.count(is_placed), votes.count(votes.visibility == ABSENT)
    present = (placed > 0) & (placed >= absent)
    strays = _strays(votes, limits, placed) & present[votes.group]
    stray_count = votes.count(strays)
    outvoted = 2 * stray_count < placed
    left_out = strays & outvoted[votes.group]

    xy = group_means(np.where(left_out[..., None], np.nan, votes.xy), votes.group_starts)
    xy[~present] = np.nan
    seen = np.where(2 * votes.count(votes.visibility == VISIBLE) > placed, VISIBLE, OCCLUDED)
    visibility = np.where(present, seen, np.where(absent > 0, ABSENT, UNASKED))
    unsettled = present & (~outvoted | (placed == absent))
    return Merged(np.dstack([xy, visibility]), left_out, unsettled | (stray_count > 0), unsettled)


def geometric_median(marks: Array, steps: int = 60) -> Array:
    """Weiszfeld's iteration on (cases, marks, 2), passing over NaN."""
    known = ~np.isnan(marks[..., 0])
    marks = np.nan_to_num(marks)
    weights = known.astype(float)
    for _ in range(steps):
        centre = ratio(np.einsum("cm,cmi->ci", weights, marks), weights.sum(axis=1, keepdims=True))
        weights = known / np.maximum(lengths(marks - centre[:, None]), 1e-6)
    return centre


def _unit(votes: Votes) -> Array:
    # A single point has no length to scale by, so its limits are plain pixels.
    return np.ones_like(votes.length) if votes.xy.shape[1] == 1 else votes.length


def _strays(votes: Votes, limits: Array, placed: NDArray[np.int32]) -> Flags:
    strays = np.zeros(votes.visibility.shape, bool)
    # The median lies among the marks, so none can stray unless two are further apart than the limit.
    left, right = pairs_within(votes.group)
    pair, point = np.nonzero(lengths(votes.xy[left] - votes.xy[right]) > limits[votes.group[left]])
    if not len(pair):
        return strays
    target, point = np.unique(np.stack([votes.group[left[pair]], point]), axis=1)
    sizes = np.diff(votes.group_starts, append=len(votes.group))[target, None]
    slots = np.arange(sizes.max())
    rows = votes.group_starts[target, None] + np.minimum(slots, sizes - 1)
    marks = np.where((slots < sizes)[..., None], votes.xy[rows, point[:, None]], np.nan)
    distance = lengths(marks - geometric_median(marks)[:, None])
    # Two raters who are too far apart are both in doubt: neither can outvote the other.
    limit = np.where(placed[target, point] == 2, 0, limits[target, point])
    case, slot = np.nonzero(distance > limit[:, None])
    strays[rows[case, slot], point[case]] = True
    return strays
