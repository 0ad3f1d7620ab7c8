"""The positions in millimetres that a model's file may give, beside its pixels or in their place."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from acumark.errors import Refusal, Skip
from acumark.formats import numbers, sheets, table
from acumark.formats.measures import POSITION
from acumark.i18n import gettext as _
from acumark.points import Array
from acumark.rasters.reading import DEPTHS_MM

NOWHERE = (math.nan,) * 3
STAND_IN_FOCAL = 1000

Position = tuple[float, ...]


@dataclass
class Table:
    """Those of one sheet, by row."""

    positions: dict[int, Position] = field(default_factory=dict)
    without_pixels: set[int] = field(default_factory=set)
    skips: list[Skip] = field(default_factory=list)

    def take_from(self, sheet: sheets.Sheet, file: str) -> sheets.Sheet:
        """The sheet as a points table. A row with no pixels gets stand-ins, which keep left and right."""
        headings = list(map(sheets.fold, sheet.header))
        if not all(sheets.fold(name) in headings for name in POSITION):
            return sheet
        added = [name for name in ("x", "y") if name not in sheet.header]
        header, rows = added + sheet.header, []
        own = [len(added) + headings.index(sheets.fold(name)) for name in POSITION]
        flat, read = [header.index("x"), header.index("y")], list(sheet.rows)
        proofs = (numbers.decimal_mark(_cell(cells, at - len(added))) for _row, cells in read for at in own)
        mark = next(filter(None, proofs), None)
        for row, cells in read:
            cells = [""] * len(added) + cells
            try:
                if not _are_empty(cells, own):
                    self.positions[row] = _checked([numbers.parse(_cell(cells, at), mark) for at in own])
                    if _are_empty(cells, flat) and max(flat) < len(cells):
                        self._stand_in(row, cells, flat)
                rows.append((row, cells))
            except Refusal as refusal:
                self.skips.append(Skip(file, str(refusal), row))
        return replace(sheet, header=header, rows=iter(rows))

    def of(self, rows: list[int], xy: Array) -> tuple[Array, Array]:
        """These rows' pixels, with NaN for stand-ins, and their positions."""
        has_none = np.array([[row in self.without_pixels] for row in rows])
        return np.where(has_none, np.nan, xy), np.array([self.positions.get(row, NOWHERE) for row in rows])

    def _stand_in(self, row: int, cells: list[str], columns: list[int]) -> None:
        *across, z = self.positions[row]
        for column, value in zip(columns, across, strict=True):
            cells[column] = str(round(STAND_IN_FOCAL * value / z))
        self.without_pixels.add(row)


def from_coco(given: Any, count: int) -> Array:
    """From `keypoints_3d`: for each keypoint x, y and z or null, or all the numbers in one list."""
    if given and all(isinstance(each, int | float) for each in given):
        given = [given[at : at + 3] for at in range(0, len(given), 3)]
    if len(given) != count or any(each and len(each) != 3 for each in given):
        message = _("“keypoints_3d” needs x, y and z, or null, for each of {points} points.")
        raise Refusal(message.format(points=count))
    return np.array([_checked(list(map(float, each))) if each and any(each) else NOWHERE for each in given])


def _checked(position: list[float]) -> Position:
    (nearest, farthest), (x, y, z) = DEPTHS_MM, position
    if not (nearest <= z <= farthest and abs(x) <= farthest and abs(y) <= farthest):
        message = _(
            "({x:g}, {y:g}, {z:g}) is out of any camera's range. Give millimetres from the camera, with z forward."
        )
        raise Refusal(message.format(x=x, y=y, z=z))
    return x, y, z


def _cell(cells: list[str], at: int) -> str:
    return cells[at] if at < len(cells) else ""


def _are_empty(cells: list[str], columns: list[int]) -> bool:
    return all(_cell(cells, at).strip().lower() in (*table.NO_VALUE, "nan") for at in columns)
