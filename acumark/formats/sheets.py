"""Rows of text from a CSV file or a workbook, as people save them: the header is found by its names."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from acumark.errors import Refusal
from acumark.formats import workbooks
from acumark.formats.text import decode
from acumark.i18n import gettext as _

MAX_BYTES = 256 * 2**20
MAX_ROWS = 5_000_000
MAX_LINE_LENGTH = 1_000_000
HEADER_WITHIN = 30
ZIP_SIGNATURE = b"PK\x03\x04"
SEPARATORS = ",;\t|，"

# Some spreadsheets skip leading blanks, and take the full-width signs too.
_FORMULA = re.compile(r"['\s]*[-=+@－＝＋＠]")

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
        found = [
            _find_header(title, enumerate(rows, 1), columns) for title, rows in workbooks.sheets_of(data)
        ]
        return [sheet for sheet in found if sheet]
    text = decode(data) if isinstance(data, bytes) else data
    candidates = (_find_header("", rows, columns) for rows in splittings(text))
    open_ended = not text.endswith(("\n", "\r"))
    return [replace(sheet, open_ended=open_ended) for sheet in islice(filter(None, candidates), 1)]


def splittings(text: str) -> Iterator[Rows]:
    """The text's rows as each separator would cut them."""
    check_size(text)
    return (_csv_rows(text, separator) for separator in SEPARATORS)


def check_size(text: str) -> None:
    _check_length(max(text.count("\n"), text.count("\r")))
    _check_lines(text)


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


def _check_lines(text: str) -> None:
    """A line of nothing but commas would take eight times its size as a row."""
    at = 0
    while (end := at + MAX_LINE_LENGTH + 1) <= len(text):
        if not (at := max(text.rfind("\n", at, end), text.rfind("\r", at, end)) + 1):
            raise Refusal(_("A line has more than {limit} characters.").format(limit=f"{MAX_LINE_LENGTH:,}"))


def _csv_rows(text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        message = _("Row {row} cannot be read: is a quotation mark left open? ({detail})")
        raise Refusal(message.format(row=number + 1, detail=error)) from error
