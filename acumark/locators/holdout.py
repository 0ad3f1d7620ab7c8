"""Chooses the examples to learn from, and measures a locator on groups that it has not seen."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from acumark.locators.base import Example, Locator, Progress, Proposal
from acumark.points import Array, Origin, normalising_length, placed
from acumark.schemes.model import Scheme

MOST_EXAMPLES = 160
"""Bounds the time and memory of training, whatever the size of the project."""
MOST_FOR_NETWORKS = 2000
HELD_OUT_ONCE = 100
HELD_OUT_SHARE = 0.2
MOST_HELD_OUT = 32
FOLDS = 3
MANY_EXAMPLES = 60
"""From here, a larger share is kept to learn from, and one or two folds hold out enough."""
ENOUGH_HELD_OUT = 24
DECLINED_COST, GREATEST_COST = 0.15, 0.3
"""What a point left out and a point far astray count for, as shares of the diagonal of the points' box."""
LET_PASS = 0.02
"""A rater who accepts a point says only that it is about this near, so no locator gains by being nearer."""
ENOUGH_INDEPENDENT = 8
"""With so many examples that began from no proposal, locators are measured on those alone."""

Split = tuple[list[Example], list[Example]]
"""Examples to learn from and to measure on, with no group in both."""


@dataclass(frozen=True)
class Miss:
    """How far one proposal is from an example's points. NaN where either lacks one, or it was accepted."""

    shares: Array
    """Of the normalising length."""
    pixels: Array
    """Of the original image."""
    cost: float
    """What locators are compared by. Unlike the error, it counts points that were left out."""
    declined: bool


@dataclass(frozen=True)
class Score:
    misses: tuple[Miss, ...] = ()

    def __add__(self, other: "Score") -> "Score":
        return Score(self.misses + other.misses)

    @property
    def error(self) -> float | None:
        """Mean over the proposed points, as a share of the normalising length."""
        shares = np.ma.masked_invalid([miss.shares for miss in self.misses])
        return float(shares.mean()) if shares.count() else None

    @property
    def declined(self) -> int:
        return sum(miss.declined for miss in self.misses)

    @property
    def costs(self) -> Array:
        return np.array([miss.cost for miss in self.misses])

    def by_point(self, count: int) -> tuple[Array, Array]:
        """Each point's mean error as a share and in pixels."""
        rows = [np.array([miss.shares, miss.pixels]) for miss in self.misses] or [np.full((2, count), np.nan)]
        shares, pixels = np.ma.masked_invalid(rows).mean(axis=0).filled(np.nan)
        return shares, pixels


def sample(examples: Sequence[Example], seed: int, most: int = MOST_EXAMPLES) -> list[int]:
    """Indices of examples with placed points, taken from each group in turn so as to meet many people."""
    order = list(range(len(examples)))
    random.Random(seed).shuffle(order)
    taken: dict[str, int] = defaultdict(int)
    turns = {}
    for index in order:
        example = examples[index]
        if placed(example.points).any():
            turns[index] = taken[example.group]
            taken[example.group] += 1
    return sorted(sorted(turns, key=turns.__getitem__)[:most])


def folds(
    examples: Sequence[Example],
    seed: int,
    count: int | None = None,
    never_held: Collection[str] = (),
    most: int = MOST_HELD_OUT,
) -> list[Split]:
    """Cross-validation by group, cut short once enough images are held out. One group gives no folds."""
    count = count or (FOLDS if len(examples) < MANY_EXAMPLES else round(1 / HELD_OUT_SHARE))
    eligible = [example for example in examples if example.group not in never_held]
    independent = [example for example in eligible if example.is_independent]
    eligible = independent if len(independent) >= ENOUGH_INDEPENDENT else eligible
    groups = sorted({example.group for example in eligible})
    random.Random(seed).shuffle(groups)
    splits: list[Split] = []
    for number in range(min(count, len(groups))):
        held = set(groups[number::count])
        kept = [example for example in examples if example.group not in held]
        held_out = [example for example in eligible if example.group in held]
        if kept and sum(len(earlier) for _, earlier in splits) < ENOUGH_HELD_OUT:
            splits.append((kept, [held_out[index] for index in sample(held_out, seed, most)]))
    return splits


def split(examples: Sequence[Example], seed: int) -> Split:
    """Hold out a fifth of the groups. One group leaves none to measure on."""
    return next(iter(folds(examples, seed, round(1 / HELD_OUT_SHARE))), (list(examples), []))


def once(examples: Sequence[Example], seed: int) -> Split:
    """For a locator that is too slow to fit twice: a fifth of the groups, or fewer where that is plenty."""
    count = max(round(1 / HELD_OUT_SHARE), len(examples) // HELD_OUT_ONCE)
    return next(iter(folds(examples, seed, count, most=2 * HELD_OUT_ONCE)), (list(examples), []))


def score(
    locator: Locator, examples: Sequence[Example], scheme: Scheme, progress: Progress | None = None
) -> Score:
    misses = []
    for done, example in enumerate(examples, 1):
        misses.append(miss(locator.predict_example(example), example, scheme))
        if progress:
            progress(done, len(examples))
    return Score(tuple(misses))


def miss(proposal: Proposal | None, example: Example, scheme: Scheme) -> Miss:
    truth = example.points[:, :2]
    distances = np.linalg.norm((proposal.points[:, :2] if proposal else np.nan) - truth, axis=1)
    extent = float(normalising_length(truth))
    if np.isnan(extent):
        # A single point has no box, and locators must be compared all the same.
        extent = float(np.hypot(*example.load().shape[:2])) / 2
    costs = np.nan_to_num(np.minimum(distances / extent, GREATEST_COST), nan=DECLINED_COST)
    accepted = example.origins == Origin.ACCEPTED
    costs = np.where(accepted, np.maximum(costs, LET_PASS), costs)
    distances = np.where(accepted, np.nan, distances)
    return Miss(
        shares=distances / normalising_length(truth, scheme.normalising_pair),
        pixels=distances * example.scale,
        cost=float(costs[placed(example.points)].mean()),
        declined=proposal is None,
    )
