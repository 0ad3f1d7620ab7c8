"""A point as a picture, for models that learn masks or heat maps. A pixel counts by its centre."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from acumark.points import Array

PEAK = 65535
REACH = 5
"""In sigmas. Further out, every value rounds to 0."""


def disc(xy: Sequence[float], size: tuple[int, int], radius: float) -> NDArray[np.bool_]:
    """The pixels whose centres lie within `radius` of the point. None do if it is NaN."""
    pixels = np.zeros(size[::-1], bool)
    window, squares = _around(xy, size, radius)
    pixels[window] = squares <= radius**2
    return pixels


def heat_map(xy: Sequence[float], size: tuple[int, int], sigma: float) -> NDArray[np.uint16]:
    """PEAK × exp(-d² / 2σ²), where d is the distance from a pixel's centre to the point."""
    pixels = np.zeros(size[::-1], np.uint16)
    window, squares = _around(xy, size, REACH * sigma)
    pixels[window] = np.rint(PEAK * np.exp(-squares / (2 * sigma**2)))
    return pixels


def _around(xy: Sequence[float], size: tuple[int, int], reach: float) -> tuple[tuple[slice, ...], Array]:
    """The part of the image within reach, and its pixels' squared distances from the point."""
    if math.isnan(xy[0]):
        return (slice(0), slice(0)), np.empty((0, 0))
    low = np.clip(np.floor(np.subtract(xy, reach)), 0, size).astype(int)
    high = np.clip(np.ceil(np.add(xy, reach)), 0, size).astype(int)
    across, down = ((np.arange(low[axis], high[axis]) + 0.5 - xy[axis]) ** 2 for axis in (0, 1))
    return (slice(low[1], high[1]), slice(low[0], high[0])), down[:, None] + across
