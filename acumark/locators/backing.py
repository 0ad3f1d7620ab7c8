"""A learned locator with the scheme's rules behind it, for the views and points that it has not learnt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from acumark.errors import Refusal
from acumark.landmarks import Detection
from acumark.locators import by_rules, limbs
from acumark.locators.base import Example, Fit, Locator, Progress, Proposal, pack, unpack, unpack_fields
from acumark.locators.by_rules import ByRules
from acumark.locators.detected import OnLandmarks
from acumark.locators.postures import Postures, fit_postures
from acumark.points import ABSENT, UNASKED, Origin, Pixels, placed
from acumark.progress import silent
from acumark.schemes.model import Scheme

STRUCK_OUT = 3
"""A point that raters removed from so many proposals, and never placed, is not offered again."""


@dataclass(frozen=True)
class Backed(OnLandmarks):
    body: str
    learned: Locator
    rules: ByRules
    unwanted: NDArray[np.bool_]
    postures: Postures
    """Of the examples. By its looks alone, a learner can take a palm for the back of a hand."""

    def propose(self, image: Pixels, found: Sequence[Detection]) -> list[Proposal]:
        if isinstance(self.learned, OnLandmarks):
            return self._complete(self.learned.propose(image, found), image, found)
        return self._complete(self.learned.predict_all(image), image, found)

    def predict_example(self, example: Example) -> Proposal | None:
        if isinstance(self.learned, OnLandmarks):
            return super().predict_example(example)
        own, found = self.learned.predict_example(example), limbs.detections(self.body, example)
        return example.nearest(self._complete([own] if own else [], example.load(), found))

    def to_bytes(self) -> bytes:
        parts = {"learned": self.learned.to_bytes(), "rules": self.rules.to_bytes()}
        return pack(
            **{key: np.frombuffer(data, np.uint8) for key, data in parts.items()},
            unwanted=self.unwanted,
            **vars(self.postures),
        )

    def _complete(self, own: list[Proposal], image: Pixels, found: Sequence[Detection]) -> list[Proposal]:
        completed, declined = [], list(found)
        for proposal in own:
            limb = limbs.under(proposal.points, found)
            if limb and self.postures.nearest(limb)[0] > 1:
                continue
            covered = [one for one in found if one is limb or self.rules.joins_hands]
            completed.append(self._filled(proposal, self.rules.propose(image, covered)))
            declined = [one for one in declined if one not in covered]
        # As novel as can be, so that the queue has these labelled first and the view gets learnt.
        return completed + [replace(one, novelty=1) for one in self.rules.propose(image, declined)]

    def _filled(self, own: Proposal, ruled: list[Proposal]) -> Proposal:
        points, confidence, unknown = own.points.copy(), own.confidence.copy(), own.points[:, 2] == UNASKED
        points[unknown & self.unwanted, 2] = ABSENT
        if ruled:
            taken = unknown & ~self.unwanted
            points[taken], confidence[taken] = ruled[0].points[taken], ruled[0].confidence[taken]
        return replace(own, points=points, confidence=confidence)


def with_rules(fit: Fit) -> Fit:
    """The same fit, backed wherever the scheme's rules stand on the body that the examples show."""

    def backed(examples: Sequence[Example], scheme: Scheme, seed: int, progress: Progress) -> Locator:
        learned = fit(examples, scheme, seed, progress)
        try:
            rules = by_rules.fit((), scheme, seed, silent)
            # An ear's points can bear a hand's names.
            if limbs.body_shown(examples, scheme) != rules.body:
                return learned
        except Refusal:
            return learned
        removed = [(one.origins == Origin.MOVED) & ~placed(one.points) for one in examples]
        seen = [limb for one in examples for limb in limbs.limbs(rules.body, one, scheme)]
        postures = fit_postures([one.detection for one in seen], np.isfinite([one.places for one in seen]))
        return Backed(rules.body, learned, rules, np.sum(removed, axis=0) >= STRUCK_OUT, postures)

    return backed


def load(data: bytes, load_learned: Callable[[bytes], Locator]) -> Locator:
    """Restore a locator, with its rules if it was stored with them."""
    try:
        learned, ruled, unwanted = unpack(data, "learned", "rules", "unwanted")
    except Refusal:
        return load_learned(data)
    rules = by_rules.load(ruled.tobytes())
    return Backed(rules.body, load_learned(learned.tobytes()), rules, unwanted, unpack_fields(data, Postures))
