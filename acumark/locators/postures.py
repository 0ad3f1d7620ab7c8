"""Which postures a locator has learnt, and which points the examples placed in each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from acumark.landmarks import Detection
from acumark.points import Array

REACH = {"hand": 50, "face": 35, "body": 50}
"""Degrees by which a limb may be turned beyond the nearest example."""
RARE_SHARE, RARE_COUNT = 0.15, 5
SELDOM = 0.25
"""A point is hidden in a posture where it is placed less often than this share of its best rate."""


@dataclass(frozen=True)
class Postures:
    turns: Array
    """Of the examples, in degrees."""
    shown: NDArray[np.bool_]
    """For each example, the points that are seen in its posture."""

    def nearest(self, detection: Detection) -> tuple[float, NDArray[np.bool_]]:
        """How far off the nearest example is, where above 1 is too far, and the points seen there."""
        gaps = np.abs((self.turns - detection.turn + 180) % 360 - 180)
        return float(gaps.min() / REACH[detection.body]), self.shown[gaps.argmin()]


def fit_postures(detections: Sequence[Detection], placed: NDArray[np.bool_]) -> Postures:
    _, kinds, counts = np.unique([one.posture for one in detections], return_inverse=True, return_counts=True)
    rates = np.array([placed[kinds == kind].mean(axis=0) for kind in range(len(counts))])
    # A stray palm with the very points of the backs is a back that the detector misread.
    has_own_points = ((rates > 0) & (rates[counts.argmax()] == 0)).any(axis=1)
    learnt = has_own_points | (counts >= RARE_COUNT) | (counts > RARE_SHARE * len(detections))
    shown = (rates > 0) & (rates >= SELDOM * rates[learnt].max(axis=0))
    kept = learnt[kinds]
    return Postures(np.array([one.turn for one in detections])[kept], shown[kinds][kept])
