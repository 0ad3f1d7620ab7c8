"""Places each point in a close view: a heat map says roughly where, and the cells there vote on exactly where."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from acumark.locators.backbones.search import Lesson, bells, fit_heat, linear, with_one
from acumark.locators.backbones.views import View
from acumark.locators.descriptors import Floats, Places, Pose
from acumark.locators.ridge import fit_ridge
from acumark.points import Array

WIDTH = 0.6
"""In cells: of a point's heat, and of the bell of cells that vote for it."""
VOTERS = 9
HEAT_SHRINKAGE, VOTE_SHRINKAGE = 0.1, 2
STRAY = 0.18
"""How far from its place in the mean shape a point is looked for, as a share of the window."""


@dataclass(frozen=True)
class Votes:
    heat_weights: Floats
    vote_weights: Floats
    """Shaped (channels + 1, 2 * points): from a cell's features to each point's offset from that cell."""

    @classmethod
    def fit(cls, mean: Places, lessons: Sequence[Lesson]) -> Self:
        heats = [
            bells(view.cells, np.where(np.isnan(places), window.to_image(mean), places), WIDTH)
            for view, window, places in lessons
        ]
        rows = [lesson.view.rows for lesson in lessons]
        inputs, cells = with_one(np.array(rows)), lessons[0].view.cells
        truth = np.array([lesson.places for lesson in lessons])
        votes = [_fit_votes(inputs, cells, places) for places in truth.T]
        return cls(fit_heat(rows, heats, HEAT_SHRINKAGE), np.hstack(votes))

    def cast(self, view: View, pose: Pose, mean: Places) -> Places:
        """The points in the image, for a part at about this pose."""
        cells, maps = view.cells, linear(view.rows, self.heat_weights)
        expected = view.pose.to_window(pose.to_image(mean))
        likely = np.maximum(maps, 1e-3) * bells(cells, expected, STRAY * abs(pose.side / view.pose.side))
        likely /= likely.max(axis=0)
        near = _shares(likely.astype(float) ** 4 * bells(cells, cells[likely.argmax(axis=0)], 1.5))
        say = _shares(likely * bells(cells, cells @ near, WIDTH).astype(float))
        votes = cells[:, None] + linear(view.rows, self.vote_weights).view(np.complex64)
        return view.pose.to_image((say * votes).sum(axis=0))

    def heat_at(self, view: View, places: Places) -> Array:
        """Each point's heat at its place in the image."""
        say = _shares(bells(view.cells, view.pose.to_window(places), WIDTH).astype(float))
        return (say * linear(view.rows, self.heat_weights)).sum(axis=0)


def _shares(weights: Array) -> Array:
    return weights / weights.sum(axis=0)


def _fit_votes(inputs: Floats, cells: Places, places: Places) -> Floats:
    """One point's regression, from the nearest cells of each view in which it was placed."""
    views = np.flatnonzero(np.isfinite(places))
    offsets = places[views, None] - cells
    nearest = np.argsort(np.abs(offsets), axis=1)[:, :VOTERS]
    offsets = np.take_along_axis(offsets, nearest, axis=1).ravel()
    # Least squares weighs a row by the square of its factor.
    factors = np.sqrt(bells(offsets, np.zeros(1, complex), WIDTH))
    x = inputs[views[:, None], nearest].reshape(len(offsets), inputs.shape[-1]) * factors
    y = offsets.astype(np.complex64)[:, None].view(np.float32) * factors
    return fit_ridge([(x[None], y[None])], VOTE_SHRINKAGE)[0]
