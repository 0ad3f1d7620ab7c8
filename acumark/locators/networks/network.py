"""What a network must do to serve as a locator."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from acumark.augment import FILL, Augmentation, Size
from acumark.deep.loop import Batch
from acumark.locators.base import Progress
from acumark.locators.networks.layout import Layout
from acumark.locators.networks.loader import Loader, normalised, stacked
from acumark.points import Array, Pixels


@dataclass(frozen=True)
class Recipe:
    span: int
    """Images are scaled so that the diagonal of the points' box is usually so many pixels."""
    window: int
    """The side of the crops that it trains on."""
    batch: int
    steps: int
    """For a hundred examples."""
    rate: float
    augmentation: Augmentation
    bar: float
    """An image is declined where its points have less than this share of the examples' strength."""
    weight_decay: float = 0.05
    rate_factors: Mapping[str, float] = field(default_factory=dict)

    @property
    def size(self) -> Size:
        return self.window, self.window


@dataclass(frozen=True)
class Finding:
    """One hand, face or other part."""

    xy: Array
    """NaN where there is no trace of a point."""
    strength: Array
    """From 0 to 1: how clearly each point was seen."""
    corners: Array | None = None
    """Of its box: the least x and y, and the greatest."""


class Network(nn.Module, ABC):
    recipe: ClassVar[Recipe]

    def __init__(self, count: int) -> None:
        super().__init__()
        self.count = count

    @classmethod
    def make(cls, count: int) -> Self:
        """For so many points, and laid out in memory as convolutions like best."""
        return cls(count).to(memory_format=torch.channels_last)

    def prepare(self) -> None:
        """Before any training."""

    def batch(self, loader: Loader, step: int) -> Batch:
        return stacked(loader.samples(step, self.recipe.batch, self.recipe.size, aimed=True))

    @abstractmethod
    def loss(self, *batch: Tensor) -> Tensor: ...

    def finish(self, loader: Loader, layout: Layout, progress: Progress) -> None:
        """Learn what needs no gradients, once the layers are trained."""

    @abstractmethod
    def find(self, image: Pixels, layout: Layout) -> list[Finding]:
        """In an image at the scale of training, with the clearest first."""


def as_input(image: Pixels, multiple: int) -> Tensor:
    """A batch of one, filled on the right and below to a multiple of so many pixels."""
    rows, columns = (-side % multiple for side in image.shape[:2])
    filled = np.pad(image, ((0, rows), (0, columns), (0, 0)), constant_values=FILL)
    return normalised(torch.from_numpy(filled)[None])
