"""Carries the points of a few annotated reference pictures to a new image, with the registration network.

Templates find likely poses. At each, every reference is registered to the image, and their points are joined
by how well each fits there. The file holds the references: small pictures of the people trained on.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from acumark.deep import tensors
from acumark.deep.course import Course
from acumark.locators import holdout
from acumark.locators.alignment import Aligned, align, fit_pose, upright
from acumark.locators.base import Example, Locator, Progress, Proposal
from acumark.locators.descriptors import Picture, Places, Pose
from acumark.locators.finder import Finder
from acumark.locators.naming import Naming
from acumark.points import Array, Pixels
from acumark.registration import training
from acumark.registration.network import STRIDES, Features, Network, blur, planes, sample, warp
from acumark.registration.training import SIDE
from acumark.schemes.model import Scheme

REFERENCES = 4
"""More did no better, since each holds the labels of all the examples."""
MOST_EXAMPLES = 400
"""Their pictures are all in memory at once."""
CANDIDATES = 2
"""Poses tried for each side."""
SHARPNESS = 10
"""How strongly a better likeness counts in the vote."""
NEAR = 0.03
"""Votes within about this share of the window support each other."""
DOUBTFUL_SPREAD = 0.015
FINDER_WEIGHT = 0.4
"""The templates' share in a fit's merit. The rest is the likeness at the points."""
LEAST_MERIT = 0.65


@dataclass(frozen=True)
class Fit:
    pose: Pose
    shape: Places
    likeness: float
    spread: Array
    """Of the references' votes for each point, as a share of the window."""


@dataclass(frozen=True)
class Atlas(Locator):
    network: Network
    pictures: Pixels
    shapes: Places
    """Each reference's points, in its window."""
    mean: Places
    finder: Finder
    naming: Naming
    usual: tuple[float, float] = (0, 1)
    """The likeness of the examples at a wrong pose, and at the right one."""
    groups: frozenset[str] = frozenset()
    """Those that the network was trained on. They are not stored."""

    def predict(self, image: Pixels) -> Proposal | None:
        merit, best = self.best_fit(Picture(image))
        if merit < LEAST_MERIT:
            return None
        confidence = 1 / (1 + (best.spread / DOUBTFUL_SPREAD) ** 2)
        places, novelty = best.pose.to_image(best.shape), (1 - merit) / (1 - LEAST_MERIT)
        return self.naming.proposal(image, places, best.pose.mirrored, confidence, novelty)

    def best_fit(self, picture: Picture) -> tuple[float, Fit]:
        """With its merit: near 1 for a typical example, and near 0 by chance."""
        (wrong, right), found = self.usual, []
        for match in self.finder.find(picture, CANDIDATES):
            fit = self._again(picture, self.fit_at(picture, match.pose))
            likeness = (fit.likeness - wrong) / max(right - wrong, 1e-3)
            found.append((FINDER_WEIGHT * match.score + (1 - FINDER_WEIGHT) * likeness, fit))
        merit, best = max(found, key=lambda one: one[0])
        return merit, self._again(picture, best)

    def fit_at(self, picture: Picture, pose: Pose) -> Fit:
        seen = _describe(self.network, _window(picture, pose)[None])
        votes, likeness = _carry(self.network, self._features, seen, self.shapes)
        shape, weights = _vote(votes, likeness)
        spread = np.abs(votes - shape).mean(axis=0)
        return Fit(pose, shape, float((weights * likeness).sum(axis=0).mean()), spread)

    def _again(self, picture: Picture, fit: Fit) -> Fit:
        """With the window moved onto the points."""
        return self.fit_at(picture, fit_pose(self.mean, fit.pose.to_image(fit.shape), fit.pose))

    @cached_property
    def _features(self) -> Features:
        return _describe(self.network, self.pictures)

    def to_bytes(self) -> bytes:
        arrays = {
            "pictures": self.pictures,
            "shapes": self.shapes.view(float),
            "mean": self.mean.view(float),
            "frequency": self.naming.frequency,
            "mirror_order": self.naming.mirror_order,
            **{f"finder.{name}": array for name, array in vars(self.finder).items()},
        }
        stored = {name: torch.tensor(array) for name, array in arrays.items()}
        stored |= tensors.prefixed("network", self.network.state_dict())
        return tensors.dump(stored, side=self.naming.side, usual=self.usual)


def fit(
    examples: Sequence[Example], scheme: Scheme, seed: int, progress: Progress, course: Course | None = None
) -> Atlas:
    """The points serve the network only to cut out the body part, the same way up and round."""
    lessons = _Lessons.of(_sampled(examples, seed), scheme)
    wide = [_window(one.picture, one.pose, training.ALIGNED.longest) for one in lessons.aligned]
    network = training.train(wide, lessons.groups, seed, progress, course or Course(), training.ALIGNED)
    return replace(lessons.atlas(network, scheme, seed), groups=frozenset(one.group for one in examples))


