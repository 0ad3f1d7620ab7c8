"""The default locator. It needs no downloaded weights, and learns any body part from one image upwards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from acumark.locators.alignment import align, fit_pose
from acumark.locators.base import Example, Progress, Proposal, pack, unpack
from acumark.locators.descriptors import CHANNELS, Floats, Picture, Places, Pose
from acumark.locators.finder import Finder
from acumark.locators.refiner import STAGES, Refiner, anchors, fit_stage
from acumark.points import Pixels
from acumark.schemes.model import Scheme

CANDIDATES = 2
LOOK_CELLS = 16
FLOOR = 0.3


@dataclass(frozen=True)
class Sift:
    finder: Finder
    refiner: Refiner
    looks: Floats
    known: NDArray[np.bool_]
    mirror_order: NDArray[np.intp]

    def candidates(self, picture):
        out = []
        for score, pose in self.finder.find(picture, CANDIDATES):
            places = pose.to_image(self.refiner.mean)
            for number in range(len(STAGES)):
                pose, places = self.refiner.step(number, picture, pose, places)
            likeness = (_looks(picture, pose, pose.to_window(places)) * self.looks).sum(axis=1)
            out.append((score, likeness, pose, places))
        return out

    def predict(self, image: Pixels) -> Proposal | None:
        _, likeness, pose, places = max(
            self.candidates(Picture(image)), key=lambda c: c[1].mean() + 0.3 * c[0] - 0.08 * c[2].mirrored
        )
        if likeness.mean() < FLOOR:
            return None
        xy, confidence = np.full((len(self.known), 2), np.nan), np.zeros(len(self.known))
        xy[self.known], confidence[self.known] = np.column_stack([places.real, places.imag]), likeness
        order = self.mirror_order if pose.mirrored else slice(None)
        return Proposal.within(image, xy[order], confidence[order])

    def to_bytes(self) -> bytes:
        return pack(
            **vars(self.finder),
            mean=self.refiner.mean,
            looks=self.looks,
            known=self.known,
            mirror_order=self.mirror_order,
            **{f"stage{number}": weights for number, weights in enumerate(self.refiner.weights)},
        )


def fit(examples: Sequence[Example], scheme: Scheme, seed: int, progress: Progress) -> Sift:
    from dataclasses import replace

    rng = np.random.default_rng(seed)
    mean, aligned = align(examples, scheme.mirror_order)
    known = np.isfinite(mean)
    mean, aligned = mean[known], [replace(one, shape=one.shape[known]) for one in aligned]
    finder = Finder.fit(aligned, scheme.mirror_order is not None, rng)
    weights = []
    for number, stage in enumerate(STAGES, 1):
        weights.append(fit_stage(stage, mean, aligned, rng))
        progress(number, len(STAGES))
    looks = np.mean(
        [_looks(one.picture, one.pose, np.where(np.isfinite(one.shape), one.shape, mean)) for one in aligned],
        axis=0,
    )
    looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-6
    return Sift(finder, Refiner(mean, weights), looks, known, np.array(scheme.mirror_order or (), np.intp))


def load(data: bytes) -> Sift:
    finder = Finder(*unpack(data, "templates", "offsets", "sizes"))
    mean, *weights = unpack(data, "mean", *(f"stage{number}" for number in range(len(STAGES))))
    return Sift(finder, Refiner(mean, weights), *unpack(data, "looks", "known", "mirror_order"))


def _looks(picture: Picture, pose: Pose, shape: Places) -> Floats:
    values = picture.describe(pose, LOOK_CELLS, shape[None])[0].reshape(len(shape), -1, CHANNELS)
    values = values - values.mean(axis=(0, 1))
    values = values.reshape(len(shape), -1)
    return values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-6)
