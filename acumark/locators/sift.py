"""The locator that learns any body part from one image upwards and needs no downloaded weights.

Templates find a few likely poses, the refiner fits the points at each, and the fit that looks most like the
examples wins. If none looks enough like them, the image is declined.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from acumark.locators.alignment import Aligned, align
from acumark.locators.base import Example, Locator, Progress, Proposal, pack, unpack, unpack_fields
from acumark.locators.descriptors import CHANNELS, Floats, Picture, Places, Pose
from acumark.locators.finder import Finder, Match
from acumark.locators.naming import Naming
from acumark.locators.refiner import STAGES, Refiner, fit_stage
from acumark.points import Pixels
from acumark.schemes.model import Scheme

CANDIDATES = 2
"""Poses tried for each side."""
LOOK_CELLS = 16
FINDER_WEIGHT = 0.3
"""The templates' share in a fit's merit. The rest is the likeness at the points."""
LEAST_MERIT = 0.3
"""Below this, any image is declined."""


@dataclass(frozen=True)
class Fit:
    merit: float
    likeness: Floats
    """At each point, the correlation of its descriptor with the examples' mean."""
    places: Places
    mirrored: bool


@dataclass(frozen=True)
class Sift(Locator):
    finder: Finder
    refiner: Refiner
    looks: Floats
    """The mean descriptor of each point that the refiner knows."""
    naming: Naming
    least_merit: float = LEAST_MERIT

    def predict(self, image: Pixels) -> Proposal | None:
        best = self.best_fit(Picture(image))
        if best.merit < self.least_merit:
            return None
        confidence = np.clip(best.likeness, 0, 1).astype(float) ** 2
        novelty = (1 - best.merit) / (1 - self.least_merit)
        return self.naming.proposal(image, best.places, best.mirrored, confidence, novelty)

    def to_bytes(self) -> bytes:
        return pack(
            **vars(self.finder),
            **vars(self.naming),
            **{f"stage{number}": weights for number, weights in enumerate(self.refiner.weights)},
            mean=self.refiner.mean,
            looks=self.looks,
            least_merit=self.least_merit,
        )

    def best_fit(self, picture: Picture) -> Fit:
        fits = [self._fit(picture, match) for match in self.finder.find(picture, CANDIDATES)]
        return max(fits, key=lambda fit: fit.merit)

    def _fit(self, picture: Picture, match: Match) -> Fit:
        pose, shape = self.refiner.refine(picture, match.pose)
        likeness = (_looks(picture, pose, shape) * self.looks).sum(axis=1)
        merit = FINDER_WEIGHT * match.score + (1 - FINDER_WEIGHT) * float(likeness.mean())
        return Fit(merit, likeness, pose.to_image(shape), pose.mirrored)


def fit(examples: Sequence[Example], scheme: Scheme, seed: int, progress: Progress) -> Sift:
    rng, steps = np.random.default_rng(seed), len(STAGES) + 2
    mean, aligned = align(examples, scheme.mirror_order)
    naming = Naming.fit(aligned, examples, scheme)
    mean, aligned = naming.known_only(mean, aligned)
    progress(1, steps)
    finder = Finder.fit(aligned, scheme.mirror_order is not None, rng)
    weights: list[Floats] = []
    for stage in STAGES:
        progress(2 + len(weights), steps)
        weights.append(fit_stage(stage, mean, aligned, rng))
    locator = Sift(finder, Refiner(mean, weights), _mean_looks(mean, aligned), naming)
    least_merit = _least_merit(locator, aligned, len({example.group for example in examples}))
    progress(steps, steps)
    return replace(locator, least_merit=least_merit)


def load(data: bytes) -> Sift:
    finder = unpack_fields(data, Finder)
    mean, *weights = unpack(data, "mean", *(f"stage{number}" for number in range(len(STAGES))))
    looks, least = unpack(data, "looks", "least_merit")
    return Sift(finder, Refiner(mean, weights), looks, unpack_fields(data, Naming), float(least))


def _least_merit(locator: Sift, examples: Sequence[Aligned], groups: int) -> float:
    """A share of what the examples themselves reach: from a little over half to three quarters.

    A smooth back never matches as well as a hand, so no fixed bar suits both. And the fewer people a
    locator has seen, the more their own images flatter it.
    """
    merits = [locator.best_fit(one.picture).merit for one in examples[:: len(examples) // 7 + 1]]
    return max(LEAST_MERIT, float(np.median(merits)) * (0.76 - 0.2 / groups**0.5))


def _mean_looks(mean: Places, examples: Sequence[Aligned]) -> Floats:
    looks = [_looks(one.picture, one.pose, one.completed(mean)) for one in examples]
    return _unit(np.sum(looks, axis=0, where=np.isfinite([one.shape for one in examples])[..., None]))


def _looks(picture: Picture, pose: Pose, shape: Places) -> Floats:
    """A descriptor for each point, such that the dot product of two is their correlation."""
    values = picture.describe(pose, LOOK_CELLS, shape[None]).reshape(len(shape), -1, CHANNELS)
    return _unit((values - values.mean(axis=(0, 1))).reshape(len(shape), -1))


def _unit(rows: Floats) -> Floats:
    # The small addition keeps rounding noise on a blank image from counting as a pattern.
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-2)
