"""Ground truth as the mean of the raters, guarded against blunders such as two swapped names."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto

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

    def sizes(self) -> Index:
        """How many raters each target has."""
        return np.diff(self.group_starts, append=len(self.group))

    def count(self, flags: Flags) -> NDArray[np.int32]:
        """How many raters of each target have the flag, for each point."""
        if not len(flags):
            return flags.astype(np.int32)
        return np.add.reduceat(flags, self.group_starts, dtype=np.int32)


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


def merge(votes: Votes, limits: Array, method: str = Method.GUARDED) -> Merged:
    """Marks beyond `limits` pixels from the raters' median are disputed, whatever the method."""
    is_placed = votes.visibility > ABSENT
    placed, absent = votes.count(is_placed), votes.count(votes.visibility == ABSENT)
    present = (placed > 0) & (placed >= absent)
    severity, spread = _disagreement(votes, limits)
    # The median lies among the marks, so none can stray unless two are further apart than the limit.
    strays = _strays(votes, limits, placed, suspect=present & (severity > 1))
    stray_count = votes.count(strays)
    outvoted = 2 * stray_count < placed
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


def _unit(votes: Votes) -> Array:
    # A single point has no length to scale by, so its limits are plain pixels.
    return np.ones_like(votes.length) if votes.xy.shape[1] == 1 else votes.length


def _disagreement(votes: Votes, limits: Array) -> tuple[Array, Array]:
    left, right = pairs_within(votes.group)
    order = np.argsort(votes.group[left], kind="stable")
    group, distances = votes.group[left[order]], lengths(votes.xy[left[order]] - votes.xy[right[order]])
    farthest, count = np.zeros(limits.shape), len(limits)
    if len(group):
        first = starts(group)
        farthest[group[first]] = np.fmax.reduceat(distances, first)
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
