"""Many raters' marks on many targets: the input to agreement and consensus."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from acumark.points import Array, Origin, normalising_length

Index = NDArray[np.intp]
Flags = NDArray[np.bool_]

ENOUGH_UNASSISTED = 10
"""Pairs of raters."""


@dataclass(frozen=True)
class Ratings:
    """A row for each annotation, sorted by target, rater and round."""

    xy: Array
    """(annotations, points, 2 or 3); NaN where a point was not placed."""
    visibility: NDArray[np.int8]
    target: Index
    rater: Index
    round: Index
    origin: NDArray[np.uint8]
    """(annotations, points): each mark's Origin."""
    region_origin: NDArray[np.uint8]
    """(annotations, regions): the same for their outlines."""

    @classmethod
    def of(
        cls, points: Array, target: object, rater: object, round: object = 1, origin: object = Origin.PLACED
    ) -> Self:
        """From rows in any order. The last column of `points` is the visibility."""
        targets, raters, rounds = (
            np.broadcast_to(np.asarray(key, np.intp), len(points)) for key in (target, rater, round)
        )
        origins = np.broadcast_to(np.asarray(origin, np.uint8), points.shape[:2])
        visibility, no_regions = points[..., -1].astype(np.int8), origins[:, :0]
        unsorted = cls(points[..., :-1], visibility, targets, raters, rounds, origins, no_regions)
        return unsorted.take(np.lexsort([rounds, raters, targets]))

    def __len__(self) -> int:
        return len(self.target)

    def take(self, rows: Index | Flags | slice) -> Self:
        return replace(self, **{name: values[rows] for name, values in vars(self).items()})

    def without(self, marks: Flags) -> Self:
        return replace(self, xy=np.where(marks[..., None], np.nan, self.xy))

    def all_origins(self) -> NDArray[np.uint8]:
        """Of the points, then the regions."""
        return np.hstack([self.origin, self.region_origin]) if self.region_origin.size else self.origin

    def assisted(self) -> Flags:
        """For each annotation, whether it began from a proposal."""
        return self.all_origins().max(axis=1, initial=0) > Origin.PLACED

    def has_enough_unassisted(self) -> bool:
        left, right = self.inter_pairs()
        assisted = self.assisted()
        return not assisted.any() or int((~assisted[left] & ~assisted[right]).sum()) >= ENOUGH_UNASSISTED

    def swayed(self, of_regions: bool = False) -> Flags:
        """The marks to leave out of a measure of raters' scatter, since a proposal draws them together.

        That is all assisted work if enough other work remains, and otherwise the proposals left untouched.
        """
        origin = self.region_origin if of_regions else self.origin
        if self.has_enough_unassisted():
            return np.broadcast_to(self.assisted()[:, None], origin.shape)
        return origin == Origin.ACCEPTED

    def target_lengths(self, pair: tuple[int, int] | None = None) -> Array:
        """Each target's normalising length, as the mean of its raters': that of their mean shrinks with a swap."""
        first = starts(self.target)
        return normalising_length(self.xy, pair, lambda own: group_means(own, first))

    def rater_starts(self) -> Index:
        """The row of each rater's first round on each target."""
        return starts(self.target, self.rater)

    def inter_pairs(self) -> tuple[Index, Index]:
        """Rows of every two raters on one target, each in their first round."""
        first = self.rater_starts()
        left, right = pairs_within(self.target[first])
        return first[left], first[right]

    def intra_pairs(self) -> tuple[Index, Index]:
        """Rows of every two rounds of one rater on one target."""
        return pairs_within(group_numbers(self.rater_starts(), len(self)))


def starts(*keys: Index) -> Index:
    """Where each run of equal keys begins."""
    changed = np.arange(len(keys[0])) == 0
    for key in keys:
        changed[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(changed)


def group_numbers(group_starts: Index, count: int) -> Index:
    return np.repeat(np.arange(len(group_starts)), np.diff(group_starts, append=count))


def pairs_within(group: Index) -> tuple[Index, Index]:
    """Every two rows that have the same value in a sorted array."""
    left, right = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
    for gap in range(1, len(group)):
        rows = np.flatnonzero(group[gap:] == group[:-gap])
        if not len(rows):
            break
        left.append(rows)
        right.append(rows + gap)
    return np.concatenate(left), np.concatenate(right)


def lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def ratio(total: NDArray[np.number], count: NDArray[np.number]) -> Array:
    """total / count, and NaN where the count is zero."""
    return total / np.where(count > 0, count, np.nan)


def rows_by(keys: Index) -> dict[int, Index]:
    """The rows that have each key. Keys and rows ascend."""
    order = np.argsort(keys, kind="stable")
    firsts = starts(keys[order])
    return dict(zip(keys[order[firsts]].tolist(), np.split(order, firsts[1:]), strict=False))


def group_means(values: Array, group_starts: Index) -> Array:
    """The mean of each run of rows, passing over NaN."""
    if not len(values):
        return values
    known = ~np.isnan(values)
    totals = np.add.reduceat(np.where(known, values, 0), group_starts)
    return ratio(totals, np.add.reduceat(known, group_starts, dtype=np.int32))
