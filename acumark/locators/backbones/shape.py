"""Keeps a set of points plausible, with a Gaussian prior on how the shape varies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from acumark.locators.alignment import Aligned
from acumark.locators.descriptors import Floats, Places, Pose

# All as shares of the window.
BEND, BEND_REACH = 0.04, 0.3
"""Smooth changes of shape that are allowed though no example showed them."""
WANDER, SHIFT, TURN = 0.005, 0.05, 0.1
NOISE = 0.02
"""Of the places that it is given."""


@dataclass(frozen=True)
class Shape:
    mean: Places
    gain: Floats
    """From measured departures from the mean to the likeliest true ones, with x and y in turn."""

    @classmethod
    def fit(cls, mean: Places, examples: Sequence[Aligned]) -> Self:
        seen = np.array([one.completed(mean) - mean for one in examples]).view(float)
        turns = TURN * np.array([mean, 1j * mean]).view(float)
        smooth = BEND**2 * np.exp(-((np.abs(mean[:, None] - mean) / BEND_REACH) ** 2))
        smooth += SHIFT**2 + WANDER**2 * np.eye(len(mean))
        prior = seen.T @ seen / len(seen) + turns.T @ turns + np.kron(smooth, np.eye(2))
        return cls(mean, np.linalg.solve(prior + NOISE**2 * np.eye(len(prior)), prior).astype(np.float32))

    def plausible(self, places: Places, pose: Pose) -> Places:
        departures = (pose.to_window(places) - self.mean).view(float) @ self.gain
        return pose.to_image(self.mean + departures.view(complex))
