"""Finds a body part at any place, size and rotation, by sliding templates of dense SIFT over the image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from acumark.locators.alignment import Aligned
from acumark.locators.descriptors import CHANNELS, Floats, Picture, Pose
from acumark.points import Array

CELLS = 11
"""Across a template."""
TURNS = np.exp(2j * np.pi * np.arange(24) / 24)
SIZE_STEP = 1.15
SIZE_REACH = 1.6
"""How much smaller or larger than in any example the part may be."""
MOST_EXAMPLES = 48
BACKGROUND_WINDOWS = 4000
SHRINKAGE = 1.0


@dataclass(frozen=True)
class Finder:
    templates: Floats
    """Shaped (sides, turns, values)."""
    offsets: Floats
    sizes: Array
    """The sides of window to try, as shares of the image's diagonal."""

    @classmethod
    def fit(cls, examples: Sequence[Aligned], mirror: bool, rng: Generator) -> Self:
        """Linear discriminants between the part, at each rotation, and any other window of the images."""
        seen = [abs(one.pose.side) / abs(one.picture.size) for one in examples]
        low, high = np.clip(np.log(np.quantile(seen, [0.05, 0.95]) * [1 / SIZE_REACH, SIZE_REACH]), -2.3, 1)
        sizes = np.exp(np.arange(low, high + 0.01, np.log(SIZE_STEP)))
        chosen = [examples[index] for index in rng.permutation(len(examples))[:MOST_EXAMPLES]]
        background = _background(chosen, rng)
        usual = background.mean(axis=0)
        background -= usual
        covariance = background.T @ background / len(background)
        covariance += np.eye(len(usual), dtype=np.float32) * (SHRINKAGE * covariance.diagonal().mean() + 1e-6)
        parts = (
            np.array([_mean_view(chosen, turn, mirrored) for mirrored in range(1 + mirror) for turn in TURNS])
            - usual
        )
        templates = np.linalg.solve(covariance, parts.T).T
        templates /= (templates * parts).sum(axis=1, keepdims=True) + 1e-6
        templates = templates.reshape(-1, len(TURNS), len(usual))
        return cls(templates, templates @ usual, sizes)

    def find(self, picture: Picture, count: int) -> list[tuple[float, Pose]]:
        """The best distinct poses for each side."""
        found: list[list[tuple[float, Pose]]] = [[] for _ in self.templates]
        for size in self.sizes * abs(picture.size):
            cell = size / CELLS
            columns, rows = (
                int(length / cell * 0.8) + 1 for length in (picture.size.real, picture.size.imag)
            )
            windows = _windows(picture, Pose(picture.size / 2, size), columns, rows)
            scores = self.templates.reshape(self.offsets.size, -1) @ windows.T - self.offsets.reshape(-1, 1)
            for index, best in enumerate(scores.argmax(axis=1)):
                mirrored, turn = divmod(index, len(TURNS))
                shift = complex(best % columns - (columns - 1) / 2, best // columns - (rows - 1) / 2)
                pose = Pose(picture.size / 2 + shift * cell, size * TURNS[turn], bool(mirrored))
                found[mirrored].append((float(scores[index, best]), pose))
        return [one for side in found for one in _distinct(side, count)]


def _distinct(found: list[tuple[float, Pose]], count: int) -> list[tuple[float, Pose]]:
    kept: list[tuple[float, Pose]] = []
    for score, pose in sorted(found, key=lambda one: -one[0]):
        if all(
            abs(other.to_window(pose.centre)) + abs(pose.side / other.side - 1) / 2 > 0.17
            for _, other in kept
        ):
            kept.append((score, pose))
        if len(kept) == count:
            break
    return kept


def _windows(picture: Picture, pose: Pose, columns: int, rows: int) -> Floats:
    """Every window of a block of columns by rows of them round a pose, a cell apart."""
    grid = picture.grid(pose, CELLS, columns + CELLS + 1, rows + CELLS + 1)[1:-1, 1:-1]
    return sliding_window_view(grid, (CELLS, CELLS, CHANNELS)).reshape(columns * rows, -1)


def _mean_view(examples: Sequence[Aligned], turn: complex, mirrored: int) -> Floats:
    """How the part looks in an upright window when it is turned, and perhaps mirrored."""
    views = []
    for one in examples:
        pose = one.pose.moved(0, turn if mirrored else 1 / turn)
        views.append(_windows(one.picture, Pose(pose.centre, pose.side, pose.mirrored != mirrored), 1, 1)[0])
    return np.mean(views, axis=0)


def _background(examples: Sequence[Aligned], rng: Generator) -> Floats:
    blocks = []
    for number in range(BACKGROUND_WINDOWS // 36):
        one = examples[number % len(examples)]
        pose = one.pose.moved(
            complex(*rng.normal(0, 0.2, 2)), np.exp(complex(rng.normal(0, 0.3), rng.uniform(0, 7)))
        )
        blocks.append(_windows(one.picture, Pose(pose.centre, pose.side, bool(rng.integers(2))), 6, 6))
    return np.concatenate(blocks)
