"""From the records that readers found to checked points in the scheme's order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from acumark import schemes
from acumark.errors import Refusal, Skip
from acumark.formats.model import Reading, Record
from acumark.points import ABSENT, UNASKED, Array, blank
from annotate.marks import check_inside
from datasets.importing.files import File
from datasets.importing.finder import ImageFinder
from projects.actions.projects import set_scheme
from projects.models import Project


class Key(NamedTuple):
    image_id: int
    target: str
    rater: str
    round: int
    model: str


@dataclass
class Gathered:
    """One rater's or model's points on one target. Those that no file mentions are UNASKED."""

    file: str
    row: int | None
    rater: str
    points: Array
    confidence: Array | None = None


Located = tuple[str, int, Record]
"""File, image id and record."""


def locate(
    readings: Iterable[tuple[File, Reading]], finder: ImageFinder, skips: list[Skip]
) -> Iterator[Located]:
    for file, reading in readings:
        found: dict[str, int] = {}
        for record in reading.records:
            try:
                if record.image not in found:
                    found[record.image] = finder.find(record.image, file)
            except Refusal as refusal:
                skips.append(Skip(reading.file, str(refusal), _row(record, 0)))
            else:
                yield reading.file, found[record.image], record


def define_scheme(project: Project, located: Iterable[Located]) -> None:
    """The names as written, in the order of the file. Names that differ in letter case alone are one."""
    first_seen: dict[str, tuple[int, int, str]] = {}
    files: dict[str, int] = {}
    for file, _image_id, record in located:
        for place, name in enumerate(record.names):
            seen = files.setdefault(file, len(files)), _row(record, place) or 0, name
            first_seen[name.casefold()] = min(first_seen.get(name.casefold(), seen), seen)
    set_scheme(
        project, schemes.from_names([name for *_place, name in sorted(first_seen.values())], project.slug)
    )


class Gatherer:
    def __init__(self, project: Project, skips: list[Skip]) -> None:
        self.scheme, self.skips = project.scheme, skips
        self.gathered: dict[Key, Gathered] = {}
        self._sizes = {
            pk: (w, h) for pk, w, h in project.images.values_list("pk", "width", "height").iterator()
        }
        self._matches: dict[str, int | Refusal] = dict(self.scheme.index)

    def add(self, file: str, image_id: int, record: Record, rater: str, model: str) -> None:
        rater, model = record.rater or rater, model or record.model
        key = Key(
            image_id, record.target, *(("", 1, model) if model else (rater.casefold(), record.round, ""))
        )
        entry = self.gathered.get(key) or Gathered(
            file, _row(record, 0), rater, blank(len(self.scheme.names), UNASKED)
        )
        columns = [self._column(name) for name in record.names]
        if key not in self.gathered and self._is_clean(record, columns, self._sizes[image_id]):
            self._copy(entry, record, slice(None), columns)
        else:
            for place, column in enumerate(columns):
                try:
                    self._check(entry, record, place, column, self._sizes[image_id])
                    self._copy(entry, record, place, column)
                except Refusal as refusal:
                    self.skips.append(Skip(file, str(refusal), _row(record, place)))
        if (entry.points[:, 2] != UNASKED).any():
            self.gathered[key] = entry

    def _column(self, name: str) -> int | Refusal:
        if name not in self._matches:
            try:
                self._matches[name] = self.scheme.index[schemes.match(self.scheme, name)]
            except Refusal as refusal:
                self._matches[name] = refusal
        return self._matches[name]

    @staticmethod
    def _is_clean(record: Record, columns: list[int | Refusal], size: tuple[int, int]) -> bool:
        xy = record.points[:, :2]
        known = len({column for column in columns if isinstance(column, int)}) == len(columns)
        return known and not ((xy < 0) | (xy > size)).any()

    @staticmethod
    def _check(
        entry: Gathered, record: Record, place: int, column: int | Refusal, size: tuple[int, int]
    ) -> None:
        if isinstance(column, Refusal):
            raise Refusal(str(column))
        name, (x, y, visibility) = record.names[place], record.points[place].tolist()
        if visibility > ABSENT:
            check_inside(name, x, y, size)
        earlier = entry.points[column]
        if earlier[2] != UNASKED and not np.array_equal(earlier, record.points[place], equal_nan=True):
            message = _(
                "The point {name} is given twice for “{image}”, in different places. The first was kept."
            )
            raise Refusal(message.format(name=name, image=record.image))

    def _copy(self, entry: Gathered, record: Record, places: int | slice, columns: object) -> None:
        index = np.asarray(columns)
        entry.points[index] = record.points[places]
        if record.confidence is not None:
            if entry.confidence is None:
                entry.confidence = np.full(len(self.scheme.names), np.nan)
            entry.confidence[index] = record.confidence[places]


def _row(record: Record, place: int) -> int | None:
    return record.rows[place] if record.rows else None
