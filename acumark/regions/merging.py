"""The consensus on one region of one target, and whether it is in dispute."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from acumark.consensus import Part
from acumark.consensus.limits import FEW_PAIRS
from acumark.regions import runs
from acumark.regions.comparing import dice
from acumark.regions.outlines import Outline, Size
from acumark.regions.runs import Runs
from acumark.regions.voting import outline_of

# Limits are in 1 - Dice, which is the gap between two outlines.
UNMEASURED_LIMIT = 0.3
SMALLEST_LIMIT, LARGEST_LIMIT = 0.2, 0.5
DISPUTE_FACTOR = 3.0
"""Times the region's median gap between two raters."""


class Vote(NamedTuple):
    """One rater's rounds as one outline, so that each rater counts once."""

    outline: Outline
    pixels: Runs
    wander: float
    """The widest gap between the rounds."""
    accepted: bool = False
    """The outline is a proposal, untouched."""

    @classmethod
    def of(cls, rounds: Sequence[Outline], size: Size | None = None, accepted: bool = False) -> "Vote":
        """An outline that holds no pixel counts as absent."""
        drawn = [(one, pixels) for one in rounds if len(pixels := runs.of_outline(one, size))]
        if len(drawn) == 1:
            return cls(*drawn[0], 0, accepted)
        pixels_of = [own for _outline, own in drawn]
        wander = max((1 - dice(a, b) for a, b in combinations(pixels_of, 2)), default=0)
        return cls(*outline_of([outline for outline, _own in drawn], pixels_of, size), wander)

    @property
    def is_drawn(self) -> bool:
        return len(self.pixels) > 0


@dataclass(frozen=True)
class MergedRegion:
    outline: Outline
    parts: list[Part]
    """For each vote."""
    dice: float
    """The mean over all pairs of raters who drew the region; NaN with no pair."""
    severity: float
    """The widest gap, as a multiple of the limit. Drawn against absent is a gap of 1."""
    disputed: bool
    unsettled: bool


def gaps(votes: Sequence[Vote | None]) -> list[float]:
    """Between every two raters who drew the region."""
    drawn = [vote.pixels for vote in votes if vote and vote.is_drawn]
    return [1 - dice(a, b) for a, b in combinations(drawn, 2)]


def usual_limit(gaps: Sequence[float]) -> float:
    """NaN where too few pairs say how far raters usually differ on this region."""
    return DISPUTE_FACTOR * float(np.median(gaps)) if len(gaps) >= FEW_PAIRS else math.nan


def bounded(usual: float) -> float:
    return UNMEASURED_LIMIT if math.isnan(usual) else min(max(usual, SMALLEST_LIMIT), LARGEST_LIMIT)


def merge(
    votes: Sequence[Vote | None], limit: float = UNMEASURED_LIMIT, size: Size | None = None
) -> MergedRegion:
    """The pixel majority of those who drew the region, unless most found it absent. None was not asked."""
    drawn = [vote for vote in votes if vote and vote.is_drawn]
    absent = sum(vote is not None for vote in votes) - len(drawn)
    present = len(drawn) >= max(absent, 1)
    apart = gaps(drawn)
    widest = max([*apart, *(vote.wander for vote in drawn), float(bool(drawn and absent))])
    outline: Outline = []
    if present:
        outline = outline_of([vote.outline for vote in drawn], [vote.pixels for vote in drawn], size)[0]
    unsettled = present and not (outline and _opinions(drawn) > absent and _most_agree(drawn, apart, limit))
    counted = Part.USED if present else Part.OUTVOTED
    return MergedRegion(
        outline,
        [counted if vote and vote.is_drawn else Part.NOT_PLACED for vote in votes],
        1 - sum(apart) / len(apart) if apart else math.nan,
        widest / limit,
        unsettled or widest > limit,
        unsettled,
    )


def _most_agree(drawn: Sequence[Vote], apart: Sequence[float], limit: float) -> bool:
    """Whether more than half of the raters lie within the limit of one of them, and of their own rounds."""
    steady = [vote.wander <= limit for vote in drawn]
    support = [[vote] if is_steady else [] for vote, is_steady in zip(drawn, steady, strict=True)]
    for (a, b), gap in zip(combinations(range(len(drawn)), 2), apart, strict=True):
        if gap <= limit and steady[a] and steady[b]:
            support[a].append(drawn[b])
            support[b].append(drawn[a])
    return 2 * max(map(_opinions, support)) > _opinions(drawn)


def _opinions(votes: Sequence[Vote]) -> int:
    """All who accepted a proposal are one opinion: the model's."""
    accepted = sum(vote.accepted for vote in votes)
    return len(votes) - accepted + min(accepted, 1)
