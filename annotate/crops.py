from dataclasses import dataclass

import numpy as np

from acumark import images
from acumark.locators import WORKING_SIZE
from acumark.points import Array, Pixels
from projects import storage
from projects.models import Target

MARGIN = 0.1


@dataclass(frozen=True)
class Crop:
    """The small picture of a target that a locator sees, and the way between its pixels and the image's."""

    path: str
    image_size: tuple[int, int]
    corner: Array
    extent: Array

    @classmethod
    def of(cls, target: Target, boxed: bool = True, margin: float = MARGIN) -> "Crop":
        size = target.image.width, target.image.height
        box = np.array((boxed and target.box) or (0, 0, *size), float)
        corner = np.maximum(box[:2] - margin * box[2:], 0)
        return cls(
            target.image.path, size, corner, np.minimum(box[:2] + (1 + margin) * box[2:], size) - corner
        )

    @property
    def size(self) -> Array:
        return np.maximum((self.extent * min(WORKING_SIZE / self.extent.max(), 1)).round(), 1)

    def pixels(self) -> Pixels:
        longest_side = int(np.ceil(max(self.image_size) * self.size.max() / self.extent.max()))
        picture = images.decode(storage.read(self.path), longest_side).picture.convert("RGB")
        shrink = np.divide(picture.size, self.image_size)
        left, top = self.corner * shrink
        right, bottom = np.minimum((self.corner + self.extent) * shrink, picture.size)
        return np.asarray(
            picture.resize((int(self.size[0]), int(self.size[1])), box=(left, top, right, bottom))
        )

    def into(self, points: Array) -> Array:
        return np.column_stack([(points[:, :2] - self.corner) * self.size / self.extent, points[:, 2]])

    def back(self, points: Array) -> Array:
        xy = np.minimum(points[:, :2] * self.extent / self.size + self.corner, self.image_size)
        return np.column_stack([xy, points[:, 2]])
