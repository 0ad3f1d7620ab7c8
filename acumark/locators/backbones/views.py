"""A backbone's features over a part of an image, as a grid of cells."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from acumark import weights
from acumark.locators.descriptors import Floats, Picture, Places, Pose

# Both networks were trained on ImageNet's colours.
_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)
_GREY = np.array([[0.299] * 3, [0.587] * 3, [0.114] * 3], np.float32)

Tensors = dict[str, Floats]
Network = Callable[[Floats], Floats]
"""From a normalised image to features shaped (rows, columns, channels)."""


@dataclass(frozen=True)
class View:
    pose: Pose
    """Of a window one cell wide at the middle of the view, so that places within it are in cells."""
    features: Floats
    greyed: bool

    @property
    def corner(self) -> complex:
        """The place of the first cell."""
        rows, columns = self.features.shape[:2]
        return -complex(columns - 1, rows - 1) / 2

    @property
    def cells(self) -> Places:
        rows, columns = np.indices(self.features.shape[:2])
        return np.ravel(self.corner + columns + 1j * rows)

    @property
    def rows(self) -> Floats:
        """A row of features for each cell."""
        return self.features.reshape(-1, self.features.shape[-1])


@dataclass(frozen=True)
class Backbone:
    weights: str
    build: Callable[[Tensors], Network]
    cell_px: int
    crop_cells: int
    """Across the close view of the part."""

    def network(self) -> Network:
        """Refuses if the weights cannot be had."""
        return _built(self.build, weights.path(self.weights))

    def view(self, picture: Picture, pose: Pose, columns: int, rows: int, grey: bool = False) -> View:
        pixels = picture.view(pose, self.cell_px, columns * self.cell_px, rows * self.cell_px)
        return View(pose, self.network()(normalised(pixels @ _GREY if grey else pixels)), grey)


@cache
def _built(build: Callable[[Tensors], Network], file: Path) -> Network:
    return build(load_file(file))


def normalised(pixels: Floats) -> Floats:
    return (pixels - _MEAN) / _DEVIATION


def standardised(values: Floats) -> Floats:
    """Each vector along the last axis, with mean 0 and variance 1."""
    centred = values - values.mean(axis=-1, keepdims=True)
    centred /= np.sqrt(np.einsum("...c,...c", centred, centred) / values.shape[-1] + 1e-6)[..., None]
    return centred
