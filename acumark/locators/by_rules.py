"""Needs no labels: a detector finds the landmarks, and the scheme's rules give the points."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from acumark import landmarks, rules
from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.landmarks import BODIES, Detection
from acumark.locators.base import Example, Progress, Proposal, pack, unpack
from acumark.locators.detected import OnLandmarks
from acumark.points import Array, Pixels, placed
from acumark.rules import RuleSet
from acumark.schemes.model import Scheme

WEIGHTS = tuple(name for body in BODIES.values() for name in body.weights)
BEST = 0.9
"""The confidence in a clear view. Rules know the usual anatomy, not this person's."""


@dataclass(frozen=True)
class ByRules(OnLandmarks):
    names: tuple[str, ...]
    body: str
    rule_set: RuleSet

    @property
    def joins_hands(self) -> bool:
        return any("side" in rule for rule in self.rule_set.rules.values())

    def propose(self, image: Pixels, found: Sequence[Detection]) -> list[Proposal]:
        proposals = [one for one in (self._on(image, each) for each in found) if placed(one.points).any()]
        return [_joined(proposals)] if self.joins_hands and proposals else proposals

    def to_bytes(self) -> bytes:
        return pack(names=self.names, rule_set=json.dumps(asdict(self.rule_set)))

    def _on(self, image: Pixels, found: Detection) -> Proposal:
        derived = rules.derive(self.rule_set.rules, self.rule_set.landmarks, found.xy)
        xy, posture = np.full((len(self.names), 2), np.nan), found.posture
        for row, name in enumerate(self.names):
            if self.rule_set.shows(name, posture, found.side):
                xy[row] = derived[name]
        clarity = found.score * (0.3 + 0.7 * found.facing**2)
        trust = _trust(image, found)
        support = np.array(
            [trust[rows].mean() * _flatness(found, rows) if rows else 0 for rows in self._rows]
        )
        known = np.array([name in self.rule_set.rules for name in self.names])
        proposal = Proposal.within(image, xy, BEST * clarity * support, known)
        return replace(proposal, side=found.side, box=_clipped(found.box, image), novelty=1 - clarity)

    @cached_property
    def _rows(self) -> list[list[int]]:
        """For each point, the landmarks from which it follows."""
        row_of = {name: row for row, name in enumerate(self.rule_set.landmarks)}
        return [sorted(row_of[landmark] for landmark in self.rule_set.needs(name)) for name in self.names]


def fit(examples: Sequence[Example], scheme: Scheme, seed: int, progress: Progress) -> ByRules:
    rule_set = rules.for_scheme(scheme)
    if rule_set is None or rule_set.body is None:
        raise Refusal(
            _(
                "This scheme has no rules on the landmarks of a hand, face or body. "
                "Write some on the Rules page, or annotate a few images and train a locator."
            )
        )
    landmarks.prepare(rule_set.body)
    progress(1, 1)
    return ByRules(scheme.names, rule_set.body, rule_set)


def load(data: bytes) -> ByRules:
    names, text = unpack(data, "names", "rule_set")
    stored = json.loads(text.item())
    rule_set = RuleSet(stored["body"], stored["rules"], tuple(stored["landmarks"]), tuple(stored["helpers"]))
    return ByRules(tuple(names.tolist()), stored["body"], rule_set)


def _trust(image: Pixels, found: Detection) -> Array:
    """In each landmark. One that is hidden or beyond the image's edge is the detector's guess."""
    inside = ((found.xy >= 0) & (found.xy <= image.shape[1::-1])).all(axis=1)
    return np.where(inside, 1 if found.seen is None else found.seen, 0.3)


def _flatness(found: Detection, rows: list[int]) -> float:
    """1 if these landmarks lie square to the camera; less as they line up behind each other."""
    across, deep = found.xy[rows].var(axis=0).sum(), found.depth[rows].var()
    return float(np.sqrt(across / (across + deep))) if deep else 1


def _clipped(box: list[float], image: Pixels) -> list[float]:
    start, end = np.clip([box[:2], np.add(box[:2], box[2:])], 0, image.shape[1::-1])
    return [*start.tolist(), *(end - start).tolist()]


def _joined(proposals: list[Proposal]) -> Proposal:
    """Where names carry the side, both hands are one target. Each point comes from the clearest that has it."""
    points, confidence = np.array([one.points for one in proposals]), [one.confidence for one in proposals]
    source = placed(points).argmax(axis=0), np.arange(points.shape[1])
    return Proposal(points[source], np.array(confidence)[source], novelty=proposals[0].novelty)
