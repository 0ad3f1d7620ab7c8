"""An indirect dataset's `rules.json`."""

import json
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.rules.geometry import derive
from acumark.rules.graph import Rule
from acumark.rules.syntax import read_rules

FORMAT_VERSION = 1


def apply(path: str | PathLike[str], landmarks: ArrayLike) -> dict[str, tuple[float, float]]:
    """The acupoints for one target's landmarks, given in the file's order as N x 2, or N x 3 as in COCO.

    An acupoint is left out if its rule needs a landmark that is NaN or has visibility 0. So are the
    points that the file lists under `helpers`.
    """
    names, rules, helpers = _read(path)
    given = np.asarray(landmarks, float)
    if given.shape not in ((len(names), 2), (len(names), 3)):
        message = _("The rules need {count} landmarks with x and y each, not an array of shape {shape}.")
        raise Refusal(message.format(count=len(names), shape=given.shape))
    xy = given if given.shape[1] == 2 else np.where(given[:, 2:] > 0, given[:, :2], np.nan)
    return {
        name: (float(x), float(y))
        for name, (x, y) in derive(rules, names, xy).items()
        if name not in helpers and not np.isnan(x + y)
    }


def _read(path: str | PathLike[str]) -> tuple[list[str], dict[str, Rule], list[str]]:
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError):
        document = None
    if isinstance(document, dict) and document.get("format") == FORMAT_VERSION:
        names, helpers = document.get("landmarks"), document.get("helpers", [])
        if _is_names(names) and _is_names(helpers):
            return document["landmarks"], read_rules(document.get("rules"), strict=False), helpers
    raise Refusal(_("{file} is not a rules file that this version can read.").format(file=path))


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)
