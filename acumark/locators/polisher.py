"""Moves points that are nearly right onto what the pixels show, by ridge regression from SIFT descriptors.

Each stage is tried on people that it did not learn from, and is then heeded only as far as it helped them.
So a nail's corner follows the pixels, while a point on smooth skin stays where the landmarks put it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from acumark.locators.alignment import Aligned
from acumark.locators.descriptors import Floats, Picture, Places, Pose
from acumark.locators.ridge import solve_ridge
from acumark.points import Array

CELLS = (18, 40, 90)
"""Across the window, for each stage."""
SAMPLES, VIEWS = 640, 40
SHRINKAGE = 2
FOLDS = 4
FARTHEST = 1.5
"""In cells: a descriptor says nothing about longer steps."""
COMPANY = 0.1
"""The distance, as a share of the window, within which points tend to be wrong in the same way."""
UNTRIED_GAINS = np.array([0.4, 0.2])
POOLED_PRIOR, POINT_PRIOR = 6, 30
"""How many misses it takes to outweigh the untried gains, and for one point to outweigh those of all."""


@dataclass(frozen=True)
class Stage:
    cells: float
    weights: Floats
    """Shaped (points, descriptor values, 2)."""
    looks: Floats
    """Each point's mean descriptor."""
    variety: Array
    """The usual squared distance of a descriptor from that mean."""
    gains: Array
    """For each point, how far to heed its own step and its neighbours' mean step."""

    def polish(self, picture: Picture, pose: Pose, places: Places) -> tuple[Places, Array]:
        """The places moved, and how strange the image looks at each, where 1 is usual."""
        values = _describe(picture, pose, self.cells, places[None]) - self.looks[:, None]
        steps = _steps(values, self.weights, self.cells)[:, 0]
        moved = places + (_with_neighbours(steps, places) * self.gains).sum(axis=-1)
        return moved, np.square(values).sum(axis=(1, 2)) / self.variety


