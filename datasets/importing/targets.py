"""Which of an image's targets each imported set of points belongs to. Nothing is stored here."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from acumark.formats import areas, positions
from acumark.formats.model import Record
from acumark.points import UNASKED, Array, placed
from datasets.importing.gathering import Entry
from datasets.importing.work import Work, same
from projects.actions.images import MAX_TARGETS
from projects.models import Target

Author = tuple[str, int, str]
"""A rater's folded name and the round, or a model's name."""

# What a match costs. Between NAMED and LAST_RESORT lie the distances that count as near.
REPEATED, NAMED, LAST_RESORT = -2, -1, (positions.NEAR + positions.UNMATCHED) / 2


@dataclass
class Slot:
    """A target, with what it holds and what this import brings to it."""

    target: Target
    history: dict[Author, list[Work]] = field(default_factory=lambda: defaultdict(list))
    """Each author's stored work, the oldest first."""
    arrivals: dict[Author, Entry] = field(default_factory=dict)
    changed: bool = False

    def marks(self) -> list[Array]:
        """Where raters put the target, or failing them, where models do."""
        newest = {author: revisions[-1] for author, revisions in self.history.items() if revisions}
        every = [*newest.items(), *((author, entry.work) for author, entry in self.arrivals.items())]
        by_raters = [work for author, work in every if not author[2]]
        return [work.places() for work in by_raters or (work for _author, work in every)]

    def work_of(self, author: Author) -> list[Work]:
        arrived = [self.arrivals[author].work] if author in self.arrivals else []
        return [*self.history.get(author, ()), *arrived]

    @property
    def is_vacant(self) -> bool:
        """Like the target that every image starts with."""
        has_raters = any(not model for _rater, _round, model in (*self.history, *self.arrivals))
        return self.target.label == Target.FIRST and not (self.target.box or has_raters)


class ImageTargets:
    def __init__(self, slots: list[Slot], skips: list[Skip], may_change: bool) -> None:
        self.slots, self.skips, self.may_change = slots, skips, may_change

    def place_all(self, entries: Sequence[Entry]) -> None:
        sittings = defaultdict(list)
        for entry in entries:
            sittings[entry.sitting].append(entry)
        # Raters first: a prediction is about the targets that they make.
        for sitting in sorted(sittings.values(), key=lambda each: bool(each[0].record.model)):
            self._place(sitting)
        if self.may_change and len(self.slots) > 1:
            # The editor shows a rater which of several targets is meant by its box.
            for slot in self.slots:
                if slot.arrivals and not slot.target.box:
                    slot.target.box = positions.rough_box(slot.marks()[0], entries[0].record.size)
                    slot.changed = True

    def _place(self, sitting: list[Entry]) -> None:
        is_open = len(self.slots) == 1 and self.slots[0].is_vacant
        # A model draws the targets only where nobody else has.
        may_add = self.may_change and (not sitting[0].record.model or is_open)
        for entry in sitting[MAX_TARGETS:]:
            self.skips.append(entry.skip(_too_many()))
        sitting = sitting[:MAX_TARGETS]
        chosen = self._choose(sitting, may_add)
        labels = {entry.record.target for entry in sitting}
        for entry, slot in zip(sitting, chosen, strict=True):
            try:
                if slot is None:
                    slot = self._add(entry.record, may_add, len(sitting), labels)
                elif is_open and may_add and entry.record.target not in ("", Target.FIRST):
                    slot.target.label, slot.changed = entry.record.target, True
                _arrive(slot, entry)
            except Refusal as refusal:
                self.skips.append(entry.skip(str(refusal)))
                continue
            if may_add and (len(sitting) > 1 or not entry.record.model):
                _describe(slot, entry.record)

    def _choose(self, sitting: list[Entry], may_add: bool) -> Sequence[Slot | None]:
        alone, record = len(sitting) == len(self.slots) == 1, sitting[0].record
        if alone and (record.target == self.slots[0].target.label or not (record.target or record.grouped)):
            return self.slots
        if alone:  # spares most imports the loading of SciPy
            return [
                self.slots[0]
                if _cost(sitting[0], self.slots[0], alone, may_add) < positions.UNMATCHED
                else None
            ]
        costs = np.array([[_cost(entry, slot, alone, may_add) for slot in self.slots] for entry in sitting])
        costs += np.arange(len(sitting))[:, None] * 1e-6  # of equals, the first in the file wins
        return [None if column is None else self.slots[column] for column in positions.assign(costs)]

    def _add(self, record: Record, may_add: bool, together: int, reserved: set[str]) -> Slot:
        taken = [slot.target.label for slot in self.slots]
        if not self.may_change:  # the labels are not for outsiders to read
            raise Refusal(_("The points are near none of the image's targets."))
        if not may_add or not (record.target or record.grouped or together > 1):
            message = _(
                "The points are near none of the image's targets. Name theirs in a column “target”: {labels}."
            )
            raise Refusal(message.format(labels=", ".join(taken)))
        if len(self.slots) >= MAX_TARGETS:
            raise Refusal(_too_many())
        numbers = (label for label in map(str, count(1)) if label not in taken and label not in reserved)
        label = record.target if record.target and record.target not in taken else next(numbers)
        first = self.slots[0].target
        self.slots.append(
            Slot(Target(project_id=first.project_id, image_id=first.image_id, label=label), changed=True)
        )
        return self.slots[-1]


