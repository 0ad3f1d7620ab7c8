"""The finer look that tells a copy from a look-alike, such as the next frame of a burst.

Saving, resizing or brightening a picture adds noise but moves nothing. Between two exposures something
always moves by a little: a finger, an eyelid, a fold of cloth.
"""

from typing import NamedTuple

import cv2
import numpy as np

from acumark.points import Array, Pixels
from acumark.similarity import alignment
from acumark.similarity.measure import SIZE, Floats

SIDE = 400
"""The longest side at which pictures are looked at."""
SMALLEST = 96
PATCH = 21

MAX_MOTION = 0.65
"""In pixels at SIDE."""
MAX_CHANGE = 0.3
MAX_SHADE = 6
"""In grey levels."""
RESIZED_BLUR = 2.0
"""How much coarser the look is after a resize, whose jagged edges would count as changed detail."""


class Difference(NamedTuple):
    """Each figure is that of the patch where it is largest."""

    motion: float
    change: float
    """One minus the correlation of fine detail."""
    shade: float
    """Of simple pictures, which have no detail to go by: how far their pixels differ as they stand."""

    @property
    def is_copy(self) -> bool:
        return self.motion <= MAX_MOTION and self.change <= MAX_CHANGE and self.shade <= MAX_SHADE


def difference(
    first: Pixels, second: Pixels, mirrored: bool, warp: Array, resized: bool = False
) -> Difference:
    """Compare two grey pictures of at most SIDE, given how their thumbnails align."""
    second = second[:, ::-1] if mirrored else second
    a, b = (
        _fine_detail(picture, RESIZED_BLUR if resized else 1) for picture in _aligned(first, second, warp)
    )
    # The constants keep noise on plain patches from counting.
    correlation = (_patches(a * b) + 4) / np.sqrt((_patches(a * a) + 4) * (_patches(b * b) + 4))
    down, across = np.gradient((a + b) / 2)
    xx, yy, xy = _patches(across**2) + 0.3, _patches(down**2) + 0.3, _patches(across * down)
    xd, yd = _patches(across * (a - b)), _patches(down * (a - b))
    motion = np.hypot(yy * xd - xy * yd, xx * yd - xy * xd) / (xx * yy - xy**2)  # Lucas and Kanade's flow
    # A pixel of a small picture spans more, but below half the size the noise would decide.
    scale = min(SIDE / max(a.shape), 2)
    return Difference(float(motion.max()) * scale, float(1 - correlation.min()), _shade(first, second))


def _shade(first: Pixels, second: Pixels) -> float:
    if alignment.texture(_scaled(first, SIZE, SIZE)) >= alignment.SIMPLE:
        return 0
    a, b = (alignment.softened(picture, SIZE) for picture in (first, second))
    return float(cv2.absdiff(a, b).max())


def _scaled(picture: Pixels, width: int, height: int) -> Pixels:
    how = cv2.INTER_AREA if width <= picture.shape[1] and height <= picture.shape[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, (width, height), interpolation=how), np.uint8)


def _aligned(first: Pixels, second: Pixels, warp: Array) -> tuple[Pixels, Pixels]:
    height, width = np.minimum(first.shape, second.shape).tolist()
    a, b = (
        _scaled(_scaled(picture, width, height), max(width, SMALLEST), max(height, SMALLEST))
        for picture in (first, second)
    )
    # Tones are matched before the last steps, since burnt highlights eat into edges and would look like a zoom.
    a, b = alignment.overlap(a, b, warp)
    soft = np.array([cv2.GaussianBlur(picture, (0, 0), 1.5) for picture in (a, b)], np.uint8)
    [rest], _misfits = alignment.refine(soft[:1], soft[1:], np.zeros((1, 4)), 160, 3)
    return alignment.overlap(a, b, rest)


def _fine_detail(picture: Pixels, blur: float) -> Floats:
    values = picture[4:-4, 4:-4].astype(np.float32)
    return np.subtract(cv2.GaussianBlur(values, (0, 0), 0.8 * blur), cv2.GaussianBlur(values, (0, 0), 2.5))


def _patches(values: Floats) -> Floats:
    """The mean of each patch."""
    rim = PATCH // 2
    return np.asarray(cv2.blur(values, (PATCH, PATCH))[rim:-rim:5, rim:-rim:5], np.float32)
