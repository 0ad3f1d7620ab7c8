"""Moves roughly placed points home, by ridge regression from SIFT descriptors to the remaining offsets.

Coarse stages read a spread of anchor points and move the whole shape, which keeps it plausible. Fine ones
move each point by its own descriptor. Each learns from the examples' points, put wrong on purpose.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from acumark.locators.alignment import Aligned, fit_pose
from acumark.locators.descriptors import Floats, Picture, Places, Pose


class Stage(NamedTuple):
    cells: int
    """Across the window: more see finer detail, and less far."""
    error: float
    """How wrong the points may be at the start, as a share of the window."""
    whole: bool


STAGES = (Stage(10, 0.045, True), Stage(16, 0.028, True), Stage(24, 0.016, True), Stage(36, 0.009, False))
MOST_ANCHORS = 12
VIEWS, SHAPES_PER_VIEW = 240, 12
RIDGE = 0.3


@dataclass(frozen=True)
class Refiner:
    mean: Places
    weights: Sequence[Floats]
    """For each stage, shaped (regressions, descriptor values + 1, offsets)."""

    def step(self, number: int, picture: Picture, pose: Pose, places: Places) -> tuple[Pose, Places]:
        pose = fit_pose(self.mean, places, pose)
        shape = pose.to_window(places)
        offsets = (
            _inputs(STAGES[number], picture, pose, shape[None], anchors(self.mean)) @ self.weights[number]
        )
        return pose, pose.to_image(shape + offsets.ravel().view(np.complex64))


def fit_stage(stage: Stage, mean: Places, examples: Sequence[Aligned], rng: Generator) -> Floats:
    chosen = anchors(mean)
    inputs, offsets = [], []
    for picture, pose, starts, truth in _trials(stage, mean, examples, rng):
        inputs.append(_inputs(stage, picture, pose, starts, chosen))
        offsets.append((truth - starts).astype(np.complex64))
    x, y = np.concatenate(inputs, axis=1), np.concatenate(offsets).view(np.float32)
    y = y[None] if stage.whole else y.reshape(len(y), -1, 2).swapaxes(0, 1)
    return np.array([_ridge(*pair) for pair in zip(x, y, strict=True)])


def anchors(mean: Places) -> NDArray[np.intp]:
    """Points spread over the shape: each is the farthest from those before it."""
    chosen = [int(np.abs(mean).argmin())]
    while len(chosen) < min(MOST_ANCHORS, len(mean)):
        chosen.append(int(np.abs(mean[:, None] - mean[chosen]).min(axis=1).argmax()))
    return np.array(chosen)


def _inputs(stage: Stage, picture: Picture, pose: Pose, shapes: Places, chosen: NDArray[np.intp]) -> Floats:
    if stage.whole:
        values = picture.describe(pose, stage.cells, shapes[:, chosen]).reshape(1, len(shapes), -1)
    else:
        values = picture.describe(pose, stage.cells, shapes).swapaxes(0, 1)
    return np.pad(values, ((0, 0), (0, 0), (0, 1)), constant_values=1)


def _trials(
    stage: Stage, mean: Places, examples: Sequence[Aligned], rng: Generator
) -> Iterator[tuple[Picture, Pose, Places, Places]]:
    def noise(*shape: int) -> Places:
        return rng.normal(0, stage.error, (*shape, 2)).view(np.complex128)[..., 0]

    shapes = np.array([np.where(np.isfinite(one.shape), one.shape, mean) for one in examples])
    for number in range(VIEWS):
        one, shape = examples[number % len(examples)], shapes[number % len(examples)]
        pose = one.pose.moved(0, np.exp(complex(*rng.normal(0, 0.06 + stage.error, 2))))
        truth = pose.to_window(one.pose.to_image(shape))
        count = SHAPES_PER_VIEW
        others = shapes[rng.integers(len(shapes), size=count)]
        towards = (others - truth) * min(1, stage.error / 0.045) * rng.uniform(0, 1.2, (count, 1))
        knots = rng.uniform(-0.5, 0.5, (8, 2)).view(np.complex128)
        bends = noise(count, 8) @ np.exp(-((np.abs(truth - knots) / 0.25) ** 2))
        starts = truth + towards + 0.7 * noise(count, 1) + 1.2 * noise(count, 1) * truth + 0.5 * bends
        yield one.picture, pose, starts + noise(count, len(mean)) * (0.15 if stage.whole else 0.6), truth


def _ridge(x: Floats, y: Floats) -> Floats:
    usual = x.mean(axis=0)
    centred = x - usual
    gram = centred.T @ centred
    gram[np.diag_indices_from(gram)] += RIDGE * gram.diagonal().mean() + 1e-3
    weights = np.linalg.solve(gram, centred.T @ y)
    weights[-1] = y.mean(axis=0) - usual @ weights
    return weights
