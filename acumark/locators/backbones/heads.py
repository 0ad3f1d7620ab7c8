"""The locator on a backbone: search the whole image, look closely at the best finds, and polish one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from acumark.locators.alignment import fit_pose
from acumark.locators.backbones.judge import Judge, Norms
from acumark.locators.backbones.search import Search
from acumark.locators.backbones.shape import Shape
from acumark.locators.backbones.sights import Bearing, Sights
from acumark.locators.backbones.views import Backbone, View
from acumark.locators.backbones.votes import Votes
from acumark.locators.base import Example, Locator, Proposal, pack, unpack, unpack_fields
from acumark.locators.descriptors import Floats, Picture, Places, Pose
from acumark.locators.finder import Match, distance
from acumark.locators.naming import Naming
from acumark.locators.refiner import polish
from acumark.points import Array, Pixels

FINER, SMALLER = 1.4, 0.5
"""The wider search also looks in so much more detail, for a part of this share of its usual size."""
RIVAL = 0.75
"""The share of the best find's score that earns the runner-up a close look too."""
WELL_FRAMED = 0.13
"""How far from the close view the part may turn out to lie before another is taken."""
SURE = 0.85
"""A merit that needs no wider search."""


@dataclass(frozen=True)
class Habits:
    """How the part lay in the examples."""

    size: float
    """The window's side, over that of a square as large as the image."""
    cells: int
    quarters: NDArray[np.intp]
    """The usual quarter turns of an unmirrored part."""
    mirror: float
    """Multiplies the merit of a mirrored find. At 0, none is sought."""

    def bearings(self, usual: bool) -> list[Bearing]:
        turns = [turn for turn in range(4) if (turn in self.quarters) == usual]
        mirrored = [Bearing(-turn % 4, mirrored=True) for turn in turns if self.mirror]
        return [Bearing(turn, mirrored=False) for turn in turns] + mirrored


@dataclass(frozen=True)
class Fit:
    window: Pose
    """Of the close view."""
    pose: Pose
    places: Places
    heat: Array
    familiarity: Array
    merit: float


@dataclass(frozen=True)
class Heads(Locator):
    backbone: Backbone
    habits: Habits
    search: Search
    votes: Votes
    shape: Shape
    judge: Judge
    norms: Norms
    naming: Naming
    polishing: Sequence[Floats]

    def predict(self, image: Pixels) -> Proposal | None:
        return self._propose(image, Sights(self.backbone, Picture(image)))

    def predict_example(self, example: Example) -> Proposal | None:
        return self._propose(example.load(), Sights.of(self.backbone, example))

    def to_bytes(self) -> bytes:
        parts = self.habits, self.search, self.votes, self.shape, self.judge, self.norms, self.naming
        arrays = {name: array for one in parts for name, array in vars(one).items()}
        return pack(**arrays, polishing=self.polishing)

    def best_fit(self, sights: Sights) -> Fit:
        """Try the usual bearings, and the rest only if those give nothing convincing."""
        size, cells = self.habits.size * sights.side, self.habits.cells
        usual, unusual = (self.habits.bearings(usual) for usual in (True, False))
        best = self._best_of(sights, [self.search.find(sights.whole(one, cells), size) for one in usual])
        if best.merit >= max(SURE, self.norms.least_merit):
            return best
        views: list[tuple[View, float]] = [(sights.whole(one, cells), size) for one in unusual]
        views += [(sights.whole(one, round(FINER * cells)), SMALLER * size) for one in usual[:2]]
        other = self._best_of(sights, [self.search.find(*view) for view in views])
        return max(best, other, key=self._rank)

    def _propose(self, image: Pixels, sights: Sights) -> Proposal | None:
        fit = self.best_fit(sights)
        if fit.merit < self.norms.least_merit:
            return None
        shape = polish(sights.picture, fit.pose, fit.pose.to_window(fit.places), self.polishing)
        places = fit.pose.to_image(shape)
        oddity = np.abs(places - self.shape.plausible(places, fit.pose)) / abs(fit.pose.side)
        confidence = self.norms.confidence(fit.heat, fit.merit, oddity)
        return self.naming.proposal(
            image, places, fit.pose.mirrored, confidence, self.norms.novelty(fit.merit)
        )

    def _best_of(self, sights: Sights, matches: list[Match]) -> Fit:
        first, *rest = sorted(matches, key=lambda match: -match.score)
        rivals = [match for match in rest[:1] if match.score > RIVAL * first.score]
        best = max((self._look(sights, match.pose) for match in (first, *rivals)), key=self._rank)
        if distance(best.pose, best.window) > WELL_FRAMED:
            return max(best, self._look(sights, best.pose), key=self._rank)
        return best

    def _look(self, sights: Sights, window: Pose) -> Fit:
        view = sights.close(window)
        pose = self.search.find(view, abs(window.side)).pose
        places = self.shape.plausible(self.votes.cast(view, pose, self.shape.mean), pose)
        heat, familiarity = self.votes.heat_at(view, places), self.judge.familiarity(view, places)
        pose = fit_pose(self.shape.mean, places, pose)
        return Fit(window, pose, places, heat, familiarity, self.norms.merit(heat, familiarity))

    def _rank(self, fit: Fit) -> float:
        return fit.merit * (self.habits.mirror if fit.pose.mirrored else 1)


_PARTS = Habits, Search, Votes, Shape, Judge, Norms, Naming


def load(backbone: Backbone, data: bytes) -> Heads:
    parts = {kind.__name__.lower(): unpack_fields(data, kind) for kind in _PARTS}
    (polishing,) = unpack(data, "polishing")
    # Missing weights should stop a job at its start, with their own message.
    backbone.network()
    return Heads(backbone, polishing=list(polishing), **parts)