def fit_stage(
    cells: float, examples: Sequence[Aligned], guesses: Places, people: NDArray[np.intp], rng: Generator
) -> tuple[Stage, Places]:
    """A stage, and the guesses as it moves them.

    `people` numbers each example's group from 0. Its guess was made without its fold, that number modulo FOLDS.
    """
    folds = people % FOLDS
    misses = np.array([one.shape for one in examples]) - guesses
    spread = usual_misses(misses)
    jitter = np.clip(spread, 0.15 / cells, 0.4 / cells)
    values, offsets, at_guesses = _samples(cells, examples, guesses, jitter, rng)
    sample_folds = np.repeat(folds, values.shape[1] // len(folds))
    weights, looks, variety, steps = [], [], [], []
    for x, y, tried in zip(values, offsets, at_guesses, strict=True):
        placed = np.isfinite(y)
        looks.append(x[placed].mean(axis=0))
        x = x[placed] - looks[-1]
        variety.append(np.square(x).sum(axis=1).mean() + 1e-3)
        whole, without = _regress(x, y[placed], sample_folds[placed], folds.max() + 1)
        weights.append(whole)
        steps.append(_steps((tried - looks[-1])[:, None], without[folds], cells)[:, 0])
    moves = np.array([_with_neighbours(*pair) for pair in zip(np.transpose(steps), guesses, strict=True)])
    gains = _gains(moves, misses, spread)
    # The examples' own scatter understates that of other people, the more so the fewer they are.
    widened = np.array(variety) * ((people.max() + 2) / people.max() if people.any() else 5)
    return Stage(cells, np.array(weights), np.array(looks), widened, gains), guesses + (moves * gains).sum(-1)


def usual_misses(misses: Places) -> Array:
    """Each point's mean miss, drawn towards that of all points where it has few."""
    sizes, counts = np.nan_to_num(np.abs(misses)), np.isfinite(misses).sum(axis=0)
    return (sizes.sum(axis=0) + 2 * sizes.sum() / counts.sum()) / (counts + 2) + 1e-4


def _samples(
    cells: float, examples: Sequence[Aligned], guesses: Places, jitter: Array, rng: Generator
) -> tuple[Floats, Places, Floats]:
    """Descriptors round the true places, the offsets that lead home from them, and descriptors at the guesses."""
    views = max(1, VIEWS // len(examples))
    count = max(4, SAMPLES // (views * len(examples)))
    values, offsets, at_guesses = [], [], []
    for one, guess in zip(examples, guesses, strict=True):
        for view in range(views):
            factor = np.exp(complex(*rng.normal(0, 0.08, 2))) if view else 1
            offset = rng.normal(0, 1, (count, 2 * len(guess))).view(np.complex128) * jitter
            starts = np.vstack([guess, one.completed(guess) / factor - offset])
            described = _describe(one.picture, one.pose.moved(0, factor), cells, starts)
            values.append(described[:, 1:])
            offsets.append(np.where(np.isfinite(one.shape), offset, np.nan).T)
            if not view:
                at_guesses.append(described[:, 0])
    return np.concatenate(values, axis=1), np.concatenate(offsets, axis=1), np.stack(at_guesses, axis=1)


def _regress(x: Floats, offsets: Places, folds: NDArray[np.intp], count: int) -> tuple[Floats, Floats]:
    """Weights from all samples, and for each fold from the samples of the others."""
    y = offsets.astype(np.complex64).view(np.float32).reshape(-1, 2)
    parts = [(x[folds == fold], y[folds == fold]) for fold in range(count)]
    grams, crosses = [a.T @ a for a, _ in parts], [a.T @ b for a, b in parts]

    def solve(left_out: int) -> Floats:
        kept = [fold for fold in range(count) if fold != left_out and len(parts[fold][0])]
        if not kept:
            return np.zeros_like(crosses[0])
        gram, cross = (np.add.reduce([sums[fold] for fold in kept]) / len(x) for sums in (grams, crosses))
        return solve_ridge(gram, cross, SHRINKAGE)

    return solve(-1), np.array([solve(fold) for fold in range(count)])


def _gains(moves: Places, misses: Places, spread: Array) -> Array:
    """Least squares from the moves to the misses, weighted so as to lower the mean miss, not its square."""
    counts = np.nan_to_num(1 / np.hypot(np.abs(misses), spread / 2))
    grams = np.einsum("np,npa,npb->pab", counts, moves.conj(), moves).real
    crosses = np.einsum("np,npa,np->pa", counts, moves.conj(), np.nan_to_num(misses)).real
    each = grams[:, 0, 0, None] / np.isfinite(misses).sum(axis=0)[:, None] + 1e-12
    prior = POOLED_PRIOR * each.mean()
    pooled = np.linalg.solve(
        grams.sum(axis=0) + prior * np.eye(2), crosses.sum(axis=0) + prior * UNTRIED_GAINS
    )
    priors = POINT_PRIOR * each
    gains = np.linalg.solve(grams + priors[..., None] * np.eye(2), (crosses + priors * pooled)[..., None])
    return np.clip(gains[..., 0], 0, 1.5)


def _with_neighbours(steps: Places, places: Places) -> Places:
    nearness = np.exp(-0.5 * (np.abs(places[:, None] - places) / COMPANY) ** 2)
    return np.column_stack([steps, nearness @ steps / nearness.sum(axis=1)])


def _steps(values: Floats, weights: Floats, cells: float) -> Places:
    steps = (values @ weights) @ np.array([1, 1j])
    return steps / np.maximum(1, np.abs(steps) * cells / FARTHEST)


def _describe(picture: Picture, pose: Pose, cells: float, shapes: Places) -> Floats:
    """Shaped (points, shapes, values). The view is centred on the points, so that it is no larger than they."""
    middle = complex(shapes.real.min() + shapes.real.max(), shapes.imag.min() + shapes.imag.max()) / 2
    return picture.describe(pose.moved(middle, 1), cells, shapes - middle).swapaxes(0, 1)
