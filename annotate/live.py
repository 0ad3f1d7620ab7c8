"""Locating the points on a camera's frames. A frame lives in memory for one request, and nowhere else."""

import io
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from PIL import Image

from acumark import images, landmarks, locators, rules, weights
from acumark.errors import Refusal
from acumark.locators import Locator, Proposal, by_rules
from acumark.locators.detected import OnLandmarks
from acumark.points import Array, Pixels, placed
from acumark.progress import silent
from annotate import locating
from annotate.models import Predictor
from projects.access import Viewer
from projects.jobs.progress import Progress
from projects.models import Project
from projects.models.projects import scheme_of

RULES, TRAINED = locating.RULES, "trained"
MAX_FRAME_BYTES = 2**20
MAX_FRAME_SIDE = 1920
SEARCH_EVERY = 10
"""Frames. In between, hands and faces are followed, which is faster but misses a newcomer."""


@dataclass
class Track:
    found: list[landmarks.Detection] = field(default_factory=list)
    frames: int = 0


def choices(viewer: Viewer) -> dict[str, str]:
    """The locators that this user may watch, with their titles."""
    offered = {}
    if predictor := _trained(viewer):
        offered[TRAINED] = _("Trained: {name}").format(name=predictor.name)
    if locating.has_rules(viewer.project):
        offered[RULES] = _("Rules on landmarks")
    return offered


def locate(viewer: Viewer, frame: bytes, choice: str, stream: str = "") -> dict[str, Any]:
    """Frames that name the same `stream` follow each other."""
    pixels, size = _decode(frame)
    with weights.fetching(False):
        names, locator = _chosen(viewer, choice)
        track = (
            _track((viewer.user.pk, viewer.project.scheme_version_id, choice, stream)) if stream else Track()
        )
        proposals = _propose(locator, pixels, track)
    scale = np.divide(size, pixels.shape[1::-1])
    return {"width": size[0], "height": size[1], "found": [_listed(one, names, scale) for one in proposals]}


def fetch_models(project: Project, progress: Progress) -> dict[str, Any]:
    """Download what the project's locators need, since a web request never does."""
    rule_set = rules.for_scheme(project.scheme)
    names = set(landmarks.BODIES[rule_set.body].weights if rule_set and rule_set.body else ())
    in_use = locating.standing(project).locator
    if in_use and not locators.is_network(in_use.name):  # a network's own file holds its backbone
        names |= set(locators.weights_of(in_use.name))
    with locating.downloads(True, progress):
        for name in sorted(names):
            weights.path(name)
    return {"models": sorted(names)}


def _trained(viewer: Viewer) -> Predictor | None:
    """A trained locator repeats the raters' points on a photo that it learnt from, so the gate decides."""
    in_use = locating.standing(viewer.project).locator_id
    learnt = viewer.visible(Predictor).exclude(name=RULES).defer("training")
    return learnt.filter(pk=in_use).first() if in_use else None


def _chosen(viewer: Viewer, choice: str) -> tuple[tuple[str, ...], Locator]:
    if choice == RULES:
        return viewer.project.scheme.names, _by_rules(viewer.project.scheme_version_id)
    if predictor := _trained(viewer):
        return scheme_of(predictor.scheme_version_id).names, locating.loaded(predictor)
    raise Refusal(_("This project has no trained locator that your role may use."))


@lru_cache(maxsize=16)
def _by_rules(version_id: int) -> Locator:
    return by_rules.fit((), scheme_of(version_id), 0, silent)


@lru_cache(maxsize=64)
def _track(stream: Hashable) -> Track:
    """Each process keeps its own: where a hand was a few frames ago is still a good hint."""
    return Track()


def _propose(locator: Locator, pixels: Pixels, track: Track) -> list[Proposal]:
    if not isinstance(locator, OnLandmarks):
        return locator.predict_all(pixels)
    hints = track.found if track.frames % SEARCH_EVERY else ()
    found = landmarks.detect(locator.body, pixels, hints=hints)
    track.found, track.frames = found, track.frames + 1
    return locator.propose(pixels, found)


def _decode(frame: bytes) -> tuple[Pixels, tuple[int, int]]:
    try:
        fits = max(Image.open(io.BytesIO(frame), formats=["JPEG"]).size) <= MAX_FRAME_SIDE
    except (OSError, ValueError, Image.DecompressionBombError):
        fits = False
    if not fits or len(frame) > MAX_FRAME_BYTES:
        message = _("A frame must be a JPEG of at most {megabytes} MB and {side} pixels a side.")
        raise Refusal(message.format(megabytes=MAX_FRAME_BYTES >> 20, side=MAX_FRAME_SIDE))
    decoded = images.decode(frame, locators.WORKING_SIZE)
    return np.asarray(decoded.picture.convert("RGB")), decoded.size


def _listed(proposal: Proposal, names: tuple[str, ...], scale: Array) -> dict[str, Any]:
    xy, confidence = (proposal.points[:, :2] * scale).round(1).tolist(), proposal.confidence.round(2).tolist()
    points = [
        {"name": names[row], "x": xy[row][0], "y": xy[row][1], "confidence": confidence[row]}
        for row in np.flatnonzero(placed(proposal.points))
    ]
    return {"side": proposal.side, "points": points}
