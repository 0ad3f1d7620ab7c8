"""Chooses among locators by a race over the folds of a cross-validation, which the clear losers leave early.

Nothing here depends on the clock, so a seed gives the same choice on a busy machine as on a quiet one.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.locators import holdout
from acumark.locators.base import Example, Fit, Locator
from acumark.locators.holdout import Score, Split
from acumark.progress import Progress, equal_parts, part
from acumark.schemes.model import Scheme

PATIENCE = 1.5
"""Before the last fold, a leader this many times short of good enough may yet get there."""
ENOUGH_TO_JUDGE = 5
"""Held-out images. With fewer, no locator leaves the race."""


@dataclass(frozen=True)
class Traits:
    handicap: float = 1
    """Multiplies the cost, so that a near tie goes to the cheaper or more general locator."""
    blind_rank: int = 0
    """The order of choice where nothing can be held out."""
    good_enough: float = 0
    """While it leads with a cost below this, a slow locator has too little to gain to be tried."""
    slow: bool = False
    needs_examples: bool = True


@dataclass(frozen=True)
class Tried:
    name: str
    error: float | None
    declined: int
    seconds: float
    reason: str
    """Why it was passed over or left the race early. Empty if neither happened."""
    held_out: int = 0
    """How many images the error and the declined count are from."""


@dataclass
class Candidate:
    name: str
    traits: Traits
    fit: Fit
    scheme: Scheme
    seed: int
    score: Score = field(default_factory=Score)
    folds: int = 0
    seconds: float = 0
    reason: str = ""
    refusal: Refusal | None = None

    @property
    def cost(self) -> float:
        return float(self.score.costs.mean()) * self.traits.handicap if self.score.misses else np.inf

    def fitted(self, examples: Sequence[Example], progress: Progress) -> Locator | None:
        with self._timed():
            try:
                return self.fit(examples, self.scheme, self.seed, progress)
            except Refusal as refusal:
                self.refusal = refusal
                return None

    def measure(self, fold: Split, progress: Progress) -> Score:
        """A locator that cannot be fitted to a fold declines all of its held-out images."""
        kept, held_out = fold
        locator = self.fitted(kept, part(progress, 0, 70))
        if locator is None:
            return Score(tuple(holdout.miss(None, example, self.scheme) for example in held_out))
        with self._timed():
            return holdout.score(locator, held_out, self.scheme, part(progress, 70, 100))

    def run(self, folds: Sequence[Split], progress: Progress) -> None:
        """Score the folds not yet scored. A refusal of the first means that the locator does not apply."""
        waiting = folds[self.folds :]
        for fold, report in zip(waiting, equal_parts(progress, len(waiting)), strict=True):
            score = self.measure(fold, report)
            if self.refusal and not self.folds:
                self.reason = str(self.refusal)
                return
            self.score, self.folds = self.score + score, self.folds + 1

    def tried(self) -> Tried:
        score = self.score
        return Tried(self.name, score.error, score.declined, self.seconds, self.reason, len(score.misses))

    @contextmanager
    def _timed(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - start


def race(candidates: Sequence[Candidate], folds: Sequence[Split], progress: Progress) -> None:
    """Score the candidates fold by fold. One that was left behind catches up if the leader then stumbles."""
    steps, leader = equal_parts(progress, len(candidates) * len(folds)), None
    for count in range(1, len(folds) + 1):
        ordered = [one for one in candidates if one is leader] + [
            one for one in candidates if one is not leader
        ]
        leader = None
        for candidate, report in zip(ordered, steps, strict=False):
            if candidate.refusal and not candidate.folds:
                continue
            candidate.reason = _excuse(candidate, leader, last=count == len(folds)) if leader else ""
            if not candidate.reason:
                candidate.run(folds[:count], report)
            if not candidate.reason and (leader is None or candidate.cost < leader.cost):
                leader = candidate


def fit_best(
    candidates: Sequence[Candidate], examples: Sequence[Example], progress: Progress
) -> tuple[Candidate, Locator]:
    """Fit the best candidate to all examples, or the next best if it refuses."""
    ranked = sorted(candidates, key=lambda one: (bool(one.reason), one.cost, one.traits.blind_rank))
    for candidate in ranked:
        if locator := candidate.fitted(examples, progress):
            for other in ranked:
                if not (other.folds or other.reason):
                    other.reason = _("It was not tried, as there is nobody to measure it on.")
            candidate.reason = ""
            return candidate, locator
        candidate.reason = str(candidate.refusal)
    raise ranked[-1].refusal or Refusal()


def duel(
    challenger: Candidate,
    incumbent: Locator,
    seen: Collection[str],
    examples: Sequence[Example],
    progress: Progress,
) -> tuple[Score, Score] | None:
    """The incumbent's and the challenger's scores on the groups that are new to the incumbent.

    Half of those are held out at a time, so that the challenger gains from the other half.
    """
    folds = holdout.folds(examples, challenger.seed, 2, never_held=seen)
    old, new = Score(), Score()
    for fold, report in zip(folds, equal_parts(progress, len(folds)), strict=True):
        new += challenger.measure(fold, report)
        old += holdout.score(incumbent, fold[1], challenger.scheme)
    return (old, new) if folds else None


def _excuse(candidate: Candidate, leader: Candidate, last: bool) -> str:
    """Why a candidate need not run now, if it need not."""
    enough = leader.traits.good_enough * (1 if last else PATIENCE)
    if candidate.traits.slow and not candidate.folds and leader.score.costs.mean() < enough:
        return _("It was not tried, as “{name}” does well here.").format(name=leader.name)
    if _hopeless(candidate, leader):
        return _("It fell clearly behind “{name}”.").format(name=leader.name)
    return ""


def _hopeless(candidate: Candidate, leader: Candidate) -> bool:
    """Whether it is behind, on the same images, by more than the standard error of the difference."""
    count = len(candidate.score.misses)
    if count < ENOUGH_TO_JUDGE:
        return False
    gaps = candidate.score.costs * candidate.traits.handicap
    gaps -= leader.score.costs[:count] * leader.traits.handicap
    # The leader may yet do badly on the images that the candidate has not met.
    relapse = max(0, leader.score.costs.mean() - leader.score.costs[:count].mean())
    return bool(gaps.mean() - relapse > gaps.std(ddof=1) / count**0.5)
