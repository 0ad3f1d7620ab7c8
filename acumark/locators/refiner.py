"""Moves roughly placed points home, by ridge regression from SIFT descriptors to the remaining offsets.

Coarse stages read a spread of anchor points and move the whole shape, which keeps it plausible. Fine ones
move each point by its own descriptor. Each learns from the examples' points, put wrong on purpose.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from acumark.locators.alignment import Aligned, fit_pose
from acumark.locators.descriptors import Floats, Picture, Places, Pose
from acumark.locators.ridge import fit_ridge


class Stage(NamedTuple):
    cells: int
    """Across the window: more see finer detail, and less far."""
    error: float
    """How wrong the points may be at the start, as a share of the window."""
    whole: bool


STAGES = (
    Stage(10, 0.05, whole=True),
    Stage(16, 0.028, whole=True),
    Stage(24, 0.016, whole=True),
    Stage(28, 0.014, whole=False),
    Stage(56, 0.006, whole=False),
)
FINE_STAGES = tuple(stage for stage in STAGES if not stage.whole)
MOST_ANCHORS = 12
VIEWS_PER_BATCH, SHAPES_PER_VIEW = 40, 12
MOST_BATCHES = 6
SHRINKAGE = 2


@dataclass(frozen=True)
class Refiner:
    mean: Places
    weights: Sequence[Floats]
    """For each stage, shaped (regressions, descriptor values + 1, offsets)."""

    def refine(self, picture: Picture, pose: Pose) -> tuple[Pose, Places]:
        """From a rough pose to a better one, and the points within its window."""
        shape, chosen = self.mean, anchors(self.mean)
        for stage, weights in zip(STAGES, self.weights, strict=True):
            offsets = _inputs(stage, picture, pose, shape[None], chosen) @ weights
            places = pose.to_image(shape + offsets.ravel().view(np.complex64))
            pose = fit_pose(self.mean, places, pose)
            shape = pose.to_window(places)
        return pose, shape


def polish(picture: Picture, pose: Pose, shape: Places, weights: Sequence[Floats]) -> Places:
    """Run the fine stages alone, for points in a window that something else has placed nearly right."""
    for stage, matrices in zip(FINE_STAGES, weights, strict=True):
        offsets = _inputs(stage, picture, pose, shape[None], []) @ matrices
        shape = shape + offsets.ravel().view(np.complex64)
    return shape


def fit_stage(stage: Stage, mean: Places, examples: Sequence[Aligned], rng: Generator) -> Floats:
    return fit_ridge(_batches(stage, mean, examples, rng), SHRINKAGE)


def anchors(mean: Places) -> list[int]:
    """Points spread over the shape: each is the farthest from those before it."""
    chosen = [int(np.abs(mean).argmin())]
    while len(chosen) < min(MOST_ANCHORS, len(mean)):
        chosen.append(int(np.abs(mean[:, None] - mean[chosen]).min(axis=1).argmax()))
    return chosen


def _inputs(stage: Stage, picture: Picture, pose: Pose, shapes: Places, chosen: list[int]) -> Floats:
    """Descriptors and a constant 1, shaped (regressions, shapes, values)."""
    if stage.whole:
        values = picture.describe(pose, stage.cells, shapes[:, chosen]).reshape(1, len(shapes), -1)
    else:
        values = picture.describe(pose, stage.cells, shapes).swapaxes(0, 1)
    return np.concatenate([values, np.ones((*values.shape[:2], 1), np.float32)], axis=-1)


def _batches(
    stage: Stage, mean: Places, examples: Sequence[Aligned], rng: Generator
) -> Iterator[tuple[Floats, Floats]]:
    """Inputs, and the offsets that lead home from there, over slightly turned and scaled views."""
    shapes, chosen = np.array([one.completed(mean) for one in examples]), anchors(mean)
    queue = cycle(zip(examples, shapes, strict=True))
    for _ in range(min(MOST_BATCHES, 2 + len(examples) // 6)):
        inputs, offsets = [], []
        for one, shape in islice(queue, VIEWS_PER_BATCH):
            pose = one.pose.moved(0, np.exp(complex(*rng.normal(0, 0.06 + stage.error, 2))))
            truth = pose.to_window(one.pose.to_image(shape))
            starts = _wrong_shapes(stage, truth, shapes, rng)
            values = _inputs(stage, one.picture, pose, starts, chosen)
            if not stage.whole:
                values[np.isnan(one.shape)] = 0
            inputs.append(values)
            offsets.append((truth - starts).astype(np.complex64))
        x, y = np.concatenate(inputs, axis=1), np.concatenate(offsets).view(np.float32)
        yield x, y.reshape(len(y), len(x), -1).swapaxes(0, 1)


def _wrong_shapes(stage: Stage, truth: Places, shapes: Places, rng: Generator) -> Places:
    """The true shape, drawn towards other examples, then shifted, turned, bent and shaken."""

    def noise(count: int) -> Places:
        return rng.normal(0, stage.error, (SHAPES_PER_VIEW, 2 * count)).view(np.complex128)

    others = shapes[rng.integers(len(shapes), size=SHAPES_PER_VIEW)]
    pull = rng.uniform(0, 1.2, (SHAPES_PER_VIEW, 1)) * stage.error / STAGES[0].error
    knots = rng.uniform(-0.5, 0.5, (8, 2)).view(np.complex128)
    bend = noise(len(knots)) @ np.exp(-((np.abs(truth - knots) / 0.25) ** 2))
    shake = noise(len(truth)) * (0.15 if stage.whole else 0.6)
    return truth + pull * (others - truth) + 0.7 * noise(1) + 1.2 * noise(1) * truth + 0.5 * bend + shake
