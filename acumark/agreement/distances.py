"""Distances between two annotations of one target, and their summaries."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from acumark.agreement import figures as why
from acumark.agreement.figures import Figures, Undefined, figures
from acumark.points import Array
from acumark.ratings import Index, Ratings, group_means, group_numbers, lengths, ratio, starts

RESAMPLES = 1000
MIN_SUBJECTS = 5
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

    def mean_by(self, group: Index, selection: Selection = (EVERY, EVERY)) -> tuple[Array, Array]:
        """The mean and the number of the selected distances, for each value of a target's `group`."""
        totals, counts = self.sums_by(group, selection)
        return ratio(totals, counts), counts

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
        self.subjects, self.length, self.in_mm, self.seed = subjects, length, in_mm, seed

    def summarise(
        self, pairs: Pairs, selections: Mapping[Key, Selection], empty: Undefined
    ) -> dict[Key, Figures]:
        intervals = self._intervals(
            pairs.sums_by(self.subjects, selection) for selection in selections.values()
        )
        return {
            key: self._summary(pairs, selection, interval, empty)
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

    def _intervals(self, sums: Iterable[tuple[Array, Array]]) -> Iterable[list[float] | Undefined]:
        batch: list[tuple[Array, Array]] = []
        for entry in sums:
            batch.append(entry)
            if len(batch) == 64:
                yield from self._resample(batch)
                batch = []
        yield from self._resample(batch) if batch else ()

    def _resample(self, batch: list[tuple[Array, Array]]) -> Iterable[list[float] | Undefined]:
        from scipy.special import ndtr, stdtrit  # slow to load

        columns = np.array(batch, np.float32).reshape(2 * len(batch), -1).T
        drawn = np.vstack([draws.astype(np.float32) @ columns for draws in np.array_split(self._draws, 10)])
        for (_totals, counts), means in zip(batch, ratio(drawn[:, ::2], drawn[:, 1::2]).T, strict=True):
            if (subjects := np.count_nonzero(counts)) < MIN_SUBJECTS:
                yield why.FEW_SUBJECTS
            else:
                # Hesterberg's expansion: plain percentiles cover too little with few subjects.
                tail = ndtr(np.sqrt(subjects / (subjects - 1)) * stdtrit(subjects - 1, 0.025))
                yield np.quantile(means[~np.isnan(means)].astype(float), [tail, 1 - tail]).tolist()

    @cached_property
    def _draws(self) -> np.ndarray:
        """How often each subject is drawn in each resample."""
        count, random = int(self.subjects.max(initial=-1)) + 1, np.random.default_rng(self.seed)
        draws = np.zeros((RESAMPLES, count), np.uint8)
        for row in draws if count else ():
            row[:] = np.bincount(random.integers(count, size=count), minlength=count)
        return draws
