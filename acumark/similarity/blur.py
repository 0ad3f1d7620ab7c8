"""How blurred a picture is."""

import numpy as np
from PIL import Image

SIDE = 320
BLURRED = 1.3
"""From this width of edges a picture is called blurred."""


def blur(picture: Image.Image) -> float:
    """The width of the picture's edges, in pixels at a longest side of SIDE, whatever its contrast.

    An edge blurred by a Gaussian of width w has 2 w² times as much energy in its slope as in its curvature.
    The worse direction counts, since a shaken camera blurs only one.
    """
    values = np.asarray(picture.convert("L"), np.float32)
    ratios = []
    for axis in (0, 1):
        slopes = np.diff(values, axis=axis)
        bends = np.diff(slopes, axis=axis)
        ratios.append(
            float(np.einsum("ij,ij", slopes, slopes) + 1) / float(np.einsum("ij,ij", bends, bends) + 1)
        )
    return float(np.sqrt(max(ratios) / 2)) * SIDE / max(picture.size)
