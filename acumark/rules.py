"""Rules that derive acupoints from anatomical landmarks, as stored in an indirect dataset's `rules.json`.

A fitted rule is a weighted sum of landmarks. Its weights sum to one, so the point follows any shift,
turn, scaling or mirroring of the body.
"""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.points import Array

FORMAT_VERSION = 1
RIDGE = 0.005
"""For landmarks scaled to unit spread: about (the noise of a mark / a typical weight) squared."""

Rule = dict[str, Any]


def apply(path: str | PathLike[str], landmarks: ArrayLike) -> dict[str, tuple[float, float]]:
    """The acupoints for one target's landmarks, given in the file's order as N x 2, or N x 3 as in COCO.

    An acupoint is left out if its rule needs a landmark that is NaN or has visibility 0.
    """
    document = json.loads(Path(path).read_bytes())
    if not isinstance(document, dict) or document.get("format") != FORMAT_VERSION:
        raise Refusal(_("{file} is not a rules file that this version can read.").format(file=path))
    names, given = document["landmarks"], np.asarray(landmarks, float)
    if given.shape not in ((len(names), 2), (len(names), 3)):
        message = _("The rules need {count} landmarks with x and y each, not an array of shape {shape}.")
        raise Refusal(message.format(count=len(names), shape=given.shape))
    xy = given if given.shape[1] == 2 else np.where(given[:, 2:] > 0, given[:, :2], np.nan)
    derived = derive(document["rules"], names, xy)
    return {name: (float(x), float(y)) for name, (x, y) in derived.items() if not np.isnan(x + y)}


def derive(rules: Mapping[str, Rule], names: Sequence[str], landmarks: Array) -> dict[str, Array]:
    """Each rule's point, for landmarks shaped (..., N, 2)."""
    columns = {name: column for column, name in enumerate(names)}
    return {
        name: np.fromiter(rule["weights"].values(), float)
        @ landmarks[..., [columns[landmark] for landmark in rule["weights"]], :]
        for name, rule in rules.items()
    }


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
