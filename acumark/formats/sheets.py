"""Rows of text from a CSV file or a workbook, as people save them: the header is found by its names."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from acumark.errors import Refusal
from acumark.formats import zips
from acumark.formats.text import decode
from acumark.i18n import gettext as _

MAX_BYTES = 256 * 2**20
MAX_ROWS = 5_000_000
MAX_CELLS = 15_000_000
"""From A1 to the last row and column in use: a sheet is held in memory with its empty cells."""
HEADER_WITHIN = 30
ZIP_SIGNATURE = b"PK\x03\x04"
SEPARATORS = ",;\t|，"

# Some spreadsheets skip leading blanks, and take the full-width signs too.
_FORMULA = re.compile(r"['\s]*[-=+@－＝＋＠]")
_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]{0,200}?\br=["']([A-Z]{1,7})(\d{1,10})["'][^<>]{0,200}(?<!/)>""")

Rows = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Sheet:
    title: str
    header: list[str]
    """Known columns under their standard names, the others as written."""
    rows: Rows
    """Each row below the header that is not empty, with its number as a spreadsheet shows it."""
    open_ended: bool = False
    """No line end follows the last row."""


def read(data: bytes | str, columns: Mapping[str, str]) -> list[Sheet]:
    """The tables in a file. `columns` maps each accepted heading, in folded form, to its standard name."""
    if isinstance(data, bytes) and data.startswith(ZIP_SIGNATURE):
        found = [_find_header(title, rows, columns) for title, rows in _workbook(data)]
        return [sheet for sheet in found if sheet]
    text = decode(data) if isinstance(data, bytes) else data
    candidates = (_find_header("", rows, columns) for rows in splittings(text))
    open_ended = not text.endswith(("\n", "\r"))
    return [replace(sheet, open_ended=open_ended) for sheet in islice(filter(None, candidates), 1)]


def splittings(text: str) -> Iterator[Rows]:
    """The text's rows as each separator would cut them."""
    _check_length(max(text.count("\n"), text.count("\r")))
    return (_csv_rows(text, separator) for separator in SEPARATORS)


def fold(heading: str) -> str:
    """`Image Name`, `image_name` and `X (px)` as `imagename` and `x`."""
    plain = unicodedata.normalize("NFKC", heading).casefold()
    return re.sub(r"[(\[]\s*(px|pixels?|像素)\s*[)\]]|[\W_]", "", plain)


def check_width(cells: list[str], width: int) -> None:
    if "".join(cells[width:]).strip():
        raise Refusal(_("The row has more cells than the header. Is a comma in a value not quoted?"))


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a user's text as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _find_header(title: str, rows: Rows, columns: Mapping[str, str]) -> Sheet | None:
    for _number, cells in islice(rows, HEADER_WITHIN):
        if len({columns[key] for key in map(fold, cells[:200]) if key in columns}) >= 2:
            header = [columns.get(fold(cell), cell.strip()) for cell in cells]
            return Sheet(title, header, _body(rows, cells))
    return None


def _body(rows: Rows, header: list[str]) -> Rows:
    for number, cells in rows:
        _check_length(number)
        # Tables that were joined end to end repeat their header.
        if cells != header and "".join(cells).strip():
            yield number, cells


def _check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise Refusal(_("The table has more than {limit} rows.").format(limit=f"{MAX_ROWS:,}"))


def _csv_rows(text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        message = _("Row {row} cannot be read: is a quotation mark left open? ({detail})")
        raise Refusal(message.format(row=number + 1, detail=error)) from error


def _workbook(data: bytes) -> Iterator[tuple[str, Rows]]:
    try:
        _check_size(zips.open_zip(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for title in book.sheet_names:
            rows = _unmerged(book.get_sheet_by_name(title, load_merged_cells=True))
            yield title, enumerate(map(_cell_texts, rows), 1)
    except (*zips.FAULTS, ValueError, CalamineError) as error:
        raise Refusal(_("The workbook is corrupt ({detail}).").format(detail=error)) from error


def _check_size(archive: ZipFile) -> None:
    """Before the workbook is loaded, which takes the memory for every cell at once."""
    if sum(member.file_size for member in archive.infolist()) > 4 * MAX_BYTES:
        raise Refusal(_("The workbook is too large. Save it as CSV."))
    for member in archive.infolist():
        height, column, text = 0, b"", b""
        with archive.open(member) as stream:
            while chunk := stream.read(2**20):
                text = text[-500:] + chunk
                if cells := _FILLED_CELL.findall(text):
                    height = max(height, *(int(row) for _column, row in cells))
                    column = max(column, *{letters for letters, _row in cells}, key=_column_number)
                if height * _column_number(column) > MAX_CELLS:
                    message = _(
                        "A sheet reaches to {cell}, which makes more than {limit} cells. Is there a stray one?"
                    )
                    raise Refusal(message.format(cell=f"{column.decode()}{height}", limit=f"{MAX_CELLS:,}"))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _unmerged(sheet: CalamineSheet) -> list[list[Any]]:
    """People merge an image's name down over its rows; the workbook keeps it in the first alone."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _cell_texts(cells: Iterable[object]) -> list[str]:
    return [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in cells]
