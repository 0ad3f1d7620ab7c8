"""Each point as a weighted sum of nearby landmarks. The weights sum to one, so it follows any pose.

Places are complex, and so are the weights: the imaginary part is a step sideways, which lets a point beside
a finger turn with that finger. A far landmark's weight is penalised more, so one example is enough.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from acumark.locators.descriptors import Places
from acumark.points import Array

NEIGHBOURS = 40
NEAR = 0.04
"""Landmarks closer than this, as a share of the window, count about alike."""
SIDEWAYS = 0.5
PENALTY = 1.2e-4
THROUGH_MEAN = 1e4
"""The weight of the examples' mean, which is met all but exactly, however few they are."""
OUTLYING = 1.5
"""Beyond this multiple of a point's median miss, an example's pull on it grows no further."""


@dataclass(frozen=True)
class Combination:
    nearest: NDArray[np.intp]
    """For each point, the landmarks that it is made of."""
    weights: Places
    """NaN for a point that no example placed."""

    def place(self, marks: Places) -> Places:
        return (marks[..., self.nearest] * self.weights).sum(axis=-1)


def fit_combination(marks: Places, points: Places, trust: Array) -> Combination:
    """From landmarks and points in one frame, with a row for each example, and NaN for points not placed.

    `trust` says how well each landmark was seen, from 0 to 1.
    """
    present = np.isfinite(points).T.astype(float)
    targets = np.nan_to_num(points).T
    shares = _shares(present)
    distances = np.abs(shares @ marks - (shares * targets).sum(axis=1, keepdims=True))
    freedom = (trust + 1e-3) / (distances**2 + NEAR**2) ** 2
    nearest = np.argsort(-freedom, axis=1)[:, :NEIGHBOURS]
    freedom = _shares(np.take_along_axis(freedom, nearest, axis=1))
    inputs = marks[:, nearest].swapaxes(0, 1)
    weights = _solve(inputs, targets, present, freedom)
    if len(marks) > 2:
        misses = np.abs((inputs * weights[:, None]).sum(axis=2) - targets) + 1e-9
        usual = np.ma.median(np.ma.array(misses, mask=present == 0), axis=1).filled(1)
        weights = _solve(
            inputs, targets, present * np.minimum(1, OUTLYING * usual[:, None] / misses), freedom
        )
    return Combination(nearest, np.where(present.any(axis=1, keepdims=True), weights, np.nan))


def _solve(inputs: Places, targets: Places, counts: Array, freedom: Array) -> Places:
    """Ridge for all points at once. Measuring from a weighted centre is what makes the weights sum to one."""
    centres = (inputs * freedom[:, None]).sum(axis=2, keepdims=True)
    reach = np.sqrt(freedom)
    spokes = (inputs - centres) * reach[:, None]
    rows = np.concatenate([spokes, 1j * SIDEWAYS * spokes, targets[..., None] - centres], axis=2)
    mean = _shares(counts)[:, None] @ rows
    rows = np.concatenate([(rows - mean) * np.sqrt(counts)[..., None], mean * THROUGH_MEAN**0.5], axis=1)
    real = np.concatenate([rows.real, rows.imag], axis=1)
    gram = real[..., :-1].swapaxes(1, 2) @ real
    solved = np.linalg.solve(gram[..., :-1] + PENALTY * np.eye(gram.shape[1]), gram[..., -1:])[..., 0]
    along, across = np.split(solved, 2, axis=1)
    weights = (along + 1j * SIDEWAYS * across) * reach
    return weights + freedom * (1 - weights.sum(axis=1, keepdims=True))


def _shares(weights: Array) -> Array:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
