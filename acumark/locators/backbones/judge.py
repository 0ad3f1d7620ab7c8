"""Judges a find, by its heat and by the nearest match of each point's features among the examples'."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from acumark.locators.backbones.search import bells
from acumark.locators.backbones.views import View
from acumark.locators.descriptors import Floats, Places
from acumark.points import Array

SHRINKAGE = 0.3
MOST_REMEMBERED = 2000
WIDTH = 0.6
"""Of the bell of cells that describes a place."""
LEAST_USUAL, LONE_FAMILIARITY = 0.05, 0.2
LEAST_SPREAD = 0.05
LEAST_MERITS = (0.6, 0.8)
"""Whatever the examples' spread, the bar for a proposal lies between these."""
LEEWAY, SMALL_SAMPLE_LEEWAY = 2, 16
"""How many spreads below the usual merit an image is declined. The second is divided among the groups."""
ODDITY, DOUBTFUL_EVIDENCE = 4, 0.75


@dataclass(frozen=True)
class Judge:
    centre: Floats
    whitening: Floats
    """Plays down what varies most, such as skin against background, so that finer traits count."""
    remembered: Floats

    @classmethod
    def fit(cls, views: Sequence[View], found: Sequence[Places], groups: Sequence[str]) -> tuple[Self, Array]:
        """The judge, and how familiar each view's points are from the other groups alone, or 0."""
        rows = np.concatenate([view.rows for view in views])
        centre = rows.mean(axis=0)
        rows -= centre
        variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
        whitening = axes / np.sqrt(np.abs(variances) + SHRINKAGE * variances.mean() + 1e-4)
        looks = np.array([_looks(*pair, centre, whitening) for pair in zip(views, found, strict=True)])
        kept = np.random.default_rng(0).permutation(looks[..., 0].size)[:MOST_REMEMBERED]
        owners, points = np.divmod(kept, looks.shape[1])
        remembered, owning = looks[owners, points], np.array(groups)[owners]
        strangers = [
            (look @ remembered.T).max(axis=1, where=owning != group, initial=0)
            for look, group in zip(looks, groups, strict=True)
        ]
        return cls(centre, whitening, remembered), np.array(strangers, float)

    def familiarity(self, view: View, places: Places) -> Array:
        """A cosine for each place in the image."""
        looks = _looks(view, places, self.centre, self.whitening)
        return (looks @ self.remembered.T).max(axis=1).astype(float)


@dataclass(frozen=True)
class Norms:
    """What an ordinary image of a new person reaches at each point, and what is too little."""

    usual_heat: Array
    usual_familiarity: Array
    least_merit: float

    @classmethod
    def fit(cls, heat: Array, familiarity: Array, groups: int) -> Self:
        """From the examples' own values, shaped (views, points).

        With few groups, those overstate a new person's heat, and understate both familiarity and spread.
        """
        if groups == 1:
            familiarity = np.full_like(heat, LONE_FAMILIARITY)
        medians = np.maximum(np.median([heat, familiarity], axis=1), LEAST_USUAL)
        own = cls(medians[0], medians[1], least_merit=0)
        merits = [own.merit(*pair) for pair in zip(heat, familiarity, strict=True)]
        spread = max(float(np.std(merits)), LEAST_SPREAD)
        least = float(np.clip(1 - (LEEWAY + SMALL_SAMPLE_LEEWAY / groups) * spread, *LEAST_MERITS))
        return cls(own.usual_heat * (1 - 0.3 / groups), own.usual_familiarity * (1 + 0.6 / groups), least)

    def merit(self, heat: Array, familiarity: Array) -> float:
        """About 1 for an ordinary image."""
        warmth = heat.sum() / self.usual_heat.sum()
        return float(0.6 * warmth + 0.4 * familiarity.sum() / self.usual_familiarity.sum())

    def novelty(self, merit: float) -> float:
        """1 for an image that is only just proposed for."""
        return (1.1 - merit) / (1.1 - self.least_merit)

    def confidence(self, heat: Array, merit: float, oddity: Array) -> Array:
        """`oddity` is each point's distance from a plausible shape, as a share of the window."""
        evidence = (heat / self.usual_heat + merit) / 2 - ODDITY * oddity
        return 0.5 + 0.5 * np.tanh(4 * (evidence - DOUBTFUL_EVIDENCE))


def _looks(view: View, places: Places, centre: Floats, whitening: Floats) -> Floats:
    shares = bells(view.cells, view.pose.to_window(places), WIDTH).T
    looks = (shares / shares.sum(axis=1, keepdims=True) @ view.rows - centre) @ whitening
    return looks / (np.linalg.norm(looks, axis=1, keepdims=True) + 1e-2)