def _cost(entry: Entry, slot: Slot, alone: bool, may_add: bool) -> float:
    record, target, places = entry.record, slot.target, entry.work.places()
    marks, own, same_label = slot.marks(), slot.work_of(entry.author), record.target == target.label
    distance = positions.distance(places, record.box, marks, target.box, record.size)
    if any(positions.mostly_unmoved(places, earlier.places()) for earlier in own):
        return REPEATED + NAMED * same_label + min(distance, 0.5)
    if same_label:  # trusted, unless the points are plainly on another target
        return LAST_RESORT if distance > positions.NEAR else NAMED
    if record.side and target.side and record.side != target.side and distance > positions.NEAR:
        return math.inf
    if record.target and own and not record.model:  # the rater knows this target by another name
        return math.inf
    if distance <= positions.NEAR:
        return distance
    if slot.is_vacant and (may_add or not record.target):
        return LAST_RESORT
    if alone and not record.target:  # raters who disagree widely still mean the image's one target
        apart = not record.model and positions.are_apart(places, record.box, marks, target.box)
        return math.inf if apart else LAST_RESORT
    return math.inf


def _arrive(slot: Slot, entry: Entry) -> None:
    """Two files may each hold some of a rater's points, but cannot disagree on one."""
    first = slot.arrivals.setdefault(entry.author, entry)
    if first is entry:
        return
    old, new = first.record, entry.record
    both = placed(old.points) & placed(new.points)
    kept, drawn = ({name: o for name, o in each.work.regions.items() if o} for each in (first, entry))
    are_redrawn = not all(areas.same(kept[name], drawn[name]) for name in kept.keys() & drawn.keys())
    if are_redrawn or not same(old.points[both], new.points[both]):
        message = (
            _("{file} has other regions for this target from the same rater or model. Those were kept.")
            if are_redrawn
            else _("{file} has other points for this target from the same rater or model. Those were kept.")
        )
        hint = _("If each rater has a folder, give “folder” as the rater.") if entry.nameless else ""
        raise Refusal(f"{message.format(file=first.file)} {hint}".strip())
    gaps = (old.points[:, 2] == UNASKED) | (placed(new.points) & ~both)
    if not first.work.has_points:
        old.confidence = new.confidence
    old.doubtful |= new.doubtful
    old.regions = first.work.regions | entry.work.regions | kept
    old.points[gaps] = new.points[gaps]
    if old.confidence is not None and new.confidence is not None:
        old.confidence[gaps] = new.confidence[gaps]


def _describe(slot: Slot, record: Record) -> None:
    """A file fills in a box or side that is missing, and never replaces one."""
    if record.box and not slot.target.box:
        slot.target.box, slot.changed = list(record.box), True
    if record.side and not slot.target.side:
        slot.target.side, slot.changed = record.side, True


def _too_many() -> str:
    return _("An image has from 1 to {limit} targets.").format(limit=MAX_TARGETS)
