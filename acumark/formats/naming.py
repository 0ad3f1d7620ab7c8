"""From the point names in a file to the columns of a scheme, with the choices that a user made about them."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from acumark import catalogue, schemes
from acumark.errors import Refusal
from acumark.formats import fields, sheets
from acumark.formats.document import Document
from acumark.formats.model import Record
from acumark.i18n import gettext as _
from acumark.points import Array
from acumark.schemes import Scheme

FACINGS = ("front", "back")
HEADS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
"""The way from the feet to the head, in the image."""
MAX_MAPPED = 2000

_MAPPING_COLUMNS = {"old": "old", "from": "old", "原名": "old", "new": "new", "to": "new", "新名": "new"}


@dataclass(frozen=True)
class Choices:
    mapping: Mapping[str, str] = field(default_factory=dict)
    """New names for those in the files. An empty one leaves the point out."""
    facing: str = ""
    head: str = "up"

    def renamed(self, name: str) -> str:
        return self.mapping.get(name, self._folded.get(name.casefold(), name))

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {old.casefold(): new for old, new in self.mapping.items()}


@dataclass(frozen=True)
class Meaning:
    points: tuple[str, ...] = ()
    """One name of the scheme; or its left and right one, where the file gives no side; or none."""
    cause: str = ""
    """Why there is none, unless the user chose so."""
    by_position: bool = False
    """The two names claim no side: the first is the one nearer the image's left or top edge."""

    @property
    def state(self) -> str:
        return ("unknown" if self.cause else "ignored", "matched", "pair")[len(self.points)]


class Namer:
    def __init__(self, scheme: Scheme, choices: Choices) -> None:
        self.scheme, self.choices = scheme, choices
        self._meanings: dict[str, Meaning] = {}
        self._regions: dict[str, Meaning] = {}

    def meanings(self, record: Record) -> list[Meaning]:
        """Points that have only numbers follow the scheme's order, if there are as many."""
        if record.numbered and len(record.names) == len(self.scheme.names):
            in_order = zip(record.names, self.scheme.names, strict=True)
            return [
                Meaning((own,)) if self.choices.renamed(name) == name else self.meaning(name)
                for name, own in in_order
            ]
        return [self.meaning(name) for name in record.names]

    def meaning(self, name: str) -> Meaning:
        if name not in self._meanings:
            new = self.choices.renamed(name)
            self._meanings[name] = meaning_of(self.scheme, new) if new else Meaning()
        return self._meanings[name]

    def region(self, name: str) -> Meaning:
        if name not in self._regions:
            new = self.choices.renamed(name)
            try:
                self._regions[name] = Meaning((schemes.match_region(self.scheme, new),) if new else ())
            except Refusal as refusal:
                self._regions[name] = Meaning(cause=str(refusal))
        return self._regions[name]

    def left_first(self, name: str, xy: Array) -> bool:
        """Whether the first of a pair's two places is on the subject's left."""
        if not self.choices.facing:
            message = _(
                "“{name}” is placed twice. For two targets, such as two hands, put each one's points in a group. "
                "For both sides of one, say whether the subject is seen from the front or the back."
            )
            raise Refusal(message.format(name=name))
        up = np.array(HEADS[self.choices.head])
        leftwards = np.array([up[1], -up[0]]) * (1 if self.choices.facing == "back" else -1)
        across, along = (xy[0] - xy[1]) @ leftwards, (xy[0] - xy[1]) @ up
        if abs(across) <= abs(along):
            message = _("The two “{name}” do not lie left and right of the body. Say where the head points.")
            raise Refusal(message.format(name=name))
        return bool(across > 0)


def meaning_of(scheme: Scheme, name: str) -> Meaning:
    if name not in scheme.index and (pair := _unsided_pair(scheme, name)):
        return Meaning(pair, by_position=True)
    try:
        return Meaning((schemes.match(scheme, name),))
    except Refusal as refusal:
        pair = _pair(scheme, name)
        return Meaning(pair) if pair else Meaning(cause=str(refusal))


def identity(name: str) -> Hashable:
    """The same for all spellings of one catalogue point, and for any other name in any letter case."""
    reading = catalogue.read(name)
    if len(reading.candidates) != 1:
        return name.casefold()
    return reading.candidates[0].code, reading.side, reading.site


def unsided_pair(name: str) -> tuple[str, str]:
    """Names for a label's two places, where nobody said which is the left. A number would name a site."""
    return f"{name}.a", f"{name}.b"


def by_position(xy: Array) -> bool:
    """Whether the first of two places comes first along the image's axis on which they lie further apart."""
    gap = xy[1] - xy[0]
    return bool(gap[np.abs(gap).argmax()] > 0)


def _unsided_pair(scheme: Scheme, name: str) -> tuple[str, ...]:
    stems = (own.rpartition(".")[0] for own in scheme.names)
    fitting = [
        stem
        for stem in stems
        if identity(stem) == identity(name) and set(unsided_pair(stem)) <= set(scheme.index)
    ]
    return unsided_pair(name if name in fitting else fitting[0]) if fitting else ()


def _pair(scheme: Scheme, name: str) -> tuple[str, ...]:
    if catalogue.split_side(name)[1]:
        return ()
    sided = ((catalogue.split_side(own), own) for own in scheme.names)
    by_side = {side: own for (stem, side), own in sided if side and stem.casefold() == name.casefold()}
    try:
        pair = tuple(by_side.get(side) or schemes.match(scheme, f"{name}_{side}") for side in "LR")
    except Refusal:
        return ()
    return pair if pair[0] != pair[1] else ()


def parse_mapping(entries: Iterable[str]) -> dict[str, str]:
    """From `OLD=NEW`, where `OLD=` leaves the point out."""
    mapping = {}
    for entry in entries:
        old, equals, new = entry.replace("＝", "=").rpartition("=")
        if not equals or not old.strip():
            raise Refusal(_("“{entry}” is not of the form OLD=NEW.").format(entry=fields.shown(entry)))
        mapping[old.strip()] = new.strip()
    return mapping


def read_mapping(data: bytes) -> dict[str, str]:
    """A table with the columns old and new, a JSON object, or a line for each name: `OLD=NEW` or two cells."""
    for sheet in sheets.read(data, _MAPPING_COLUMNS)[:1]:
        rows = (
            dict(zip(sheet.header, map(sheets.from_text, cells), strict=False)) for _row, cells in sheet.rows
        )
        return {row["old"]: row.get("new", "") for row in rows if row.get("old")}
    document = Document("", data)
    if isinstance(document.json, dict):
        return {old: fields.name(new) for old, new in document.json.items()}
    lines = (line.strip(" ") for line in document.text.splitlines() if line.strip(" \t,;"))
    return parse_mapping(
        line if "=" in line else re.sub("[\t,;:，]", "=", line, count=1).rstrip("\t,;").replace('"', "")
        for line in lines
        if not line.startswith("#")
    )
