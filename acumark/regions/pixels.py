"""Between outlines and masks. A `size` is the image's width and height; what lies beyond it is cut off."""

import numpy as np
from numpy.typing import ArrayLike

from acumark.regions import runs
from acumark.regions.outlines import Outline, Size
from acumark.regions.runs import Mask


def mask(outline: Outline, size: Size) -> Mask:
    """Booleans shaped (height, width), true where the pixel's centre is inside."""
    return runs.to_mask(runs.of_outline(outline, size), (0, 0), size)


def window(outline: Outline, size: Size | None = None) -> tuple[Mask, tuple[int, int]]:
    """The smallest part of `mask` that holds the region, and its (left, top) in the image.

    Its cost follows the region and not the photo. With no pixel inside, it is shaped (0, 0).
    """
    found = runs.of_outline(outline, size)
    origin, extent = runs.window(found)
    return runs.to_mask(found, origin, extent), origin


def trace(mask: ArrayLike, origin: tuple[int, int] = (0, 0)) -> Outline:
    """The outline along the edges of the pixels that are not zero, so that `mask` gives them back exactly.

    `origin` is a window's (left, top). Rings never cross; their direction does not tell holes from parts.
    """
    return runs.to_outline(runs.of_mask(np.asarray(mask, bool), origin))


def area(outline: Outline, size: Size | None = None) -> int:
    """How many pixels are inside."""
    return runs.count(runs.of_outline(outline, size))
