"""The views that are taken of one image, kept so that a cross-validation pays for each only once."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from acumark.locators.backbones.views import Backbone, View
from acumark.locators.base import Example
from acumark.locators.descriptors import Picture, Pose

MARGIN = 1.05
"""The close view's side, over the window's."""
WIDE_CELLS = 12
GREY_SHARE = 0.15
"""Of the views to learn from: these lose their colour, so that a grey image is no stranger."""


class Bearing(NamedTuple):
    """One of the eight ways to turn and mirror an image."""

    quarters: int
    mirrored: bool

    @classmethod
    def of(cls, pose: Pose) -> "Bearing":
        return cls(round(float(np.angle(pose.side)) / (np.pi / 2)) % 4, pose.mirrored)


@dataclass
class Sights:
    backbone: Backbone
    picture: Picture
    wholes: dict[tuple[Bearing, int], View] = field(default_factory=dict)
    closes: list[View] = field(default_factory=list)
    wides: list[View] = field(default_factory=list)

    @classmethod
    def of(cls, backbone: Backbone, example: Example) -> "Sights":
        if backbone not in example.memo:
            example.memo[backbone] = cls(backbone, Picture(example.load()))
        return example.memo[backbone]

    @property
    def side(self) -> float:
        """Of a square with the image's area, but more for a very thin image, to bound the work on it."""
        size = self.picture.size
        return max((size.real * size.imag) ** 0.5, abs(size) / 2.5)

    def whole(self, bearing: Bearing, cells: int) -> View:
        if (bearing, cells) not in self.wholes:
            size, cell = self.picture.size, self.side / cells
            columns, rows = (max(2, round(length / cell)) for length in (size.real, size.imag))
            if bearing.quarters % 2:
                columns, rows = rows, columns
            pose = Pose(size / 2, cell * 1j**bearing.quarters, bearing.mirrored)
            self.wholes[bearing, cells] = self.backbone.view(self.picture, pose, columns, rows)
        return self.wholes[bearing, cells]

    def close(self, window: Pose, grey: bool = False) -> View:
        cells = self.backbone.crop_cells
        return self.backbone.view(self.picture, window.moved(0, MARGIN / cells), cells, cells, grey)

    def shaken_closes(self, window: Pose, count: int, rng: Generator) -> list[View]:
        """Close views from windows about as wrong as the search leaves them."""
        usable = [view for view in self.closes if _facing(view, window, 0.4)]
        while len(usable) < count:
            shift, factor = rng.uniform(-1, 1, 4).view(complex) * (0.06, 0.15)
            grey = rng.random() < GREY_SHARE
            usable.append(self.close(window.moved(shift, np.exp(factor)), grey))
        self.closes = usable
        return usable

    def shaken_wides(self, window: Pose, count: int, rng: Generator) -> list[View]:
        """Views in which the part is smaller, turned and off-centre, as it may be in other images."""
        usable = [view for view in self.wides if _facing(view, window, 0.9)]
        while len(usable) < count:
            cells, turn = np.exp(rng.uniform(np.log(3.5), np.log(10))), rng.uniform(-0.7, 0.7)
            shift = complex(*rng.uniform(-0.5, 0.5, 2)) * (WIDE_CELLS / cells - 0.8)
            pose, grey = window.moved(shift, np.exp(1j * turn) / cells), rng.random() < GREY_SHARE
            usable.append(self.backbone.view(self.picture, pose, WIDE_CELLS, WIDE_CELLS, grey))
        self.wides = usable
        return usable


def _facing(view: View, window: Pose, radians: float) -> bool:
    """Each fit aligns its examples afresh, and may want this one another way round than the last did."""
    turn = abs(float(np.angle(view.pose.side / window.side)))
    return view.pose.mirrored == window.mirrored and turn < radians
