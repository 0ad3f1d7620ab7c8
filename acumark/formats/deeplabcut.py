"""DeepLabCut's CSV: header rows for scorer, individual and body part, then a row for each image."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice

import numpy as np

from acumark.errors import Refusal
from acumark.formats import fields, numbers, sheets
from acumark.formats.document import Document
from acumark.formats.model import Outline, Reading, Record
from acumark.formats.table import NO_VALUE
from acumark.i18n import gettext as _
from acumark.points import ABSENT, VISIBLE

LEVELS = ("scorer", "individuals", "bodyparts", "coords")
AXES = ("x", "y", "z", "likelihood")
EMPTY = NO_VALUE | {"nan"}

_TWIN = re.compile(r"(.*/)?CollectedData_[^/]*\.h5", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    path_cells: int
    """An image's path is one cell, or one for each folder."""
    end: int
    """Any later column holds notes."""
    columns: dict[tuple[str, str], dict[str, dict[str, int]]]
    """By scorer and individual, then body part, then x, y or likelihood."""


def recognises(document: Document) -> bool:
    return _is_config(document.yaml) or _find_levels(document) is not None


def is_twin(name: str) -> bool:
    """Whether this is the HDF5 file that DeepLabCut saves beside each CSV, with the same content."""
    return bool(_TWIN.fullmatch(name))


def read(document: Document) -> list[Reading]:
    found = _find_levels(document)
    if found is None:
        return []  # the project's configuration, which the labels' readers consult
    header, rows = _header(found[0]), [(row, cells) for row, cells in found[1] if "".join(cells).strip()]
    reading = Reading(document.name, format="DeepLabCut", folders=("../..", "", "/"))
    with fields.entry(reading, "config.yaml"):
        reading.outline = _outline(document)
    values = (cells[header.path_cells : header.end] for _row, cells in rows)
    proofs = (numbers.decimal_mark(cell) for cells in values for cell in cells)
    mark = next(filter(None, proofs), None)
    width = len(found[0]["coords"])
    for row, cells in rows:
        if sheets.fold(cells[0]) not in LEVELS:  # tables that were joined end to end repeat their header
            with fields.entry(reading, row=row):
                sheets.check_width(cells, width)
                _read_row(reading, header, row, cells + [""] * (width - len(cells)), mark)
    return [reading]


def _is_config(content: dict[str, object]) -> bool:
    return {"scorer", "bodyparts"} <= set(content)


def _outline(document: Document) -> Outline:
    skeleton = document.description(_is_config).get("skeleton") or []
    return Outline(lines=[(fields.name(start), fields.name(end)) for start, end in skeleton])


def _find_levels(document: Document) -> tuple[dict[str, list[str]], sheets.Rows] | None:
    if "bodyparts" not in document.text[: 2**20].lower():
        return None
    for rows in sheets.splittings(document.text):
        levels = {}
        for _row, cells in islice(rows, sheets.HEADER_WITHIN):
            if len(cells) > 2 and (level := sheets.fold(cells[0])) in LEVELS:
                levels[level] = [cell.strip() for cell in cells]
                if {"bodyparts", "coords"} <= set(levels):
                    return levels, rows
    return None


def _header(levels: dict[str, list[str]]) -> Header:
    def heading(level: str, column: int) -> str:
        return fields.name("".join(levels.get(level, [])[column : column + 1]))

    axes = {at: sheets.fold(cell) for at, cell in enumerate(levels["coords"]) if sheets.fold(cell) in AXES}
    columns: dict[tuple[str, str], dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for at, axis in axes.items():
        name = fields.point_name(heading("bodyparts", at))
        if columns[heading("scorer", at), heading("individuals", at)][name].setdefault(axis, at) != at:
            raise Refusal(_("More than one column gives the {name}. Keep one.").format(name=f"{name} {axis}"))
    if not axes or any(
        set(part) - {"likelihood"} != {"x", "y"} for each in columns.values() for part in each.values()
    ):
        raise Refusal(_("Each body part needs the columns x and y, and may have a likelihood."))
    return Header(min(axes), max(axes) + 1, columns)


def _read_row(reading: Reading, header: Header, row: int, cells: list[str], mark: str | None) -> None:
    def value(column: int | None) -> float:
        empty = column is None or cells[column].strip().lower() in EMPTY
        return math.nan if column is None or empty else numbers.parse(cells[column], mark)

    image = fields.path("/".join(cell.strip() for cell in cells[: header.path_cells] if cell.strip()))
    records = []
    for (scorer, individual), parts in header.columns.items():
        values = np.array(
            [[value(part.get(axis)) for axis in ("x", "y", "likelihood")] for part in parts.values()]
        )
        given = ~np.isnan(values[:, :2])
        if (given[:, 0] != given[:, 1]).any():
            raise Refusal(_("A placed point needs both x and y."))
        if given.any():
            points = np.column_stack([values[:, :2], np.where(given[:, 0], VISIBLE, ABSENT)])
            record = Record(image, list(parts), points, individual, rows=[row] * len(parts))
            if any("likelihood" in part for part in parts.values()):
                record.model, record.confidence = scorer or fields.UNNAMED_MODEL, values[:, 2]
            else:
                record.rater = scorer
            records.append(record)
    reading.records += records
