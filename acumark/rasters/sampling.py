"""Values at points. Places are rows of x and y in an image that the raster covers; NaN in gives NaN out."""

import numpy as np

from acumark.points import Array
from acumark.rasters.camera import Camera
from acumark.rasters.raster import Raster

STEEPEST = 5
"""Neighbouring depths belong to one surface if they differ by less than this many times a pixel's width."""
DEPTH_NOISE = 0.005
"""Or by less than this share of the distance."""
SKIN_EDGE_C = 3
"""Neighbours that differ by this many degrees lie on two sides of an edge."""


def positions(depth: Raster, camera: Camera, xy: Array) -> Array:
    """x, y and z in millimetres from the camera: right, down and forward. NaN on a hole."""
    own, between, step = _around(depth, (camera.width, camera.height), xy)
    pixel_share = camera.width / depth.size[0] / camera.fx
    is_smooth = step < np.maximum(own * max(STEEPEST * pixel_share, DEPTH_NOISE), 2.5 * _quantum(depth))
    found = camera.rays(xy) * np.where(is_smooth, between, own)[..., None]
    return np.where(np.isnan(found).any(axis=-1, keepdims=True), np.nan, found)


def temperatures(thermal: Raster, size: tuple[int, int], xy: Array) -> Array:
    own, between, step = _around(thermal, size, xy)
    return np.where(step < SKIN_EDGE_C, between, own)


def _quantum(raster: Raster) -> float:
    return raster.scale if raster.values.dtype == np.uint16 else 0


def _around(raster: Raster, size: tuple[int, int], xy: Array) -> tuple[Array, Array, Array]:
    """The value of each place's own pixel, the bilinear one, and how far the four pixels behind that differ."""
    is_inside = np.asarray(((xy >= 0) & (xy <= size)).all(axis=-1))
    at = np.where(is_inside[..., None], xy, 0) * np.divide(raster.size, size)

    def pixel(place: Array) -> Array:
        index = np.clip(place, 0, np.subtract(raster.size, 1)).astype(np.intp)
        return np.where(is_inside, raster.measured((index[..., 1], index[..., 0])), np.nan)

    corner = np.floor(at - 0.5)
    across, down = np.moveaxis(at - 0.5 - corner, -1, 0)
    a, b, c, d = four = np.array(
        [pixel(corner + step) for step in np.array([(0, 0), (1, 0), (0, 1), (1, 1)])]
    )
    between = (a + (b - a) * across) * (1 - down) + (c + (d - c) * across) * down
    return pixel(np.floor(at)), between, np.ptp(four, axis=0)


def cut(raster: Raster, size: tuple[int, int], window: tuple[int, ...], new_size: tuple[int, int]) -> Raster:
    """The part within left, top, right and bottom, at another size. Each value is one that was measured."""
    columns, rows = (
        ((start + (np.arange(count) + 0.5) * (end - start) / count) * own / whole).astype(np.intp)
        for start, end, count, own, whole in zip(
            window[:2], window[2:], new_size, raster.size, size, strict=True
        )
    )
    return Raster(raster.values[np.ix_(rows, columns)], raster.scale, raster.offset, raster.hole)
