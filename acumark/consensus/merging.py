from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto

import numpy as np
from numpy.typing import NDArray

from acumark.consensus.limits import limits_in_pixels, usual_limits
from acumark.consensus.votes import Votes
from acumark.points import ABSENT, OCCLUDED, UNASKED, VISIBLE, Array
from acumark.ratings import (
    Flags,
    Index,
    Ratings,
    group_means,
    group_numbers,
    lengths,
    pairs_within,
    ratio,
    starts,
)


class Method(StrEnum):
    GUARDED = auto()
    """The mean without the blunders."""
    MEAN = auto()
    MEDIAN = auto()


class Part(IntEnum):
    """What became of a rater's mark."""

    NOT_PLACED = 0
    USED = 1
    BLUNDER = 2
    OUTVOTED = 3
    """Most raters found the point absent."""
    DROPPED = 4
    """By a reviewer."""


@dataclass(frozen=True)
class Merged:
    points: Array
    """(targets, points, 3)"""
    parts: NDArray[np.uint8]
    """(votes, points): each mark's Part."""
    disputed: Flags
    """(targets, points)"""
    unsettled: Flags
    """(targets, points): disputes in which no side has a majority."""
    severity: Array
    """(targets, points): how many times the limit the farthest two marks lie apart."""
    spread: Array
    """(targets,): the mean distance between raters, as a share of the normalising length."""


def merge(votes: Votes, limits: Array, method: str = Method.GUARDED) -> Merged:
    """Marks beyond `limits` pixels from the raters' median are disputed, whatever the method."""
    is_placed = votes.visibility > ABSENT
    placed, absent = votes.count(is_placed), votes.count(votes.visibility == ABSENT)
    present = (placed > 0) & (placed >= absent)
    severity, spread = _disagreement(votes, limits)
    # The median lies among the marks, so none can stray unless two are further apart than the limit.
    strays = _strays(votes, limits, placed, suspect=present & (severity > 1))
    # The mean of a good round and a slip is a place that nobody marked.
    strays |= (votes.wander > limits[votes.group]) & present[votes.group]
    stray_count = votes.count_opinions(strays)
    outvoted = 2 * stray_count < votes.count_opinions(is_placed)
    left_out = strays & outvoted[votes.group] & (method == Method.GUARDED)

    xy = group_means(np.where(left_out[..., None], np.nan, votes.xy), votes.group_starts)
    if method == Method.MEDIAN:
        for cases in np.array_split(np.argwhere(placed > 2), 1 + placed.size // 20_000):
            xy[*cases.T] = geometric_median(_marks(votes, *cases.T)[0])
    xy[~present] = np.nan
    seen = np.where(2 * votes.count(votes.visibility == VISIBLE) > placed, VISIBLE, OCCLUDED)
    visibility = np.where(present, seen, np.where(absent > 0, ABSENT, UNASKED))
    unsettled = present & (~outvoted | (placed == absent))
    causes = [~is_placed, ~present[votes.group], left_out]
    parts = np.select(causes, [Part.NOT_PLACED, Part.OUTVOTED, Part.BLUNDER], Part.USED).astype(np.uint8)
    disputed = unsettled | (stray_count > 0)
    return Merged(np.dstack([xy, visibility]), parts, disputed, unsettled, severity, spread)


def blunders(ratings: Ratings, pair: tuple[int, int] | None = None) -> Flags:
    """(annotations, points): the marks that the guard leaves out."""
    votes = Votes.of(ratings, pair)
    parts = merge(votes, limits_in_pixels(votes, usual_limits(votes))).parts
    return (parts == Part.BLUNDER)[group_numbers(ratings.rater_starts(), len(ratings))]


def geometric_median(marks: Array, steps: int = 60) -> Array:
    """Weiszfeld's iteration on (cases, marks, 2), passing over NaN."""
    known = ~np.isnan(marks[..., 0])
    marks = np.nan_to_num(marks)
    weights = known.astype(float)
    for _ in range(steps):
        centre = ratio(np.einsum("cm,cmi->ci", weights, marks), weights.sum(axis=1, keepdims=True))
        weights = known / np.maximum(lengths(marks - centre[:, None]), 1e-6)
    return centre


def _disagreement(votes: Votes, limits: Array) -> tuple[Array, Array]:
    left, right = pairs_within(votes.group)
    order = np.argsort(votes.group[left], kind="stable")
    group, distances = votes.group[left[order]], lengths(votes.xy[left[order]] - votes.xy[right[order]])
    farthest, count = np.zeros(limits.shape), len(limits)
    if len(group):
        first = starts(group)
        farthest[group[first]] = np.fmax.reduceat(distances, first)
    if count:
        farthest = np.fmax(farthest, np.fmax.reduceat(votes.wander, votes.group_starts))
    totals = np.bincount(group, np.nansum(distances, axis=1), count)
    mean = ratio(totals.astype(float), np.bincount(group, (~np.isnan(distances)).sum(axis=1), count))
    return np.nan_to_num(farthest / limits), mean / votes.length


def _marks(votes: Votes, target: Index, point: Index) -> tuple[Array, Index]:
    """For each case, its raters' marks, padded with NaN, and the row that each came from."""
    sizes = votes.sizes()[target, None]
    slots = np.arange(sizes.max(initial=1))
    rows = votes.group_starts[target, None] + np.minimum(slots, sizes - 1)
    return np.where((slots < sizes)[..., None], votes.xy[rows, point[:, None]], np.nan), rows


def _strays(votes: Votes, limits: Array, placed: NDArray[np.int32], suspect: Flags) -> Flags:
    target, point = np.nonzero(suspect)
    marks, rows = _marks(votes, target, point)
    distance = lengths(marks - geometric_median(marks)[:, None])
    # Two raters who are too far apart are both in doubt: neither can outvote the other.
    limit = np.where(placed[target, point] == 2, 0, limits[target, point])
    case, slot = np.nonzero(distance > limit[:, None])
    strays = np.zeros(votes.visibility.shape, bool)
    strays[rows[case, slot], point[case]] = True
    return strays
