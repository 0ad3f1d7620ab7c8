"""From the records that readers found to checked points and regions in the scheme's order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from acumark.formats import areas, positions, sides
from acumark.formats.label_studio import NUMBERED_USER
from acumark.formats.model import Reading, Record
from acumark.formats.naming import Meaning, Namer, by_position
from acumark.points import ABSENT, UNASKED, blank, placed
from acumark.regions import Outline, Regions
from acumark.schemes import Scheme
from annotate.marks import check_inside
from datasets.importing.finder import Matches
from datasets.importing.options import Options
from datasets.importing.work import Work

UNNAMED = "unnamed"
"""The rater of a file that names none."""


def is_no_name(rater: str) -> bool:
    return rater == UNNAMED or bool(NUMBERED_USER.fullmatch(rater))


@dataclass(slots=True)
class Entry:
    """One rater's or model's points on one target, in the scheme's order. Those not mentioned are UNASKED."""

    file: str
    sha256: str
    record: Record
    scheme: Scheme
    sitting: tuple[object, ...]
    """Shared by the targets that one rater marked together, which must be different targets."""
    nameless: bool = False
    """Neither the file nor the user says who the rater is."""

    @property
    def author(self) -> tuple[str, int, str]:
        record = self.record
        return ("", 1, record.model) if record.model else (record.rater.casefold(), record.round, "")

    @property
    def work(self) -> Work:
        return Work(self.scheme, self.record.points, self.record.regions or {})

    def skip(self, cause: str) -> Skip:
        return Skip(self.file, about(self.record, cause), _row(self.record, 0))


Located = list[tuple[Reading, list[tuple[str, Record]]]]
"""Each file's records, after the hash of their image."""


def locate(readings: Iterable[Reading], found: Iterable[Matches], skips: list[Skip]) -> Located:
    located = [(r, list(_locate(r, matches, skips))) for r, matches in zip(readings, found, strict=True)]
    return [(reading, records) for reading, records in located if records]


def _locate(reading: Reading, matches: Matches, skips: list[Skip]) -> Iterator[tuple[str, Record]]:
    for record in reading.records:
        try:
            if isinstance(match := matches[record.image], Refusal):
                raise Refusal(str(match))
            _fit(record, match.image.size)
        except Refusal as refusal:
            skips.append(Skip(reading.file, str(refusal), _row(record, 0)))
        else:
            record.doubtful = match.is_doubtful
            yield match.image.sha256, record


def _fit(record: Record, size: tuple[int, int]) -> None:
    """Bring the record into the image's pixels."""
    if record.size not in ((0, 0), size):
        message = _("The labels are for {declared} pixels, but “{image}” has {actual} when upright.")
        declared, actual = (f"{width} × {height}" for width, height in (record.size, size))
        message = message.format(declared=declared, image=record.image, actual=actual)
        if record.size == size[::-1]:
            message += " " + _("The tool may have ignored the photo's EXIF orientation.")
        raise Refusal(message)
    if record.relative:
        record.points = record.points * (*size, 1)
        record.box = record.box and (np.array(record.box) * (size * 2)).tolist()
    record.size, record.relative = size, False
    record.box = positions.clipped(record.box, size) if record.box else None


def about(record: Record, cause: str) -> str:
    """Where no row shows which image is meant, the cause must."""
    return cause if record.rows else f"{record.image}: {cause}"


