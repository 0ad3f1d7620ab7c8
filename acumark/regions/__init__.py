"""Named areas of an image: their pixels, how far two raters agree on one, and the raters' majority.

An `Outline` is a list of rings, each N x 2 in image coordinates and not closed by a repeated vertex. It is
filled even-odd, so it may have several parts and holes. A pixel is inside if its centre is.
`Regions` maps names to outlines: a missing name was not asked, and an empty list means absent.
"""

from acumark.regions.comparing import Comparison, compare
from acumark.regions.outlines import (
    MAX_LENGTH,
    MAX_RINGS,
    MAX_VERTICES,
    Outline,
    Regions,
    bounds,
    check,
    from_json,
    read_rings,
    to_json,
)
from acumark.regions.pixels import area, mask, trace, window
from acumark.regions.voting import majority

__all__ = [
    "MAX_LENGTH",
    "MAX_RINGS",
    "MAX_VERTICES",
    "Comparison",
    "Outline",
    "Regions",
    "area",
    "bounds",
    "check",
    "compare",
    "from_json",
    "majority",
    "mask",
    "read_rings",
    "to_json",
    "trace",
    "window",
]
