"""The baseline: each point's mean place in the frame. It ignores the pixels, and so never declines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from acumark.locators.base import Example, Locator, Progress, Proposal, pack, unpack
from acumark.points import Array, Pixels
from acumark.schemes.model import Scheme

DOUBTFUL_SPREAD = 0.02
"""The spread, as a share of the frame, at which confidence is one half."""


@dataclass(frozen=True)
class MeanShape(Locator):
    shares: Array
    """Places as shares of the width and height."""
    confidence: Array

    def predict(self, image: Pixels) -> Proposal:
        known = np.isfinite(self.shares[:, 0])
        return Proposal.within(image, self.shares * image.shape[1::-1], self.confidence, known)

    def to_bytes(self) -> bytes:
        return pack(shares=self.shares, confidence=self.confidence)


def fit(examples: Sequence[Example], scheme: Scheme, seed: int, progress: Progress) -> MeanShape:
    rows = []
    for done, example in enumerate(examples, 1):
        rows.append(example.points[:, :2] / example.load().shape[1::-1])
        progress(done, len(examples))
    shares = np.ma.masked_invalid(rows)
    spread = np.sqrt(shares.var(axis=0).sum(axis=1)).filled(np.inf)
    # One example has no spread, which is no reason for trust.
    evidence = 1 - 1 / (1 + shares[..., 0].count(axis=0))
    return MeanShape(shares.mean(axis=0).filled(np.nan), evidence / (1 + spread / DOUBTFUL_SPREAD))


def load(data: bytes) -> MeanShape:
    return MeanShape(*unpack(data, "shares", "confidence"))