class Gatherer:
    def __init__(self, namer: Namer, options: Options, skips: list[Skip]) -> None:
        self.namer, self.options, self.skips = namer, options, skips
        self.entries: list[Entry] = []
        self.raters: dict[str, str] = {}
        self.models: set[str] = set()
        self._uses: Counter[tuple[tuple[str, ...], bool]] = Counter()
        self._region_uses: Counter[str] = Counter()
        self._layouts: dict[tuple[tuple[str, ...], bool], tuple[list[Meaning], list[int] | None]] = {}

    def with_sides(self, reading: Reading, found: list[tuple[str, Record]]) -> list[tuple[str, Record]]:
        """Where the scheme has a left and a right of a point, a table's sides are the points'."""

        def is_paired(group: Sequence[Record]) -> bool:
            meanings = (self.namer.meaning(name) for record in group for name in record.names)
            return any(each.state == "pair" and not each.by_position for each in meanings)

        if not reading.sided_rows:
            return found
        hashes = {record.image: sha256 for sha256, record in found}
        return [(hashes[r.image], r) for r in sides.onto_points((r for _sha256, r in found), is_paired)]

    def add(self, reading: Reading, sha256: str, record: Record) -> None:
        rater = record.rater or reading.rater or UNNAMED
        nameless = is_no_name(rater) and not (record.rater or self.options.rater)
        if model := self.options.model or record.model:
            self.models.add(model)
        else:
            self.raters.setdefault(rater.casefold(), rater)
        meanings, columns = self._layout(record)
        xy = record.points[:, :2]
        if columns is not None and not ((xy < 0) | (xy > record.size)).any():
            sources = dict(zip(columns, range(len(columns)), strict=True))
        else:
            sources = self._sort_out(reading, record, meanings)
        regions = self._regions(reading, record)
        if not sources and not regions:
            return
        names, into, taken = self.namer.scheme.names, list(sources), list(sources.values())
        points, confidence = blank(len(names), UNASKED), None
        points[into] = record.points[taken]
        if record.confidence is not None:
            confidence = np.full(len(names), np.nan)
            confidence[into] = record.confidence[taken]
        sitting = id(reading), record.image, record.rater, record.round, record.model
        checked = replace(record, names=names, points=points, confidence=confidence, rater=rater, model=model)
        checked.parts, checked.regions = (), regions
        self.entries.append(Entry(reading.file, sha256, checked, self.namer.scheme, sitting, nameless))

    def names(self) -> list[dict[str, Any]]:
        """Each name in the files, with what it stands for and how often it is used."""
        counts: Counter[tuple[str, Meaning]] = Counter()
        for layout, uses in self._uses.items():
            for name, meaning in zip(layout[0], self._layouts[layout][0], strict=True):
                counts[name, meaning] += uses
        counts.update({(name, self.namer.region(name)): uses for name, uses in self._region_uses.items()})
        return [
            {
                "name": name,
                "state": meaning.state,
                "points": list(meaning.points),
                "by_position": meaning.by_position,
                "cause": meaning.cause,
                "count": count,
            }
            for (name, meaning), count in counts.items()
        ]

    def _regions(self, reading: Reading, record: Record) -> Regions:
        """Shapes that share a name are the parts of one region."""
        by_name: dict[str, list[Outline]] = defaultdict(list)
        for name, outline in record.parts:
            self._region_uses[name] += 1
            if (meaning := self.namer.region(name)).points:
                by_name[meaning.points[0]].append(outline)
            elif meaning.cause:
                self.skips.append(Skip(reading.file, meaning.cause))
        regions = {}
        for name, parts in by_name.items():
            try:
                regions[name] = areas.united(name, parts, record.size)
            except Refusal as refusal:
                self.skips.append(Skip(reading.file, about(record, str(refusal))))
        return regions

    def _layout(self, record: Record) -> tuple[list[Meaning], list[int] | None]:
        """What the record's names mean, and their columns if each has one of its own."""
        key = tuple(record.names), record.numbered
        self._uses[key] += 1
        if key not in self._layouts:
            meanings = self.namer.meanings(record)
            columns = [self.namer.scheme.index[m.points[0]] for m in meanings if len(m.points) == 1]
            self._layouts[key] = meanings, columns if len(set(columns)) == len(meanings) else None
        return self._layouts[key]

    def _sort_out(self, reading: Reading, record: Record, meanings: Sequence[Meaning]) -> dict[int, int]:
        """For each column of the scheme, the record's point that goes there. The others are skipped."""
        by_meaning: dict[Meaning, list[int]] = defaultdict(list)
        for place, meaning in enumerate(meanings):
            by_meaning[meaning].append(place)
        claims: dict[str, list[int]] = defaultdict(list)
        for meaning, places in by_meaning.items():
            try:
                for name, place in self._claims(record, meaning, places):
                    claims[name].append(place)
            except Refusal as refusal:
                self._skip(reading, record, str(refusal), places)
        sources = {}
        for name, places in claims.items():
            try:
                sources[self.namer.scheme.index[name]] = self._one_of(reading, record, name, places)
            except Refusal as refusal:
                self._skip(reading, record, about(record, str(refusal)), places[:1])
        return sources

    def _one_of(self, reading: Reading, record: Record, name: str, places: list[int]) -> int:
        place, *others = _distinct(record, [at for at in places if placed(record.points[at])] or places)
        if others and _row(record, others[0]) != _row(record, place):
            message = _(
                "The point {name} is given twice for “{image}”, in different places. The first was kept."
            )
            self._skip(reading, record, message.format(name=name, image=record.image), others)
        elif others:  # they are in no order, and keeping the first could mix two hands
            message = _("The point {name} is placed {count} times. Put each target's points in a group.")
            raise Refusal(message.format(name=name, count=len(others) + 1))
        x, y, visibility = record.points[place].tolist()
        if visibility > ABSENT:
            check_inside(record.names[place], x, y, record.size)
        return place

    def _skip(self, reading: Reading, record: Record, cause: str, places: Iterable[int]) -> None:
        self.skips += (Skip(reading.file, cause, row) for row in {_row(record, place) for place in places})

    def _claims(self, record: Record, meaning: Meaning, places: list[int]) -> list[tuple[str, int]]:
        if meaning.cause:
            raise Refusal(meaning.cause)
        if len(meaning.points) < 2:
            return [(name, place) for name in meaning.points for place in places]
        name = record.names[places[0]]
        places = [place for place in _distinct(record, places) if placed(record.points[place])]
        if len(places) == 2:
            xy = record.points[places, :2]
            in_order = by_position(xy) if meaning.by_position else self.namer.left_first(name, xy)
            return list(zip(meaning.points, places if in_order else places[::-1], strict=True))
        if places:
            message = _("“{name}” has no side and is not one of a pair. It could be {left} or {right}.")
            raise Refusal(
                about(record, message.format(name=name, left=meaning.points[0], right=meaning.points[1]))
            )
        return []


def _distinct(record: Record, places: list[int]) -> list[int]:
    if len(places) == 1:
        return places
    first: dict[bytes, int] = {}
    for place in places:
        first.setdefault(np.nan_to_num(record.points[place]).tobytes(), place)
    return list(first.values())


def _row(record: Record, place: int) -> int | None:
    return record.rows[place] if record.rows else None
