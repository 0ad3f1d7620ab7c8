"""Finds a body part at any place, size and rotation, by sliding templates of dense SIFT over the image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from acumark.locators.alignment import Aligned, one_sided
from acumark.locators.descriptors import CHANNELS, Floats, Picture, Pose
from acumark.locators.ridge import solve_ridge
from acumark.points import Array

CELLS = 11
"""Across a template."""
TURNS = np.exp(2j * np.pi * np.arange(24) / 24)
SIZE_STEP = 1.15
SIZE_REACH = 2
"""How many times smaller or larger than in the examples the part may be."""
SIZE_LIMITS = (0.1, 2.5)
"""As shares of the image's diagonal. The lower one bounds the time of a search."""
MOST_EXAMPLES = 48
BACKGROUND_BLOCKS, BLOCK = 100, 6
SHRINKAGE = 2
APART = 0.17
"""How far two poses must differ, as a share of the window, to be worth trying both."""


class Match(NamedTuple):
    score: float
    """Near 1 for a typical example, and near 0 for a window taken at random."""
    pose: Pose


@dataclass(frozen=True)
class Finder:
    templates: Floats
    """Shaped (sides, turns, values)."""
    offsets: Floats
    sizes: Array
    """The sides of window to try, as shares of the image's diagonal."""

    @classmethod
    def fit(cls, examples: Sequence[Aligned], mirror: bool, rng: Generator) -> Self:
        chosen = [examples[index] for index in rng.permutation(len(examples))[:MOST_EXAMPLES]]
        parts = np.array([[_mean_view(chosen, turn, side) for turn in TURNS] for side in range(1 + mirror)])
        templates, offsets = _discriminants(parts, _background(chosen, rng))
        finder = cls(templates, offsets, _sizes(examples))
        # A face in a mirror is still a face. If its labels never came mirrored, a mirrored match would
        # only swap left and right at random.
        if mirror and one_sided(examples) and finder._symmetric(chosen):
            return cls(templates[:1], offsets[:1], finder.sizes)
        return finder

    def find(self, picture: Picture, count: int) -> list[Match]:
        """The best few distinct matches for each side, the unmirrored first."""
        found: list[list[Match]] = [[] for _ in self.templates]
        for size in self.sizes * abs(picture.size):
            cell = size / CELLS
            columns, rows = int(picture.size.real / cell) + 1, int(picture.size.imag / cell) + 1
            windows = _windows(picture, Pose(picture.size / 2, size), columns, rows)
            scores = self.templates.reshape(self.offsets.size, -1) @ windows.T - self.offsets.reshape(-1, 1)
            for index, best in enumerate(scores.argmax(axis=1)):
                side, turn = divmod(index, len(TURNS))
                shift = complex(best % columns - (columns - 1) / 2, best // columns - (rows - 1) / 2)
                pose = Pose(picture.size / 2 + shift * cell, size * TURNS[turn], mirrored=bool(side))
                found[side].append(Match(float(scores[index, best]), pose))
        return [match for matches in found for match in _distinct(matches, count)]

    def _symmetric(self, examples: Sequence[Aligned]) -> bool:
        """Whether the examples match about as well mirrored. With few, their own quirks widen the gap."""
        matches = [self.find(one.picture, 1) for one in examples[:6]]
        gap = np.mean([abs(direct.score - mirrored.score) for direct, mirrored in matches])
        return bool(gap < 0.14 + 0.17 / len(examples) ** 0.5)


def _sizes(examples: Sequence[Aligned]) -> Array:
    small, large = np.quantile([abs(one.pose.side / one.picture.size) for one in examples], [0.1, 0.9])
    low, high = np.log(np.clip([small / SIZE_REACH, large * SIZE_REACH], *SIZE_LIMITS))
    return np.exp(np.arange(low, high + 0.01, np.log(SIZE_STEP)))


def _discriminants(parts: Floats, background: Floats) -> tuple[Floats, Floats]:
    """Fisher's linear discriminant between each view of the part and windows taken at random."""
    usual = background.mean(axis=0)
    centred = background - usual
    differences = (parts - usual).reshape(-1, len(usual))
    templates = solve_ridge(centred.T @ centred / len(centred), differences.T, SHRINKAGE).T
    templates /= (templates * differences).sum(axis=1, keepdims=True) + 1e-6
    templates = templates.reshape(parts.shape)
    return templates, templates @ usual


def _distinct(matches: list[Match], count: int) -> list[Match]:
    kept: list[Match] = []
    for match in sorted(matches, key=lambda one: -one.score):
        if all(distance(match.pose, other.pose) > APART for other in kept):
            kept.append(match)
        if len(kept) == count:
            break
    return kept


def distance(a: Pose, b: Pose) -> float:
    return abs(b.to_window(a.centre)) + abs(a.side / b.side - 1) / 2


def _windows(picture: Picture, pose: Pose, columns: int, rows: int) -> Floats:
    """Every window of a block of columns by rows of them round a pose, a cell apart."""
    grid = picture.grid(pose, CELLS, columns + CELLS + 1, rows + CELLS + 1)[1:-1, 1:-1]
    return sliding_window_view(grid, (CELLS, CELLS, CHANNELS)).reshape(columns * rows, -1)


def _mean_view(examples: Sequence[Aligned], turn: complex, side: int) -> Floats:
    """How the part looks in an upright window when it is turned and, for side 1, mirrored."""
    views = []
    for one in examples:
        pose = one.pose.moved(0, turn if side else 1 / turn)
        views.append(_windows(one.picture, replace(pose, mirrored=pose.mirrored != side), 1, 1)[0])
    return np.mean(views, axis=0)


def _background(examples: Sequence[Aligned], rng: Generator) -> Floats:
    blocks = []
    for one in islice(cycle(examples), BACKGROUND_BLOCKS):
        shift, factor = (
            complex(*rng.normal(0, 0.2, 2)),
            np.exp(rng.normal(0, 0.3) + 2j * np.pi * rng.random()),
        )
        pose = replace(one.pose.moved(shift, factor), mirrored=bool(rng.integers(2)))
        blocks.append(_windows(one.picture, pose, BLOCK, BLOCK))
    return np.concatenate(blocks)
