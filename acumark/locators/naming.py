"""From a shape that was learnt on one side, and without the points that nobody placed, back to the scheme."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from acumark.locators.alignment import Aligned
from acumark.locators.base import DOUBTFUL, Example, Proposal
from acumark.locators.descriptors import Places
from acumark.points import Array, Pixels
from acumark.schemes.model import Scheme

_SIGNS = {"left": -1, "right": 1}
BARELY = 0.75
"""Beyond this novelty the whole fit may be astray, however well some points match, so all are doubtful."""


@dataclass(frozen=True)
class Naming:
    frequency: Array
    """The share of the examples that placed each point of the scheme. The shape has those above 0."""
    mirror_order: NDArray[np.intp]
    side: int
    """Of an unmirrored match: -1 for left, 1 for right, and 0 where the examples do not say or disagree."""

    @classmethod
    def fit(cls, aligned: Sequence[Aligned], examples: Sequence[Example], scheme: Scheme) -> Self:
        signs = [_SIGNS.get(examples[one.index].side, 0) * (-1) ** one.pose.mirrored for one in aligned]
        agreed = abs(sum(signs)) > 0.6 * np.count_nonzero(signs)
        return cls(
            np.isfinite([one.shape for one in aligned]).mean(axis=0),
            np.array(scheme.mirror_order or (), np.intp),
            int(np.sign(sum(signs))) if agreed else 0,
        )

    def known_only(self, mean: Places, aligned: Sequence[Aligned]) -> tuple[Places, list[Aligned]]:
        known = self.frequency > 0
        return mean[known], [replace(one, shape=one.shape[known]) for one in aligned]

    def proposal(
        self, image: Pixels, places: Places, mirrored: bool, confidence: Array, novelty: float
    ) -> Proposal:
        known = self.frequency > 0
        xy, trust = np.full((len(known), 2), np.nan), self.frequency.copy()
        xy[known] = np.column_stack([places.real, places.imag])
        trust[known] *= np.minimum(confidence, DOUBTFUL + BARELY - novelty)
        if mirrored:
            xy, trust = xy[self.mirror_order], trust[self.mirror_order]
        side = next((name for name, sign in _SIGNS.items() if sign == self.side * (-1) ** mirrored), "")
        if len(self.mirror_order):  # a point learnt as its partner is on the other limb, and so absent
            known = known | known[self.mirror_order]
        return replace(
            Proposal.within(image, xy, trust, known), side=side, novelty=float(np.clip(novelty, 0, 1))
        )
