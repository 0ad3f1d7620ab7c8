"""A lab's depth and thermal files as rasters that lie on the upright photo."""

import io
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from acumark import images
from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.rasters.calibration import TemperatureScale
from acumark.rasters.camera import Camera
from acumark.rasters.raster import Raster, Values, check_size

SUFFIXES = frozenset({".png", ".tif", ".tiff"})
SAME_SHAPE = 0.015
"""Shapes within this share of each other are one: 848 x 480 stands for 16:9."""
OFF_CENTRE = 0.2
DEPTHS_MM = (20, 20_000)
TEMPERATURES_C = (-40, 200)
"""A median outside these comes from a wrong unit."""
NO_READING_C = -100
SATURATED = 2**16 - 1
UNKNOWN_ORIENTATION = 6
"""For a check of a photo that is not at hand: with a quarter turn, maps of either shape fit."""

Size = tuple[int, int]
_STEPS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
"""By EXIF orientation: whether to transpose, and then to flip x and y."""


class Grid(NamedTuple):
    values: Values
    is_upright: bool
    """Its own tag has turned it."""


@dataclass(frozen=True)
class Photo:
    size: Size
    """Upright."""
    orientation: int = 1

    @property
    def steps(self) -> tuple[bool, bool, bool]:
        return _STEPS.get(self.orientation, (False, False, False))

    @property
    def stored_size(self) -> Size:
        return self.size[::-1] if self.steps[0] else self.size


def holds_values(data: bytes) -> bool:
    """Whether it is a one-channel image of more than 8 bits. A damaged TIFF counts, so that `read` says why."""
    if data.startswith(b"\x89PNG"):
        return data[24:26] == b"\x10\x00"
    try:
        return Image.open(io.BytesIO(data), formats=["TIFF"]).mode.startswith(("I", "F"))
    except (*images.FAULTS, Image.DecompressionBombError):
        return data[:2] in (b"II", b"MM")


def read(data: bytes) -> Grid:
    values, orientation = images.values_of(data, check_size)
    return Grid(values, orientation in _STEPS)


def laid_on(photo: Photo, grid: Grid) -> Values:
    """A map lies as the photo's pixels are stored, unless its tag or its shape shows that it is upright."""
    values, size = grid.values, (grid.values.shape[1], grid.values.shape[0])
    if not grid.is_upright and _is_alike(size, photo.stored_size):
        transposed, flips_x, flips_y = photo.steps
        return (values.T if transposed else values)[:: -1 if flips_y else 1, :: -1 if flips_x else 1]
    if _is_alike(size, photo.size):
        return values
    message = _(
        "The map is {own} and its photo {photo}, which is another shape. Align it to the photo first."
    )
    raise Refusal(message.format(own=_shown(size), photo=_shown(photo.size)))


def camera_for(photo: Photo, camera: Camera, map_size: Size) -> Camera:
    """For the upright photo's own pixels."""
    if not (camera.width and camera.height):
        width, height = _described_size(photo, camera, map_size)
        camera = replace(camera, width=width, height=height)
    size = camera.width, camera.height
    if _is_alike(size, photo.stored_size):
        camera = camera.turned(*photo.steps)
    elif not _is_alike(size, photo.size):
        message = _(
            "The intrinsics are for {own}, and the photo is {photo}. Give those of the colour camera."
        )
        raise Refusal(message.format(own=_shown(size), photo=_shown(photo.size)))
    return camera.framed((0, 0, camera.width, camera.height), photo.size)


def _described_size(photo: Photo, camera: Camera, map_size: Size) -> Size:
    """The photo's or the map's: a principal point lies near the middle."""

    def off_centre(size: Size) -> float:
        return max(abs((camera.cx + 0.5) / size[0] - 0.5), abs((camera.cy + 0.5) / size[1] - 0.5))

    sizes = [photo.stored_size, photo.size, map_size, *([map_size[::-1]] if photo.steps[0] else [])]
    best = sizes[0] if off_centre(sizes[0]) < OFF_CENTRE / 4 else min(sizes, key=off_centre)
    if off_centre(best) > OFF_CENTRE:
        message = _(
            "The principal point ({cx:g}, {cy:g}) lies far from the middle of this {photo} photo. "
            "Add the width and height that the intrinsics are for."
        )
        raise Refusal(message.format(cx=camera.cx, cy=camera.cy, photo=_shown(photo.size)))
    return best


def depth(values: Values, unit_mm: float | None) -> Raster:
    """Whole numbers are millimetres unless a unit is stated. Zero and the highest 16-bit value are holes."""
    if unit_mm is None and values.dtype.kind == "f":
        raise Refusal(_("A depth map of floats needs its unit stated, such as m or mm."))
    raster = Raster.of(np.where((values > 0) & (values != SATURATED), values, 0), unit_mm or 1.0, hole=0)
    message = _(
        "Half of this map would be at {median:g} mm, which is no camera's range. Check the depth unit."
    )
    return _plausible(raster, DEPTHS_MM, message)


def thermal(values: Values, stated: TemperatureScale | None) -> Raster:
    """In degrees Celsius. Aligning fills a map's edges with zeros, which are holes if they mean no real cold."""
    if stated is None or (stated.scale is None and values.dtype.kind != "f"):
        raise Refusal(
            _(
                "Temperatures need a stated scale: the unit (C or K), and for whole numbers the degrees per "
                "count. Give it with the import, or in a file thermal.json."
            )
        )
    hole = 0 if stated.offset_c < NO_READING_C else None
    message = _("Half of this image would be at {median:g} °C. Check its unit, scale and offset.")
    raster = Raster.of(values, stated.scale or 1.0, stated.offset_c, hole)
    return _without_fillers(_plausible(raster, TEMPERATURES_C, message))


def _without_fillers(raster: Raster) -> Raster:
    """Tools write -9999, or the lowest number that they can, where they have no reading."""
    is_filler = raster.values < (NO_READING_C - raster.offset) / raster.scale
    if not is_filler.any():
        return raster
    hole = None if raster.values.dtype.kind == "f" else int(raster.values.min())
    values = np.where(is_filler, np.nan if hole is None else hole, raster.values).astype(raster.values.dtype)
    return replace(raster, values=values, hole=hole)


def _plausible(raster: Raster, limits: tuple[float, float], message: str) -> Raster:
    stride = max(min(raster.size) // 100, 1)
    sample = raster.measured((slice(None, None, stride),) * 2)
    known = sample[~np.isnan(sample)]
    if len(known) and not limits[0] <= (median := float(np.median(known))) <= limits[1]:
        raise Refusal(message.format(median=round(median, 1)))
    return raster


def _is_alike(first: Size, second: Size) -> bool:
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= SAME_SHAPE


def _shown(size: Size) -> str:
    return f"{size[0]} × {size[1]}"
