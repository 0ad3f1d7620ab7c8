"""The networks' data loader: small copies of the examples, augmented afresh for each step of training."""

import random
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from acumark.augment import FILL, Augmentation, Size
from acumark.locators.base import Example, Progress
from acumark.points import Array, Pixels, placed

WANDERING = 0.12
"""The share of aimed samples that look anywhere in the image, so that the background is learnt too."""
CONTRAST = 58
"""The usual deviation of a photo's values."""
MOST_BYTES = 400 * 2**20
_FINE_JPEG = (
    cv2.IMWRITE_JPEG_QUALITY,
    95,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
)


@dataclass(frozen=True)
class Sample:
    image: Pixels
    points: Array
    """Rows of x, y and visibility. Those that left the frame are absent."""
    index: int
    """Which of the examples this is."""


class _Images:
    """A list of images that keeps them as JPEG once it has filled its share of memory."""

    def __init__(self) -> None:
        self._kept: list[Any] = []
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._kept)

    def __getitem__(self, index: int) -> Pixels:
        kept = self._kept[index]
        return np.asarray(kept if kept.ndim == 3 else cv2.imdecode(kept, cv2.IMREAD_COLOR), np.uint8)

    def append(self, image: Pixels) -> None:
        self._bytes += image.nbytes
        self._kept.append(image if self._bytes <= MOST_BYTES else cv2.imencode(".jpg", image, _FINE_JPEG)[1])


class Loader:
    """What it gives follows from the seed and the step or key alone, so a resumed training sees the same."""

    def __init__(
        self,
        examples: Sequence[Example],
        longest: int,
        augmentation: Augmentation,
        seed: int,
        progress: Progress | None = None,
    ) -> None:
        """Each image is read once, and kept at `longest` pixels on its longer side."""
        self.augmentation = replace(augmentation, random_crop=0)  # a sample's window is its crop
        self.seed = seed
        self.groups = [example.group for example in examples]
        self.images = _Images()
        self.points: list[Array] = []
        for done, example in enumerate(examples, 1):
            image, factors = resized(example.load(), longest)
            self.images.append(image)
            self.points.append(example.points * (*factors, 1))
            if progress:
                progress(done, len(examples))
        # Many photos of one person teach more than one does, but less than as many people would.
        sizes = Counter(self.groups)
        self._odds = list(accumulate(sizes[group] ** -0.5 for group in self.groups))

    def __len__(self) -> int:
        return len(self.images)

    def pick(self, key: int | str, count: int) -> list[int]:
        source = random.Random(f"{self.seed} {key} pick")
        return source.choices(range(len(self)), cum_weights=self._odds, k=count)

    def sample(self, index: int, key: int | str, window: Size, aim: Array | None = None) -> Sample:
        """An augmented view of this width and height, not rescaled to fit.

        The middle of the image, or with `aim` that of its points, is put at the window's middle plus `aim`.
        The augmentation's shift, as a share of the window, comes on top.
        """
        image, points = self.images[index], self.points[index]
        change = self.augmentation.draw(window, f"{self.seed} {key}")
        middle, xy = np.divide(image.shape[1::-1], 2), points[placed(points), :2]
        matrix = change.matrix.copy()
        if aim is not None and len(xy):
            middle = (xy.min(axis=0) + xy.max(axis=0)) / 2
            matrix[:, 2] += aim
        matrix[:, 2] += matrix[:, :2] @ (np.divide(window, 2) - middle)
        change = replace(change, matrix=matrix, size=window)
        return Sample(change.pixels(image), change.points(points), index)

    def samples(self, step: int | str, count: int, window: Size, aimed: bool = False) -> list[Sample]:
        found = []
        for slot, index in enumerate(self.pick(step, count)):
            key = f"{step} {slot}"
            found.append(self.sample(index, key, window, self._aim(index, key) if aimed else None))
        return found

    def source(self, key: int | str) -> np.random.Generator:
        """For a network's own draws."""
        return np.random.default_rng(zlib.crc32(f"{self.seed} {key}".encode()))

    def _aim(self, index: int, key: str) -> Array:
        chance, *shares = self.source(key).random(3)
        return np.subtract(shares, 0.5) * self.images[index].shape[1::-1] * (chance < WANDERING)


def stacked(samples: Sequence[Sample]) -> tuple[Pixels, np.ndarray]:
    """Images and points, as a batch for the training loop."""
    return np.stack([one.image for one in samples]), np.array([one.points for one in samples], np.float32)


def resized(image: Pixels, longest: int) -> tuple[Pixels, Array]:
    """An RGB copy with so many pixels on its longer side, and the factors on x and y that lead to it."""
    size = np.array(image.shape[1::-1])
    wanted = np.maximum(np.round(size * longest / size.max()), 1).astype(int)
    method = cv2.INTER_AREA if longest < size.max() else cv2.INTER_LINEAR
    copy = np.asarray(cv2.resize(image, wanted.tolist(), interpolation=method), np.uint8)
    return np.dstack([copy] * 3) if copy.ndim == 2 else copy, wanted / size


def normalised(images: Tensor) -> Tensor:
    """From bytes shaped (images, rows, columns, 3) to a network's input, in which the fill's grey is 0."""
    return (images.to(torch.float32).permute(0, 3, 1, 2) - FILL) / CONTRAST
