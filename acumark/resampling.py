"""95% intervals of means, from resampling whole subjects. Agreement and evaluation share them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from acumark.points import Array
from acumark.ratings import Index, ratio

RESAMPLES = 1000
MIN_SUBJECTS = 5
AT_ONCE = 64

Sums = tuple[Array, Array]
"""For each subject, the total of some values and their number."""


class Resampler:
    def __init__(self, subjects: Index, seed: int = 0) -> None:
        """`subjects` has a number from 0 for each row of the values."""
        self.subjects, self.seed, self.count = subjects, seed, int(subjects.max(initial=-1)) + 1

    def sums(self, values: Array, rows: Index | slice = slice(None), by_row: bool = False) -> Sums:
        """`values` are those of `rows`, with NaN for what does not count. With `by_row`, rows weigh alike."""
        totals, counts = np.nansum(values, axis=1), (~np.isnan(values)).sum(axis=1)
        if by_row:
            totals, counts = np.nan_to_num(ratio(totals, counts)), counts > 0
        keys, size = self.subjects[rows], self.count
        return np.bincount(keys, totals, size).astype(float), np.bincount(keys, counts, size).astype(float)

    def intervals(self, sums: Iterable[Sums]) -> Iterator[list[float] | None]:
        """None where too few subjects have a value."""
        waiting = iter(sums)
        while batch := list(islice(waiting, AT_ONCE)):
            yield from self._resample(batch)

    def _resample(self, batch: list[Sums]) -> Iterator[list[float] | None]:
        from scipy.special import ndtr, stdtrit  # slow to load

        columns = np.array(batch, np.float32).reshape(2 * len(batch), -1).T
        drawn = np.vstack([draws.astype(np.float32) @ columns for draws in np.array_split(self._draws, 10)])
        for (_totals, counts), means in zip(batch, ratio(drawn[:, ::2], drawn[:, 1::2]).T, strict=True):
            if (subjects := np.count_nonzero(counts)) < MIN_SUBJECTS:
                yield None
            else:
                # Hesterberg's expansion: plain percentiles cover too little with few subjects.
                tail = ndtr(np.sqrt(subjects / (subjects - 1)) * stdtrit(subjects - 1, 0.025))
                yield np.quantile(means[~np.isnan(means)].astype(float), [tail, 1 - tail]).tolist()

    @cached_property
    def _draws(self) -> np.ndarray:
        """How often each subject is drawn in each resample."""
        count, random = self.count, np.random.default_rng(self.seed)
        draws = np.zeros((RESAMPLES, count), np.uint8)
        for row in draws if count else ():
            row[:] = np.bincount(random.integers(count, size=count), minlength=count)
        return draws
