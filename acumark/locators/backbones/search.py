"""Finds the part in a view: a heat map for each node of a lattice over it, and the pose that fits them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np

from acumark.locators.alignment import Aligned
from acumark.locators.backbones.views import View
from acumark.locators.descriptors import Floats, Places, Pose
from acumark.locators.finder import Match
from acumark.locators.ridge import fit_ridge
from acumark.points import Array

NODES = 4
"""Along each side of the lattice. Unlike the points, it is never too few, too many or all in a line."""
LEAST_SPAN = 0.45
WIDTH, LEAST_WIDTH = 0.085, 0.6
"""Of a node's heat: as a share of the window, and in cells."""
SHRINKAGE = 0.3
ZOOM = 4
PRIOR = 0.06
"""What a pose loses for being turned by a radian, or e times too large or small."""

_TURNS_AND_SIZES: Places = np.exp(
    np.linspace(-0.8, 0.6, 9)[:, None] + 1j * np.linspace(-1.2, 1.2, 11)
).ravel()
_NUDGES = np.ravel(np.arange(-2, 3)[:, None] + 1j * np.arange(-2, 3))


class Lesson(NamedTuple):
    """A view of an example, with the truth in its cells."""

    view: View
    window: Pose
    places: Places

    @classmethod
    def of(cls, view: View, example: Aligned) -> "Lesson":
        """The view must be mirrored if the example is."""
        centre, edge = view.pose.to_window(example.pose.to_image(np.array([0, 1])))
        window = Pose(centre, edge - centre)
        return cls(view, window, window.to_image(example.shape))


@dataclass(frozen=True)
class Search:
    lattice: Places
    lattice_weights: Floats

    @classmethod
    def fit(cls, mean: Places, lessons: Sequence[Lesson]) -> Self:
        lattice = np.ravel(_nodes(mean.real)[:, None] + 1j * _nodes(mean.imag))
        heats = [
            bells(view.cells, window.to_image(lattice), max(LEAST_WIDTH, WIDTH * abs(window.side)))
            for view, window, _ in lessons
        ]
        return cls(lattice, fit_heat([lesson.view.rows for lesson in lessons], heats, SHRINKAGE))

    def find(self, view: View, size: float) -> Match:
        """The best pose, in the image, of a part that is about upright in the view and about so large."""
        maps = linear(view.features, self.lattice_weights)
        peaks = view.cells[maps.reshape(-1, len(self.lattice)).argmax(axis=0)]
        maps = np.asarray(cv2.resize(maps, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC), np.float32)
        maps = np.pad(maps, ((1, 1), (1, 1), (0, 0)))
        usual = size / abs(view.pose.side)

        def best(centres: Places, sides: Places) -> tuple[float, complex, complex]:
            centres, sides = (one.ravel() for one in np.broadcast_arrays(centres, sides))
            at = (centres[:, None] + sides[:, None] * self.lattice - view.corner + 0.5 + 0.5j) * ZOOM + 1 + 1j
            rows = np.clip(at.imag, 0, maps.shape[0] - 1).astype(int)
            columns = np.clip(at.real, 0, maps.shape[1] - 1).astype(int)
            scores = maps[rows, columns, np.arange(len(self.lattice))].mean(axis=1)
            index = (scores - PRIOR * np.abs(np.log(sides / usual)) ** 2).argmax()
            return float(scores[index]), centres[index], sides[index]

        sides: Places = usual * _TURNS_AND_SIZES
        score, centre, side = best(peaks[:, None] - self.lattice[:, None] * sides, sides)
        for step in (0.04, 0.015):
            score, centre, side = best(
                centre + step * side * _NUDGES[:, None], side * np.exp(2 * step * _NUDGES)
            )
        return Match(score, view.pose.moved(centre, side))


def bells(cells: Places, places: Places, width: float) -> Floats:
    """A bell round each place, shaped (cells, places)."""
    squares = np.abs(cells[:, None] - places) ** 2 / width**2
    return np.exp(-0.5 * np.minimum(squares, 50)).astype(np.float32)


def fit_heat(rows: Sequence[Floats], heats: Sequence[Floats], shrinkage: float) -> Floats:
    return fit_ridge(((with_one(x)[None], y[None]) for x, y in zip(rows, heats, strict=True)), shrinkage)[0]


def with_one(rows: Floats) -> Floats:
    return np.concatenate([rows, np.ones((*rows.shape[:-1], 1), np.float32)], axis=-1)


def linear(features: Floats, weights: Floats) -> Floats:
    return features @ weights[:-1] + weights[-1]


def _nodes(values: Array) -> Array:
    half = max(float(np.ptp(values)), LEAST_SPAN) / 2 * 0.9
    return (values.min() + values.max()) / 2 + np.linspace(-half, half, NODES)
