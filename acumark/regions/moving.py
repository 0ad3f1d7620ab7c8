"""Outlines in another frame: cut, shrunk, turned or mirrored."""

import numpy as np

from acumark.points import Array
from acumark.regions.outlines import Outline, Regions, Size


def move(regions: Regions, matrix: Array, size: Size) -> Regions:
    """Through a 2 x 3 matrix, into a frame of this size. A region that leaves it becomes absent."""
    return {name: clip(transform(outline, matrix), size) for name, outline in regions.items()}


def transform(outline: Outline, matrix: Array) -> Outline:
    return [np.asarray(ring, float) @ matrix[:, :2].T + matrix[:, 2] for ring in outline]


def clip(outline: Outline, size: Size) -> Outline:
    """The part inside the image. Where a ring leaves it and comes back, it follows the image's edge."""
    rings = []
    for ring in outline:
        if (ring < 0).any() or (ring > size).any():
            for axis in (0, 1):
                ring = _cut(_cut(ring, axis, 0, 1), axis, size[axis], -1)
            ring = ring.clip(0, size)  # against rounding
        if len(ring) >= 3 and np.ptp(ring, axis=0).all():
            rings.append(ring)
    return rings


def _cut(ring: Array, axis: int, limit: float, inwards: int) -> Array:
    """One step of Sutherland and Hodgman's: each vertex that is inside, then where its edge crosses."""
    following, depth = np.roll(ring, -1, axis=0), (ring[:, axis] - limit) * inwards
    next_depth = np.roll(depth, -1)
    crosses = depth * next_depth < 0
    share = np.divide(depth, depth - next_depth, out=np.zeros(len(ring)), where=crosses)
    crossing = ring + share[:, None] * (following - ring)
    crossing[:, axis] = limit
    return np.stack([ring, crossing], axis=1)[np.column_stack([depth >= 0, crosses])]
