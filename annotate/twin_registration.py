"""Registers one stickered target to its clean twin."""

from dataclasses import replace

import numpy as np

from acumark import registration
from acumark.locators.base import DOUBTFUL
from acumark.points import Array, blank, placed, to_bytes
from acumark.regions import Regions, to_json
from annotate import limbs
from annotate.crops import Crop
from annotate.models import Carry, Consensus
from projects.models import Image, Target, Twin
from projects.models.projects import scheme_of

MARGIN = 0.3
"""Round a target's box, since the limb may have moved between the two photos."""


def carried(twin: Twin, truth: Consensus) -> tuple[Carry, list[float] | None]:
    """A row that still lacks its target, and the box of that target."""
    scheme, source, clean = scheme_of(truth.scheme_version_id), truth.target, twin.clean_photo
    assert clean is not None
    points, regions = truth.array(scheme).copy(), truth.outlines(scheme)
    carry = Carry(
        twin=twin, source=source, scheme_version_id=truth.scheme_version_id, state=Carry.State.FAILED
    )
    carry.basis, carry.merged, carry.points = truth.points, source.merged, to_bytes(blank(len(points)))
    owners = np.array(
        [*scheme.names, *(name for name, rings in regions.items() for ring in rings for _ in ring)]
    )
    xy = np.vstack([points[:, :2], *(ring for rings in regions.values() for ring in rings)])
    known = np.isfinite(xy[:, 0])
    found = (
        _registered(source, clean, xy, len(points))
        if known.any()
        else registration.Carried(xy, known * 1.0, 1)
    )
    if found is None:
        return carry, _scaled_box(source, clean)
    size = clean.width, clean.height
    inside = np.asarray(((found.xy >= 0) & (found.xy <= size)).all(axis=1))
    carry.doubtful = list(dict.fromkeys(owners[known & (~inside | (found.confidence < DOUBTFUL))].tolist()))
    carry.state = Carry.State.DOUBTFUL if carry.doubtful else Carry.State.SURE
    points[:, :2] = found.xy[: len(points)].round(2)
    points[placed(points) & ~inside[: len(points)]] = blank(1)
    carry.points = to_bytes(points)
    carry.regions = to_json(_refilled(regions, np.clip(found.xy[len(points) :], 0, size).round(2)))
    return carry, _moved_box(source, clean, xy[known], found.xy[known])


def _registered(source: Target, clean: Image, xy: Array, stickers: int) -> registration.Carried | None:
    """In the images' own pixels. The first so many places have stickers."""
    there = Crop.of(source, margin=MARGIN)
    here = Crop.of(Target(image=clean, box=_scaled_box(source, clean)), margin=MARGIN)
    places = (xy - there.corner) * there.size / there.extent
    try:
        found = registration.carry(
            limbs.pixels(there), limbs.pixels(here), places, stickers=places[:stickers]
        )
    except limbs.Unreadable:
        return None
    return found and replace(found, xy=found.xy * here.extent / here.size + here.corner)


def _refilled(regions: Regions, vertices: Array) -> Regions:
    sizes = [len(ring) for rings in regions.values() for ring in rings]
    rest = iter(np.split(vertices, np.cumsum(sizes, dtype=int)))
    return {name: [next(rest) for _ring in rings] for name, rings in regions.items()}


def _scaled_box(source: Target, clean: Image) -> list[float] | None:
    factors = np.tile([clean.width / source.image.width, clean.height / source.image.height], 2)
    return source.box and (source.box * factors).tolist()


def _moved_box(source: Target, clean: Image, before: Array, after: Array) -> list[float] | None:
    """It goes along with the points."""
    if not (box := _scaled_box(source, clean)) or not source.box or not len(before):
        return box
    low = after.mean(axis=0) - (before.mean(axis=0) - source.box[:2]) * np.divide(box[2:], source.box[2:])
    low, high = np.clip([low, low + box[2:]], 0, (clean.width, clean.height)).round(1)
    return [*low.tolist(), *(high - low).round(1).tolist()] if (high > low).all() else box
