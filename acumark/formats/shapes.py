"""From the loose points, regions and boxes that drawing tools save to targets."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from acumark.errors import Refusal
from acumark.formats import areas
from acumark.formats.model import Part, Reading, Record
from acumark.i18n import gettext as _
from acumark.points import ABSENT, VISIBLE, Array, blank

MAX_BOXES = MAX_PARTS = 1000

Box = tuple[float, float, float, float]
"""x, y, width and height."""


@dataclass(frozen=True, slots=True)
class Mark:
    name: str
    x: float
    y: float
    visibility: int = VISIBLE
    confidence: float = math.nan
    numbered: bool = False
    part: Part | None = None
    """Set where this is no point, but the middle of a region's shape."""


@dataclass
class Drawing:
    """What one rater drew on one image. Shapes are kept by their group, or under None if they have none."""

    marks: dict[Hashable, list[Mark]] = field(default_factory=lambda: defaultdict(list))
    boxes: dict[Hashable, list[Box]] = field(default_factory=lambda: defaultdict(list))
    parts: dict[Hashable, list[Mark]] = field(default_factory=lambda: defaultdict(list))

    def add_part(self, group: Hashable, label: object, outline: list[Array]) -> None:
        part = Part(areas.label(label), outline)
        if not outline:
            raise Refusal(_("The mask is empty."))
        if sum(map(len, self.parts.values())) >= MAX_PARTS:
            raise Refusal(_("The image has more than {limit} shapes for regions.").format(limit=MAX_PARTS))
        self.parts[group].append(Mark(part.name, *areas.middle(outline), part=part))

    def add_to(self, reading: Reading, image: str, **facts: object) -> None:
        """Add a record for each target. `facts` are further fields of the records."""
        unused = [box for boxes in self.boxes.values() for box in boxes]
        if len(unused) > MAX_BOXES:
            raise Refusal(_("The image has more than {limit} boxes.").format(limit=MAX_BOXES))
        template = replace(Record(image, (), blank(0)), **facts)  # type: ignore[arg-type]
        for group, marks in self._with_parts() if self.parts else self._targets():
            points = [mark for mark in marks if not mark.part] or marks
            own = self.boxes.get(group, []) if group is not None else []
            around = [box for box in self.boxes.get(None, []) if all(_inside(mark, box) for mark in points)]
            box = min(own or around, key=lambda box: box[2] * box[3], default=None)
            if box in unused:
                unused.remove(box)
            reading.records.append(_record(template, marks, box, group is not None))
        for _box in unused:
            leave_out(reading, "box")

    def _with_parts(self) -> Iterable[tuple[Hashable, list[Mark]]]:
        """A group of shapes alone may be the parts of one region. It is a target if another has that region too."""
        names = [_names(parts) for group, parts in self.parts.items() if group is not None]
        are_targets, loose = sum(map(len, names)) > len(set[str]().union(*names)), []
        for group, parts in self.parts.items():
            if group is not None and (are_targets or self.marks.get(group)):
                self.marks[group] += parts
            else:
                loose += parts
        if not any(self.marks.values()):
            self.marks[None], loose = loose, []
        targets = list(self._targets())
        places = [
            np.array([(m.x, m.y) for m in marks if m.visibility]).reshape(-1, 2) for _group, marks in targets
        ]
        for mark in loose:
            targets[areas.nearest(places, (mark.x, mark.y))][1].append(mark)
        return targets

    def _targets(self) -> Iterable[tuple[Hashable, list[Mark]]]:
        groups = {group: marks for group, marks in self.marks.items() if group is not None and marks}
        loose = self.marks.get(None, [])
        if len(groups) == 1 and not _names(loose) & _names(*groups.values()):
            return [(group, marks + loose) for group, marks in groups.items()]
        return [*groups.items(), *((None, part) for part in _by_box(loose, self.boxes.get(None, [])) if part)]


def join_single_points(reading: Reading) -> None:
    """Where a file makes each point an object of its own, an image's objects are one target."""
    joined: dict[tuple[str, str, int, str], tuple[Record, list[Mark]]] = {}
    for record in reading.records:
        _first, marks = joined.setdefault(
            (record.image, record.rater, record.round, record.model), (record, [])
        )
        scores = [math.nan] * len(record.names) if record.confidence is None else record.confidence.tolist()
        for name, (x, y, flag), score in zip(record.names, record.points.tolist(), scores, strict=True):
            marks.append(Mark(name, x, y, int(flag), score))
    reading.records = [_record(first, marks, None, False) for first, marks in joined.values()]


def leave_out(reading: Reading, kind: str) -> None:
    """Skips that read alike become one line, with their count."""
    reading.skip(_("A shape of the kind “{kind}” was left out.").format(kind=kind))


def between(x1: float, y1: float, x2: float, y2: float) -> Box:
    return min(x1, x2), min(y1, y2), abs(x2 - x1), abs(y2 - y1)


def _by_box(marks: list[Mark], boxes: Sequence[Box]) -> list[list[Mark]]:
    """Two hands with no groups are told apart by a box round each, if every point lies in just one."""
    parts = [[mark for mark in marks if _inside(mark, box)] for box in boxes]
    each_in_one = Counter(id(mark) for part in parts for mark in part) == Counter(map(id, marks))
    names_repeat = sum(len(_names(part)) for part in parts) > len(_names(marks))
    # A box round each single point marks that point, and no target.
    return parts if each_in_one and names_repeat and max(map(len, parts)) > 1 else [marks]


def _names(marks: Iterable[Mark]) -> set[str]:
    return {mark.name for mark in marks}


def _inside(mark: Mark, box: Box) -> bool:
    return mark.visibility == ABSENT or (0 <= mark.x - box[0] <= box[2] and 0 <= mark.y - box[1] <= box[3])


def _record(template: Record, marks: list[Mark], box: Box | None, grouped: bool) -> Record:
    parts, marks = [mark.part for mark in marks if mark.part], [mark for mark in marks if not mark.part]
    values = np.array([(mark.x, mark.y, mark.visibility, mark.confidence) for mark in marks]).reshape(-1, 4)
    values[values[:, 2] == ABSENT, :2] = np.nan
    return replace(
        template,
        names=[mark.name for mark in marks],
        points=values[:, :3],
        confidence=None if np.isnan(values[:, 3]).all() else values[:, 3],
        box=box,
        grouped=grouped or box is not None,
        numbered=bool(marks) and all(mark.numbered for mark in marks),
        parts=parts,
    )
