"""Figures by subject attribute, and which of them a model team may read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from acumark import strata
from acumark.ratings import Index
from datasets.evaluating.ground import Ground
from datasets.release_facts import MAX_VALUE_LENGTH

MAX_ATTRIBUTES = 20
MAX_VALUES = 20
"""An attribute with more is a name or a note, and makes no groups."""


class Group(NamedTuple):
    attribute: str
    value: str
    rows: Index
    is_public: bool
    """The release's card shows the attribute, and enough known subjects share the value."""


def groups(ground: Ground) -> list[Group]:
    attributes, people = (
        [item.record.attributes or {} for item in ground.items],
        ground.truth.subject.tolist(),
    )
    on_the_card = {strata.fold(table["attribute"]) for table in ground.release.facts.get("balance", ())}
    names = sorted(strata.names(attributes).items(), key=lambda pair: (pair[0] not in on_the_card, pair[0]))
    found: list[list[Group]] = []
    for folded, name in names:
        labels, places = strata.of(attributes, people, name)
        if len(labels) <= MAX_VALUES:
            numbers = np.array([-1 if place is None else place for place in places])
            members = ((label, np.flatnonzero(numbers == place)) for place, label in enumerate(labels))
            found.append(
                [
                    Group(name, label, rows, folded in on_the_card and _is_common(ground, label, rows))
                    for label, rows in members
                    if len(rows)
                ]
            )
        if len(found) == MAX_ATTRIBUTES:
            break
    return [group for its_groups in found for group in its_groups]


def _is_common(ground: Ground, value: str, rows: Index) -> bool:
    subjects = {ground.items[row].record.subject for row in rows.tolist()} - {""}
    return len(subjects) >= strata.FEWEST_SUBJECTS and len(value) <= MAX_VALUE_LENGTH


def shown(rows: Sequence[dict[str, Any]], opaque: bool) -> list[dict[str, Any]]:
    return [row for row in rows if row["public"] or not opaque]
