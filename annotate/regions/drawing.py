"""Outlines as SVG paths, for the pages that the server draws."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from acumark.regions.outlines import Rings, bounds, from_rings

THUMBNAIL_VERTICES = 32


def shapes(stored: Mapping[str, Rings] | None) -> list[dict[str, Any]]:
    """Each region that is drawn, with a place for its name: the middle of its largest ring's box."""
    found = []
    for name, rings in sorted((stored or {}).items()):
        if rings:
            x, y, width, height = max((bounds([[ring]]).tolist() for ring in from_rings(rings)), key=_area)
            found.append({"name": name, "path": _path(rings, 1), "x": x + width / 2, "y": y + height / 2})
    return found


def thumbnail(stored: Mapping[str, Rings]) -> str:
    """All regions in one path, with few vertices."""
    return _path([_coarse(ring) for outline in stored.values() for ring in outline], 0)


def _coarse(ring: list[float]) -> list[float]:
    """The first vertex on each stretch of the way round, so that a long edge keeps its end."""
    if len(ring) <= 2 * THUMBNAIL_VERTICES:
        return ring
    xy = np.reshape(ring, (-1, 2))
    way = np.hypot(*np.diff(xy, axis=0, prepend=xy[-1:]).T).cumsum()
    firsts = np.searchsorted(way, np.linspace(0, way[-1], THUMBNAIL_VERTICES))
    return xy[np.unique(firsts)].ravel().tolist()


def _path(rings: Rings, digits: int) -> str:
    return "".join(f"M{' '.join(f'{value:.{digits}f}' for value in ring)}Z" for ring in rings)


def _area(box: list[float]) -> float:
    return box[2] * box[3]
