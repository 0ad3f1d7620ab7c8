"""Seeded augmentation of an image together with its points, for exports, notebooks and training loops."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from acumark.exports.options import ExportOptions
from acumark.points import Array, Pixels, blank
from acumark.regions import Regions, moving

Size = tuple[int, int]

FILL = 114
"""The grey beyond the original's edge. A reflection there would show limbs that have no labels."""
LUMA = (0.299, 0.587, 0.114)
NOISE_ROWS = 128
OTHER_SIDE = {"left": "right", "right": "left"}


@dataclass(frozen=True, eq=False)
class Example:
    image: Pixels
    points: Array
    box: list[float] | None
    side: str
    regions: Regions = field(default_factory=dict)


@dataclass(frozen=True, slots=True, eq=False)
class Change:
    """One draw of an augmentation. It can move any number of targets in the same image."""

    matrix: Array
    """2 x 3: from a place in the image to its place in the copy."""
    size: Size
    order: Sequence[int] | None
    """In a mirrored copy, the point that each one was before."""
    tones: tuple[float, ...]
    """Factors on contrast, saturation, red, green and blue."""
    noise: float
    noise_seed: int
    blur: float = 0
    """The Gaussian's deviation, in pixels of the copy."""

    def points(self, points: Array) -> Array:
        return move_points(points if self.order is None else points[list(self.order)], self.matrix, self.size)

    def regions(self, regions: Regions, mirror: Mapping[str, str] | None = None) -> Regions:
        """`mirror` is a scheme's `region_mirror`. Without it, names that end in `_L` and `_R` swap."""
        if self.order is not None:
            regions = {(mirror or {}).get(name) or _other_side(name): each for name, each in regions.items()}
        return moving.move(regions, self.matrix, self.size)

    def box(self, box: Sequence[float] | None) -> list[float] | None:
        return move_box(box, self.matrix, self.size)

    def side(self, side: str) -> str:
        return side if self.order is None else OTHER_SIDE.get(side, side)

    def pixels(self, image: Pixels) -> Pixels:
        """For an RGB or a grey image."""
        import cv2  # slow to load, and an export without images moves only the points

        # OpenCV counts from the first pixel's centre, and Acumark from its corner.
        matrix = self.matrix.copy()
        matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5
        toned = cv2.transform(image, self._colour_matrix(grey=image.ndim == 2))
        copy = np.asarray(cv2.warpAffine(toned, matrix, self.size, borderValue=(FILL,) * 3), np.uint8)
        if self.blur:
            cv2.GaussianBlur(copy, (0, 0), self.blur, copy)
        source = np.random.default_rng(self.noise_seed)
        for top in range(0, len(copy) if self.noise else 0, NOISE_ROWS):  # in strips, to spare memory
            strip = copy[top : top + NOISE_ROWS]
            noise = source.standard_normal(strip.shape, np.float32) * np.float32(255 * self.noise)
            strip[:] = cv2.add(strip, noise, dtype=cv2.CV_8U)
        return copy

    def _colour_matrix(self, grey: bool) -> Array:
        contrast, saturation, *gains = self.tones
        mix = np.eye(1) if grey else saturation * np.eye(3) + (1 - saturation) * np.array(LUMA)
        about_mid_grey = np.column_stack([contrast * mix, np.full(len(mix), 127.5 * (1 - contrast))])
        return about_mid_grey * np.array(gains[: len(mix)])[:, None]


@dataclass(frozen=True)
class Augmentation:
    """The largest change of each kind, as in `ExportOptions`. Each is drawn evenly up to that."""

    rotation: float = ExportOptions.rotation
    scale: float = ExportOptions.scale
    shift: float = ExportOptions.shift
    random_crop: float = ExportOptions.random_crop
    colour: float = ExportOptions.colour
    noise: float = ExportOptions.noise
    mirror_order: Sequence[int] | None = None
    """A scheme's `mirror_order`. Without one, nothing is mirrored."""
    blur: float = 0
    """In pixels. Half of the copies stay sharp."""
    upside_down: float = 0
    """The chance of a further half turn, which together with a mirror is a vertical flip."""
    region_mirror: Mapping[str, str] | None = field(default_factory=dict)
    """A scheme's `region_mirror`. With None, nothing is mirrored."""

    def __call__(
        self,
        image: Pixels,
        points: Array,
        box: Sequence[float] | None = None,
        side: str = "",
        *,
        seed: int | str,
        regions: Regions | None = None,
    ) -> Example:
        """A changed copy. Points are rows of x, y and visibility; those that leave the frame become absent."""
        change = self.draw((image.shape[1], image.shape[0]), seed)
        moved = change.points(np.asarray(points, float).reshape(len(points), 3))
        outlines = change.regions(regions or {}, self.region_mirror)
        return Example(change.pixels(image), moved, change.box(box), change.side(side), outlines)

    def draw(self, size: Size, seed: int | str) -> Change:
        # Python promises the same numbers in every version, which NumPy does not.
        uniform = random.Random(str(seed)).uniform

        def within(limit: float) -> float:
            return uniform(-limit, limit)

        mirrored = uniform(0, 1) < 0.5 and self.mirror_order is not None and self.region_mirror is not None
        angle, zoom = math.radians(within(self.rotation)), 1 + within(self.scale)
        cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
        linear = np.array([[cos, -sin], [sin, cos]]) * (-1 if mirrored else 1, 1)
        width, height = (max(round(side * (1 - uniform(0, self.random_crop))), 1) for side in size)
        centre = [
            side * (0.5 + within(self.shift)) - uniform(0, side - kept)
            for side, kept in zip(size, (width, height), strict=True)
        ]
        matrix = np.column_stack([linear, centre - linear @ size / 2])
        contrast, saturation, brightness = (1 + within(self.colour) for _tone in range(3))
        gains = [brightness * (1 + within(self.colour / 4)) for _channel in range(3)]
        order, tones = self.mirror_order if mirrored else None, (contrast, saturation, *gains)
        noise, noise_seed = uniform(0, self.noise), int(uniform(0, 2**32))
        if uniform(0, 1) < self.upside_down:
            matrix = np.column_stack([-linear, (width, height) - matrix[:, 2]])
        return Change(matrix, (width, height), order, tones, noise, noise_seed, max(within(self.blur), 0))


def _other_side(name: str) -> str:
    return name[:-2] + {"_L": "_R", "_R": "_L"}.get(name[-2:], name[-2:])


def move_points(points: Array, matrix: Array, size: Size) -> Array:
    """The points in a new frame of this size. Those beyond it become absent."""
    xy = (points[:, :2] @ matrix[:, :2].T + matrix[:, 2]).round(6)  # a point on the edge stays on it
    moved = np.column_stack([xy, points[:, 2]])
    moved[((xy < 0) | (xy > size)).any(axis=1)] = blank(1)
    return moved


def move_box(box: Sequence[float] | None, matrix: Array, size: Size) -> list[float] | None:
    """The upright box round the moved one, inside the frame; None if less than a pixel is left of it."""
    if box is None:
        return None
    half = np.divide(box[2:], 2)
    centre, reach = matrix[:, :2] @ (box[:2] + half) + matrix[:, 2], np.abs(matrix[:, :2]) @ half
    low, high = np.clip([centre - reach, centre + reach], 0, size)
    return [*low.tolist(), *(high - low).tolist()] if (high - low).min() >= 1 else None
