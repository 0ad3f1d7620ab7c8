"""From the shapes that other tools draw to a region's outline."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from acumark import regions
from acumark.errors import Refusal
from acumark.formats import fields
from acumark.formats.model import Reading
from acumark.i18n import gettext as _
from acumark.points import Array
from acumark.regions import MAX_VERTICES, Outline, moving, runs
from acumark.regions.outlines import Size

FARTHEST = 1e6
"""In pixels. A shape may reach beyond its image, but further out this is no coordinate."""
ROUND_WITHIN = 0.05
"""Pixels by which the polygon that stands for an ellipse may fall short of it."""
MOST_ROUND = 720


def label(value: object) -> str:
    if not (text := fields.name(value)):
        raise Refusal(_("A region has no name."))
    return text


def leave_out(reading: Reading, kind: str) -> None:
    message = _("A shape of the kind “{kind}” was left out: the scheme has no regions.")
    reading.skip(message.format(kind=kind))


def polygon(corners: Sequence[Sequence[Any]]) -> Outline:
    if not 3 <= len(corners) <= MAX_VERTICES:
        raise Refusal(_("A polygon needs from 3 to {limit} vertices.").format(limit=f"{MAX_VERTICES:,}"))
    ring = np.array([(fields.number(x), fields.number(y)) for x, y in corners])
    return _placed(ring[:-1] if len(ring) > 3 and (ring[0] == ring[-1]).all() else ring)


def rectangle(box: Sequence[float], degrees: float = 0) -> Outline:
    """x, y, width and height, turned clockwise about the middle."""
    half = np.divide(box[2:], 2)
    return _placed(half * [(-1, -1), (1, -1), (1, 1), (-1, 1)], box[:2] + half, degrees)


def ellipse(centre: Sequence[float], radii: Sequence[float], degrees: float = 0) -> Outline:
    wanted = math.pi * math.sqrt(max(map(abs, radii)) / (2 * ROUND_WITHIN))
    count = 4 * math.ceil(min(max(wanted, 12), MOST_ROUND) / 4)
    step = math.tau / count
    same_area = math.sqrt(step / math.sin(step))
    angles = step * np.arange(count)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * radii * same_area
    return [each.round(3) for each in _placed(ring, centre, degrees)]


def shifted(outline: Outline, left: float, top: float) -> Outline:
    return [each for ring in outline for each in _placed(ring, (left, top))]


def _placed(ring: Array, centre: Sequence[float] | Array = (0, 0), degrees: float = 0) -> Outline:
    if not max(np.abs(ring).max(), *map(abs, centre)) <= FARTHEST:
        raise Refusal(_("The shape lies far outside any image."))
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return moving.transform([ring], np.column_stack([[[cos, -sin], [sin, cos]], centre]))


def middle(outline: Outline) -> tuple[float, float]:
    """Of its box. NaN if it is absent."""
    x, y, width, height = regions.bounds([outline]).tolist()
    return x + width / 2, y + height / 2


def nearest(targets: Sequence[Array], place: tuple[float, float]) -> int:
    """Which of several sets of places has the one that is nearest to this."""
    return int(np.argmin([np.fmin.reduce(np.hypot(*(xy - place).T), initial=np.inf) for xy in targets]))


def united(name: str, parts: Sequence[Outline], size: Size) -> Outline:
    """Every pixel of any part, within the image and the limits. Parts that do not overlap keep their vertices."""
    inside = [outline for part in parts if (outline := moving.clip(part, size))]
    joined = [ring for outline in inside for ring in outline]
    regions.check(name, joined, size)  # before any pixel is counted
    pixels = [runs.of_outline(outline, size) for outline in inside]
    if len(pixels) > 1 and runs.count(union := runs.covered(pixels, 1)) < sum(map(runs.count, pixels)):
        regions.check(name, joined := runs.to_outline(union), size)
    if any(parts) and not any(map(len, pixels)):
        raise Refusal(_("The region {name} covers no pixel of the image.").format(name=name))
    return joined


def same(first: Outline, second: Outline) -> bool:
    """Whether they hold the same pixels, as a polygon and its exported mask do."""
    return np.array_equal(runs.of_outline(first), runs.of_outline(second))
