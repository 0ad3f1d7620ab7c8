"""Distances between two annotations of one target, and their summaries."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from acumark.agreement import figures as why
from acumark.agreement.figures import Figures, Undefined, figures
from acumark.points import Array
from acumark.ratings import Index, Ratings, group_means, group_numbers, lengths, starts
from acumark.resampling import Resampler

WITHIN_MM = (5, 10)
EVERY = slice(None)

Key = TypeVar("Key")
Selection = tuple[Any, Any]
"""An index of pairs, and one of points."""


def to_mean(ratings: Ratings) -> Array:
    """Each mark's distance from the mean of all placements of that point on its target."""
    first = starts(ratings.target)
    return lengths(ratings.xy - group_means(ratings.xy, first)[group_numbers(first, len(ratings))])


@dataclass(frozen=True)
class Pairs:
    """A row for each two annotations that are compared."""

    distances: Array
    """(pairs, points); NaN unless both placed the point."""
    target: Index
    raters: Index
    """(pairs, 2)"""

    @classmethod
    def of(cls, ratings: Ratings, left: Index, right: Index) -> "Pairs":
        raters = np.column_stack([ratings.rater[left], ratings.rater[right]])
        return cls(lengths(ratings.xy[left] - ratings.xy[right]), ratings.target[left], raters)

    def involving(self, *raters: int) -> Index:
        """The rows that hold every one of these raters."""
        holds = [(self.raters == rater).any(axis=1) for rater in raters]
        return np.flatnonzero(np.logical_and.reduce([np.ones(len(self.target), bool), *holds]))

    def sums_by(self, group: Index, selection: Selection) -> tuple[Array, Array]:
        rows, columns = selection
        values, keys = self.distances[rows][:, columns], group[self.target[rows]]
        size = int(group.max(initial=-1)) + 1
        totals = np.bincount(keys, np.nansum(values, axis=1), size)
        return totals.astype(float), np.bincount(keys, (~np.isnan(values)).sum(axis=1), size).astype(float)


class Summariser:
    """Summarises selections of distances, with 95% intervals from resampling whole subjects."""

    def __init__(self, subjects: Index, length: Array, in_mm: bool, seed: int = 0) -> None:
        """`subjects` and the normalising `length` have an entry for each target."""
        self.subjects, self.length, self.in_mm = subjects, length, in_mm
        self.resampler = Resampler(subjects, seed)

    def summarise(
        self, pairs: Pairs, selections: Mapping[Key, Selection], empty: Undefined
    ) -> dict[Key, Figures]:
        intervals = self.resampler.intervals(
            pairs.sums_by(self.subjects, selection) for selection in selections.values()
        )
        return {
            key: self._summary(pairs, selection, interval or why.FEW_SUBJECTS, empty)
            for (key, selection), interval in zip(selections.items(), intervals, strict=True)
        }

    def _summary(self, pairs: Pairs, selection: Selection, interval: object, empty: Undefined) -> Figures:
        rows, columns = selection
        values = pairs.distances[rows][:, columns]
        known, shares = values[~np.isnan(values)], values / self.length[pairs.target[rows], None]
        within = [f"within_{limit}_mm" for limit in WITHIN_MM]
        if not len(known):
            return figures(
                count=0, **dict.fromkeys(["mean", "interval", "median", "sd", "share", *within], empty)
            )
        shares = shares[~np.isnan(shares)]
        return figures(
            count=len(known),
            subjects=len(np.unique(self.subjects[pairs.target[rows][~np.isnan(values).all(axis=1)]])),
            mean=float(known.mean()),
            interval=interval,
            median=float(np.median(known)),
            sd=float(known.std(ddof=1)) if len(known) > 1 else why.ONE_VALUE,
            share=float(shares.mean()) if len(shares) else why.NO_LENGTH,
            **{
                name: float((known <= limit).mean()) if self.in_mm else why.NO_SCALE
                for name, limit in zip(within, WITHIN_MM, strict=True)
            },
        )
