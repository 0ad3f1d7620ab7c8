"""Rules fitted to labels: weighted sums of landmarks.

The weights sum to one, so the point follows any shift, turn, scaling or mirroring of the body.
"""

from collections.abc import Sequence

import numpy as np

from acumark.points import Array
from acumark.rules.graph import Rule

RIDGE = 0.005
"""For landmarks scaled to unit spread: about (the noise of a mark / a typical weight) squared."""


def fit(names: Sequence[str], landmarks: Array, point: Array) -> Rule | None:
    """The rule for one point (targets, 2) from landmarks (targets, N, 2); None without examples."""
    marked = ~np.isnan(point[:, 0])
    known = ~np.isnan(landmarks[marked, :, 0])
    # A landmark that is often missing would take the point with it.
    usable = known.sum(axis=0) >= 0.9 * len(known)
    complete = known[:, usable].all(axis=1)
    if usable.sum() < 2 or not complete.any():
        return None
    weights = _affine_weights(landmarks[marked][complete][:, usable], point[marked][complete])
    used = [name for name, keep in zip(names, usable, strict=True) if keep]
    return {"kind": "weights", "weights": dict(zip(used, weights.round(10).tolist(), strict=True))}


def _affine_weights(landmarks: Array, point: Array) -> Array:
    count = landmarks.shape[1]
    centre = landmarks.mean(axis=1, keepdims=True)
    spread = np.sqrt(((landmarks - centre) ** 2).mean(axis=(1, 2), keepdims=True)) + 1e-9
    inputs = ((landmarks - centre) / spread).transpose(0, 2, 1).reshape(-1, count)
    wanted = ((point[:, None] - centre) / spread).ravel()
    weights = np.linalg.solve(inputs.T @ inputs + RIDGE * np.eye(count), inputs.T @ wanted)
    return weights + (1 - weights.sum()) / count
