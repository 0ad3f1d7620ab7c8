"""Chooses the examples to learn from, and measures a locator on groups that it has not seen."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from acumark.locators.base import Example, Locator, Progress
from acumark.points import normalising_length, placed
from acumark.schemes.model import Scheme

MOST_EXAMPLES = 160
"""Bounds the time and memory of training, whatever the size of the project."""
HELD_OUT_SHARE = 0.2
MOST_HELD_OUT = 32


@dataclass(frozen=True)
class Score:
    error: float | None
    """Mean over the proposed points, as a share of the normalising length."""
    declined: int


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


def split(examples: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Examples to learn from and to measure on, with no group in both. One group leaves none to measure."""
    groups = sorted({example.group for example in examples})
    if len(groups) < 2:
        return list(examples), []
    held = set(random.Random(seed).sample(groups, max(1, round(HELD_OUT_SHARE * len(groups)))))
    held_out = [example for example in examples if example.group in held]
    kept = [example for example in examples if example.group not in held]
    return kept, [held_out[index] for index in sample(held_out, seed, MOST_HELD_OUT)]


def score(
    locator: Locator, examples: Sequence[Example], scheme: Scheme, progress: Progress | None = None
) -> Score:
    errors: list[float] = []
    declined = 0
    for done, example in enumerate(examples, 1):
        proposal = locator.predict(example.load())
        if proposal is None:
            declined += 1
        else:
            truth = example.points[:, :2]
            distances = np.linalg.norm(proposal.points[:, :2] - truth, axis=1)
            shares = distances / normalising_length(truth, scheme.normalising_pair)
            errors.extend(shares[np.isfinite(shares)])
        if progress:
            progress(done, len(examples))
    return Score(float(np.mean(errors)) if errors else None, declined)
