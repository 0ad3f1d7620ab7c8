"""Matches labelled points to the hand, face or body under them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from acumark import landmarks
from acumark.catalogue import split_side
from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.landmarks import Detection
from acumark.locators.base import Example
from acumark.points import Array
from acumark.schemes.model import Scheme

SIDES = ("left", "right")
PROBES = 5
"""How many examples decide the body, which keeps a refusal quick."""
ON, BESIDE = 0.6, 3
"""Limits to the points' median distance from the nearest landmark, in the landmarks' root mean square radius."""

Rows = NDArray[np.intp]
Places = NDArray[np.complex128]  # as in `descriptors`, which would load OpenCV into the server


@dataclass(frozen=True)
class Limb:
    example: Example
    detection: Detection
    places: Places
    """The labelled place of each site, or NaN."""
    named_side: str
    """The side that the points' names give, if they do."""


def sites(body: str, scheme: Scheme) -> Rows:
    """For a left limb and a right one, the scheme's row of each site, or -1 where that side has none.

    LI4_L and LI4_R are one site, on two hands. A face or a body has both sides at once.
    """
    pairs = [(scheme.index[left], scheme.index[right]) for left, right in scheme.all_pairs if body == "hand"]
    paired = {row for pair in pairs for row in pair}
    for row, name in enumerate(scheme.names):
        side = split_side(name)[1] if body == "hand" else ""
        if row not in paired:
            pairs.append((-1 if side == "R" else row, -1 if side == "L" else row))
    return np.array(pairs, np.intp).T


def body_shown(examples: Sequence[Example], scheme: Scheme) -> str:
    """The first of hand, face and body that most examples' points lie on, or else the last that they are near."""
    probes = examples[:: -(-len(examples) // PROBES)]
    beside = ""
    for body in landmarks.BODIES:
        gaps = [[_gap(limb.places, limb.detection) for limb in limbs(body, one, scheme)] for one in probes]
        if sum(min(found, default=np.inf) <= ON for found in gaps) > len(probes) / 2:
            return body
        # Points far from a face, as on a back, do not move with it. Those on a forearm do with the hand.
        if body != "face" and sum(map(bool, gaps)) > len(probes) / 2:
            beside = body
    if not beside:
        raise Refusal(_("No hand, face or body was detected under the points of most examples."))
    return beside


def limbs(body: str, example: Example, scheme: Scheme) -> list[Limb]:
    """The limb under an example's points, or both hands where the names tell left from right."""
    places = np.append(example.points[:, 0] + 1j * example.points[:, 1], np.nan)
    rows = sites(body, scheme)
    sided = rows[0] != rows[1]
    labelled = {side: places[own] for side, own in zip(SIDES, rows, strict=True)}
    labelled = {side: own for side, own in labelled.items() if np.isfinite(own[sided]).any()}
    if len(labelled) == 2:  # a point with no side could be on either hand
        labelled = {side: np.where(sided, own, np.nan) for side, own in labelled.items()}
    found = []
    for side, own in (labelled or {"": places[rows[0]]}).items():
        if np.isfinite(own).any() and (detection := _nearest(own, detections(body, example))):
            found.append(Limb(example, detection, own, side))
    return found


def under(points: Array, found: Sequence[Detection]) -> Detection | None:
    """The limb that these points lie on or beside."""
    places = points[:, 0] + 1j * points[:, 1]
    return _nearest(places, found) if np.isfinite(places).any() else None


def detections(body: str, example: Example) -> list[Detection]:
    key = "detections", body
    if key not in example.memo:
        example.memo[key] = landmarks.detect(body, example.load())
    return list(example.memo[key])


def marks_of(detection: Detection) -> Places:
    return detection.xy[:, 0] + 1j * detection.xy[:, 1]


def _nearest(places: Places, found: Sequence[Detection]) -> Detection | None:
    gaps = [_gap(places, one) for one in found]
    return found[int(np.argmin(gaps))] if min(gaps, default=np.inf) <= BESIDE else None


def _gap(places: Places, detection: Detection) -> float:
    marks = marks_of(detection)
    if detection.seen is not None:
        if detection.seen[11:13].min() < 0.5:  # with no shoulders in view, the body is a guess
            return np.inf
        marks = marks[detection.seen >= 0.5]
    nearest = np.abs(places[np.isfinite(places), None] - marks).min(axis=1)
    return float(np.median(nearest) / marks.std())
