"""A table's column for the side, which may be that of a target (a left hand) or of a point (BL13_L)."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from acumark import catalogue
from acumark.formats.model import Record


def onto_points(records: Iterable[Record], applies: Callable[[Sequence[Record]], bool]) -> list[Record]:
    """Where it `applies` to rows that differ in their side alone, they become one target with sided names."""
    groups = defaultdict(list)
    for record in records:
        groups[record.image, record.target, record.rater, record.round, record.model].append(record)
    return [
        record
        for group in groups.values()
        for record in ([_joined(group)] if any(each.side for each in group) and applies(group) else group)
    ]


def _joined(group: Sequence[Record]) -> Record:
    scores = np.concatenate(
        [np.full(len(each.names), np.nan) if each.confidence is None else each.confidence for each in group]
    )
    return replace(
        group[0],
        names=[_sided(name, each.side) for each in group for name in each.names],
        points=np.vstack([each.points for each in group]),
        confidence=None if np.isnan(scores).all() else scores,
        rows=[row for each in group for row in each.rows],
        side="",
        grouped=False,
    )


def _sided(name: str, side: str) -> str:
    return f"{name}_{side[0].upper()}" if side and may_have_sides(name) else name


def may_have_sides(name: str) -> bool:
    points = catalogue.read(name).candidates
    on_the_midline = bool(points) and all(point.sides == "midline" for point in points)
    return not on_the_midline and not catalogue.split_side(name)[1]