def extend(
    locator: Atlas, examples: Sequence[Example], scheme: Scheme, seed: int, progress: Progress, course: Course
) -> Atlas:
    """Take in the held-out people's labels. The others come first, so that the windows show the same side."""
    known, new = ([one for one in examples if (one.group in locator.groups) == it] for it in (True, False))
    progress(0, 1)
    lessons = _Lessons.of(_sampled(known, seed) + _sampled(new, seed, MOST_EXAMPLES // 4), scheme)
    return lessons.atlas(locator.network, scheme, seed)


def load(data: bytes) -> Atlas:
    stored, facts = tensors.parse(data)
    network = Network().eval()
    tensors.fill(network, tensors.below("network", stored))
    arrays = {name: one.numpy() for name, one in stored.items()}
    finder = Finder(**{name: one.numpy() for name, one in tensors.below("finder", stored).items()})
    naming = Naming(arrays["frequency"], arrays["mirror_order"], facts["side"])
    shapes, mean = arrays["shapes"].view(complex), arrays["mean"].view(complex)
    return Atlas(network, arrays["pictures"], shapes, mean, finder, naming, tuple(facts["usual"]))


def _sampled(examples: Sequence[Example], seed: int, most: int = MOST_EXAMPLES) -> list[Example]:
    return [examples[at] for at in holdout.sample(examples, seed, most)]


@dataclass(frozen=True)
class _Lessons:
    mean: Places
    aligned: list[Aligned]
    groups: list[str]
    naming: Naming

    @classmethod
    def of(cls, examples: Sequence[Example], scheme: Scheme) -> Self:
        mean, aligned = upright(*align(examples, scheme.mirror_order))
        naming = Naming.fit(aligned, examples, scheme)
        return cls(*naming.known_only(mean, aligned), [examples[one.index].group for one in aligned], naming)

    def atlas(self, network: Network, scheme: Scheme, seed: int) -> Atlas:
        windows = np.array([_window(one.picture, one.pose) for one in self.aligned])
        shapes = np.array([one.completed(self.mean) for one in self.aligned])
        # One person's many photos share one habit of labelling, so they count for less.
        counts = np.array([self.groups.count(group) for group in self.groups])
        weights = np.isfinite([one.shape for one in self.aligned]) / np.sqrt(counts)[:, None]
        chosen = _typical(shapes, self.groups, 1 / counts)
        features = _describe(network, windows)
        pooled = np.array([_pooled(network, features, shapes, weights, at) for at in chosen])
        finder = Finder.fit(self.aligned, scheme.mirror_order is not None, np.random.default_rng(seed))
        atlas = Atlas(network, windows[chosen], pooled, self.mean, finder, self.naming)
        return replace(atlas, usual=self._usual(atlas, chosen))

    def _usual(self, atlas: Atlas, chosen: Sequence[int]) -> tuple[float, float]:
        """A reference flatters its own person, so with nobody else the examples are given a discount."""
        shown = {self.groups[at] for at in chosen}
        others = [one for one, group in zip(self.aligned, self.groups, strict=True) if group not in shown]
        some = (others or self.aligned)[:: len(others or self.aligned) // 12 + 1]
        wrong, right = (
            float(np.median([atlas.fit_at(one.picture, one.pose.moved(0, turn)).likeness for one in some]))
            for turn in (1j, 1)
        )
        return wrong, right if others else wrong + 0.6 * (right - wrong)


def _typical(shapes: Places, groups: Sequence[str], weights: Array) -> list[int]:
    """Few examples such that every shape is near one of them, and of different people while any are left."""
    apart = np.array([np.abs(shape - shapes).mean(axis=1) for shape in shapes])
    chosen: list[int] = []
    nearest = np.full(len(shapes), np.inf)
    while len(chosen) < min(REFERENCES, len(shapes)):
        costs = np.minimum(apart, nearest) @ weights
        shown = [groups[at] for at in chosen]
        left = (at for at in range(len(shapes)) if at not in chosen)
        chosen.append(min(left, key=lambda at: (shown.count(groups[at]), costs[at])))
        nearest = np.minimum(nearest, apart[chosen[-1]])
    return chosen


def _pooled(network: Network, features: Features, shapes: Places, weights: Array, at: int) -> Places:
    """Every example's points, carried to one of them. So all the labels count, and their noise averages out."""
    votes, likeness = _carry(network, features, [one[at : at + 1] for one in features], shapes)
    likeness[at] = np.delete(likeness, at, axis=0).max(axis=0, initial=0)
    return _vote(votes, likeness, weights)[0]


def _window(picture: Picture, pose: Pose, pixels: int = SIDE) -> Pixels:
    """With more pixels than the window's side, it shows a margin."""
    return np.asarray(picture.view(pose, SIDE, pixels, pixels), np.uint8)


@torch.no_grad()
def _describe(network: Network, windows: Pixels) -> Features:
    return network.describe(planes(torch.tensor(windows)))


@torch.no_grad()
def _carry(network: Network, sources: Features, target: Features, shapes: Places) -> tuple[Places, Array]:
    """Each source's shape in the one target, and how alike the two look round each point."""
    target = [one.expand_as(source) for one, source in zip(target, sources, strict=True)]
    field = network(sources, target)[-1]
    likeness = blur((sources[-1] * warp(target[-1], field, STRIDES[-1])).sum(1, keepdim=True), 5)
    places: Tensor = torch.tensor(np.stack([shapes.real, shapes.imag], axis=-1)[:, None] + 0.5).float()
    x, y, alike = sample(torch.cat([field / SIDE, likeness], dim=1), places)[:, :, 0].double().unbind(1)
    return shapes + x.numpy() + 1j * y.numpy(), alike.numpy()


def _vote(votes: Places, likeness: Array, counts: Array | float = 1) -> tuple[Places, Array]:
    """For each point, the mean of the votes round the best supported one, and their weights."""
    trust = counts * np.exp(SHARPNESS * (likeness - likeness.max(axis=0)))
    support = np.array([(trust * _closeness(vote - votes)).sum(axis=0) for vote in votes])
    shape = np.take_along_axis(votes, support.argmax(axis=0)[None], axis=0)[0]
    for _ in range(3):
        weights = trust * _closeness(votes - shape)
        weights /= weights.sum(axis=0)
        shape = (weights * votes).sum(axis=0)
    return shape, weights


def _closeness(offsets: Places) -> Array:
    return 1 / (1 + np.abs(offsets / NEAR) ** 2)
