"""Carries points from one photo to another of the same person.

carried = registration.carry(source, target, xy)  # None if the two do not match
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.points import Array, Pixels

if TYPE_CHECKING:
    from acumark.registration.maps import Method

# Imported on first use, as they need OpenCV.
METHODS = {
    "flow": ("flow", "register"),
    "sift": ("classical", "by_sift"),
    "orb": ("classical", "by_orb"),
    "mutual-information": ("classical", "by_mutual_information"),
    "cross-correlation": ("classical", "by_cross_correlation"),
}
BEST = "flow"
LEAST_CONFIDENCE = 0.3
"""With less on average, the photos show different things."""


@dataclass(frozen=True)
class Carried:
    xy: Array
    """In the target's pixels, and perhaps beyond its edge. NaN where the source had none, or not within it."""
    confidence: Array
    """From 0 to 1 for each point. It ranks them by how far to trust them, and is no probability."""
    overall: float
    """The mean confidence of the points that lie in the target."""


def carry(
    source: Pixels,
    target: Pixels,
    xy: Array,
    method: "str | Method" = BEST,
    stickers: Array | None = None,
    least_confidence: float = LEAST_CONFIDENCE,
) -> Carried | None:
    """Where the source's points lie in the target, or None. The images are RGB or grey, of any sizes.

    `method` is a name or a `learned.Learned`. `stickers` are the places of any that the source alone shows.
    """
    from acumark.registration import maps
    from acumark.registration.stickers import register as register_round

    register = _named(method) if isinstance(method, str) else method
    (source, into), (target, out_of) = maps.working(source), maps.working(target)
    known = _within(xy * into, source)
    places = xy[known] * into - 0.5
    if not known.any() or min(*source.shape[:2], *target.shape[:2]) < maps.LEAST_SIDE:
        return None
    if stickers is None:
        found = register(source, target, places)
    else:
        shown = _within(stickers * into, source)
        source, found = register_round(register, source, target, places, stickers[shown] * into - 0.5)
    if found is None:
        return None
    likeness = maps.at(maps.likeness(source, target, found.places), places)
    moved, confidence = np.full((len(xy), 2), np.nan), np.zeros(len(xy))
    moved[known] = (maps.at(found.places, places) + 0.5) / out_of
    confidence[known] = maps.confidence(likeness, found.slack_at(places))
    inside = _within(moved * out_of, target)
    overall = float(confidence[inside].mean()) if inside.any() else 0
    return Carried(moved, confidence, overall) if overall >= least_confidence else None


def _within(xy: Array, image: Pixels) -> NDArray[np.bool_]:
    return np.asarray((np.abs(xy / image.shape[1::-1] - 0.5) < 0.5 + 1e-9).all(axis=1))


def _named(name: str) -> "Method":
    if name not in METHODS:
        message = _("There is no registration called “{name}”. Choose one of: {names}.")
        raise Refusal(message.format(name=name, names=", ".join(METHODS)))
    module, function = METHODS[name]
    method: Method = getattr(import_module(f"{__name__}.{module}"), function)
    return method
