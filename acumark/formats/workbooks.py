"""The cells of an xlsx file. Its size is checked first, since a sheet is loaded with all its empty cells."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, NoReturn
from xml.parsers import expat
from zipfile import ZipFile, ZipInfo

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from acumark.errors import Refusal
from acumark.formats import zips
from acumark.i18n import gettext as _

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 15_000_000
"""From A1 to the last row and column in use."""
OTHER_KINDS = {"content.xml", "workbook.bin"}
"""Of ods and xlsb files, which the library would load too, with no check of their size."""

_ADDRESS = re.compile(r"([A-Za-z]{1,7})([0-9]{1,10})")


def sheets_of(data: bytes) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """Each sheet's title and rows."""
    try:
        _check_size(zips.open_zip(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for title in book.sheet_names:
            yield title, map(_cell_texts, _unmerged(book.get_sheet_by_name(title, load_merged_cells=True)))
    except BaseException as error:
        # A panic of the library's is of a class that cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if is_panic or isinstance(
            error, (*zips.FAULTS, ValueError, LookupError, CalamineError, expat.ExpatError)
        ):
            raise Refusal(_("The workbook is corrupt ({detail}).").format(detail=error)) from error
        raise


def _check_size(archive: ZipFile) -> None:
    if any(re.split(r"[/\\]", name.lower())[-1] in OTHER_KINDS for name in archive.namelist()):
        raise Refusal(_("This kind of workbook is not read. Save it as xlsx or CSV."))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        message = _("The workbook unpacks to more than {limit} MB. Save it as CSV.")
        raise Refusal(message.format(limit=f"{MAX_UNPACKED_BYTES >> 20:,}"))
    for member in archive.infolist():
        if _is_sheet(archive, member):
            parser = expat.ParserCreate()
            parser.StartElementHandler, parser.EntityDeclHandler = _Extent().start, _refuse_entities
            with archive.open(member) as stream:
                for chunk in iter(partial(stream.read, 2**20), b""):
                    parser.Parse(chunk)


def _is_sheet(archive: ZipFile, member: ZipInfo) -> bool:
    """By its content, since a sheet can have any path."""
    text = b""
    with archive.open(member) as stream:
        while b"sheetData" not in text and (chunk := stream.read(2**20)):
            text = text[-10:] + chunk
    return b"sheetData" in text


def _refuse_entities(*_declared: object) -> NoReturn:
    raise Refusal(_("XML that declares entities is not read."))


class _Extent:
    """How far the cells with a value reach. A row or a cell with no address follows the one before."""

    def __init__(self) -> None:
        self.line = self.row = self.column = self.height = self.width = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        if name == "c":
            if "r" not in attributes:
                self.row, self.column = self.line, self.column + 1
            elif address := _ADDRESS.fullmatch(attributes["r"]):
                self.row, self.column = int(address[2]), _column_number(address[1])
            else:
                raise ValueError(attributes["r"][:20])
        elif name == "row":
            self.line, self.column = int(attributes.get("r", self.line + 1)), 0
        elif name in ("v", "is") and (self.row > self.height or self.column > self.width):
            self.height, self.width = max(self.height, self.row), max(self.width, self.column)
            if self.height * self.width > MAX_CELLS:
                message = _(
                    "A sheet reaches to {cell}, which makes more than {limit} cells. Is there a stray one?"
                )
                cell = f"{_column_letters(self.width)}{self.height}"
                raise Refusal(message.format(cell=cell, limit=f"{MAX_CELLS:,}"))


@lru_cache(maxsize=4096)
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(letters.upper()[::-1]))


def _column_letters(number: int) -> str:
    return _column_letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


def _unmerged(sheet: CalamineSheet) -> list[list[Any]]:
    """People merge an image's name down over its rows; the workbook keeps it in the first alone."""
    rows, left_to_fill = sheet.to_python(skip_empty_area=False), MAX_CELLS
    for (top, left), (bottom, _right) in sheet.merged_cell_ranges or ():
        below = rows[top + 1 : bottom + 1]
        if (left_to_fill := left_to_fill - len(below)) < 0:
            raise ValueError(_("its merged cells overlap"))
        for row in below:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _cell_texts(cells: Iterable[object]) -> list[str]:
    return [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in cells]
