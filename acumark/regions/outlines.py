"""Outlines as arrays and as JSON, and the limits that they must keep."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

import numpy as np

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.points import NO_BOX, Array

Outline = list[Array]
Regions = dict[str, Outline]
Rings = list[list[float]]
"""An outline in JSON: [[x0, y0, x1, y1, ...], ...]."""
Size = tuple[int, int]
"""Width and height."""

MAX_RINGS = 500
MAX_VERTICES = 20_000
MAX_LENGTH = 500_000
"""Pixels along all the rings. Like the two above, for one region of one target."""


def to_rings(outline: Outline) -> Rings:
    """Whole numbers are written without a fraction, which nearly halves a traced outline."""
    flat: Iterable[Any] = (np.asarray(ring, float).ravel() for ring in outline)
    return [(ring if (ring % 1).any() else ring.astype(np.int64)).tolist() for ring in flat]


def from_rings(rings: Rings) -> Outline:
    return [np.array(ring, float).reshape(-1, 2) for ring in rings]


def to_json(regions: Mapping[str, Outline]) -> dict[str, Rings] | None:
    """{name: [[x0, y0, x1, y1, ...], ...]} without rounding, or None where no region was asked."""
    return {name: to_rings(outline) for name, outline in regions.items()} or None


def from_json(data: Mapping[str, Rings] | None, names: Iterable[str] | None = None) -> Regions:
    """What `to_json` gave, unchecked. With `names`, only those regions, in that order."""
    data = data or {}
    return {name: from_rings(data[name]) for name in (data if names is None else names) if name in data}


def read_rings(name: str, rings: object, size: Size) -> Outline:
    """One region's [[x0, y0, ...], ...] from a user, put through `check`."""
    if not are_rings(rings):
        message = _("The region {name} needs its rings as lists of numbers: x, y, x, y and so on.")
        raise Refusal(message.format(name=name))
    outline = from_rings(rings)
    check(name, outline, size)
    return outline


def check(name: str, outline: Outline, size: Size) -> None:
    """Refuse a ring of under 3 vertices, a vertex outside the image, and an outline beyond the limits."""
    if len(outline) > MAX_RINGS or sum(map(len, outline)) > MAX_VERTICES:
        message = _("The region {name} may have at most {rings} rings and {vertices} vertices.")
        raise Refusal(message.format(name=name, rings=MAX_RINGS, vertices=f"{MAX_VERTICES:,}"))
    if any(len(ring) < 3 for ring in outline):
        raise Refusal(_("Each ring of the region {name} needs at least 3 vertices.").format(name=name))
    if not all(((ring >= 0) & (ring <= size)).all() for ring in outline):
        message = _("The region {name} reaches outside the image, which is {width} × {height}.")
        raise Refusal(message.format(name=name, width=size[0], height=size[1]))
    if length(outline) > MAX_LENGTH:
        message = _("The outline of the region {name} may be at most {limit} pixels long.")
        raise Refusal(message.format(name=name, limit=f"{MAX_LENGTH:,}"))


def bounds(outlines: Iterable[Outline]) -> Array:
    """x, y, width and height of the box round all these outlines; NaN if all are absent."""
    rings = [ring for outline in outlines for ring in outline]
    if not rings:
        return np.array(NO_BOX)
    vertices = np.concatenate(rings)
    return np.concatenate([vertices.min(axis=0), np.ptp(vertices, axis=0)])


def length(outline: Outline) -> float:
    start, end = edges(outline)
    return float(np.hypot(*(end - start).T).sum())


def edges(outline: Outline) -> tuple[Array, Array]:
    """Where each edge starts and ends."""
    if not outline:
        return np.empty((0, 2)), np.empty((0, 2))
    ends = [part for ring in outline for part in (ring[1:], ring[:1])]
    return np.concatenate(outline, dtype=float), np.concatenate(ends, dtype=float)


def are_rings(rings: object) -> TypeGuard[Rings]:
    return isinstance(rings, list) and all(
        isinstance(ring, list) and len(ring) % 2 == 0 and set(map(type, ring)) <= {int, float}
        for ring in rings
    )
