"""Tables of cases, as CSV, xlsx or JSON Lines. A row is one rater's prescription for one case."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from acumark import catalogue
from acumark.errors import Refusal, Skip
from acumark.formats import fields, sheets, table
from acumark.formats.document import Document
from acumark.formats.model import Reading
from acumark.i18n import gettext as _
from acumark.prescriptions import lists
from acumark.prescriptions.cases import Case

HEADINGS = {
    "case": "case caseid caseno casenumber casename 病例 病例号 病例编号 案例 医案 医案编号",
    "symptoms": "symptoms symptom 症状 症候",
    "acupoints": "acupoints acupoint points prescription 穴位 腧穴 取穴 选穴 处方 穴位处方",
    "disease": "disease diagnosis 疾病 病名 诊断",
    "source": "source 来源 出处",
    "rater": table.HEADINGS["rater"],
    "split": "split",
}
COLUMNS = {heading: name for name, headings in HEADINGS.items() for heading in headings.split()}
NEEDED = ("case", "symptoms", "acupoints")
MAX_SOURCE_LENGTH = 500


@dataclass(frozen=True, slots=True)
class Row:
    case: str
    symptoms: tuple[str, ...] = ()
    acupoints: tuple[str, ...] = ()
    """Empty for a case that nobody has prescribed for yet."""
    disease: str = ""
    source: str = ""
    rater: str = ""
    split: str = ""
    file: str = field(default="", compare=False)
    number: int = field(default=0, compare=False)
    fault: str = ""
    """Why it cannot be used. Its case and rater still count, since they spoil their other rows."""

    def as_case(self) -> Case:
        return Case(self.case, self.symptoms, self.acupoints, self.disease)

    def skip(self, cause: str) -> Skip:
        return Skip(self.file, cause, self.number)


@dataclass
class Table:
    rows: list[Row] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """The headings of columns that were not read."""


def read(
    document: Document, renamed: Mapping[str, str] | None = None, needed: Sequence[str] = NEEDED
) -> Table:
    """Rows with a fault are among the rows. `sound` leaves them out."""
    found = Table()
    if document.text[:4096].lstrip().startswith("{"):
        found.rows = list(_json_rows(document, renamed))
        return found
    tables = sheets.read(document.text or document.data, COLUMNS)
    if not tables:
        raise Refusal(
            _("No header found. The table needs the columns {names}.").format(names=", ".join(needed))
        )
    for sheet in tables:
        file = f"{document.name} [{sheet.title}]" if len(tables) > 1 else document.name
        try:
            _check_header(sheet.header, needed)
        except Refusal as refusal:
            found.skips.append(Skip(file, str(refusal)))
            continue
        reading = Reading(file)
        rows = [_from_cells(sheet.header, *each, file, renamed) for each in table.whole_rows(sheet, reading)]
        found.rows += _with_strays_marked(rows)
        found.skips += reading.skips
        found.ignored += [name for name in sheet.header if name and name not in HEADINGS]
    return found


def sound(rows: Iterable[Row], skips: list[Skip]) -> list[Row]:
    """One row for each case and rater. Rows that differ may be pieces of one prescription, so none is taken."""
    alike: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        alike[row.case, row.rater.casefold()].append(row)
    kept = []
    for first, *others in alike.values():
        if not first.fault and all(_repeats(row, first) for row in others):
            kept.append(first)
        else:
            cause = _("This rater has rows for this case that differ. Give a whole prescription in one row.")
            skips += (row.skip(row.fault or cause) for row in (first, *others))
    return kept


def _repeats(row: Row, first: Row) -> bool:
    is_same = set(row.acupoints) == set(first.acupoints) and set(row.symptoms) in (set(), set(first.symptoms))
    return is_same and not row.fault


def _check_header(header: list[str], needed: Sequence[str]) -> None:
    if missing := [name for name in needed if name not in header]:
        raise Refusal(_("The table lacks these columns: {names}.").format(names=", ".join(missing)))
    if twice := [name for name in HEADINGS if header.count(name) > 1]:
        raise Refusal(_("More than one column gives the {name}. Keep one.").format(name=twice[0]))


def _from_cells(
    header: list[str], number: int, cells: list[str], file: str, renamed: Mapping[str, str] | None
) -> Row:
    values = dict(zip(header, map(sheets.from_text, cells), strict=False))
    row = _row(values, file, number, renamed)
    try:
        sheets.check_width(cells, len(header))
        if len(cells) < len(header) and "\n" in cells[-1]:
            raise Refusal(_("The row ends in the middle of a cell. Is a quotation mark left open?"))
        for cell in cells[header.index("acupoints") + 1 :][:1]:
            _check_not_spilt(cell, header[header.index("acupoints") + 1])
    except Refusal as refusal:
        return replace(row, fault=str(refusal))
    return row


def _check_not_spilt(cell: str, column: str) -> None:
    """A comma that is not quoted moves the rest of a prescription into the next column.

    Only the catalogue's own spelling counts, and of a rater only a code: people have the names of points too.
    """
    text, points = cell.strip(), catalogue.read(cell.strip()).candidates
    names = (
        {name for each in points for name in (each.pinyin, each.simplified)} if column != "rater" else set()
    )
    if text in {*names, *(each.code for each in points), lists.ASHI, "阿是穴"}:
        message = _("The cell after the acupoints holds the acupoint “{name}”. Is a comma not quoted?")
        raise Refusal(message.format(name=text))


def _with_strays_marked(rows: list[Row]) -> list[Row]:
    """Acupoints with no case, symptoms or rater continue the prescription above them."""
    cause = _("The prescription goes on in the next row. Give all of it in one cell.")
    for at, row in enumerate(rows[1:]):
        if row.acupoints and not (row.case or row.symptoms or row.rater or rows[at].fault):
            rows[at] = replace(rows[at], fault=cause)
    return rows


def _json_rows(document: Document, renamed: Mapping[str, str] | None) -> Iterator[Row]:
    sheets.check_size(document.text)
    for number, line in enumerate(document.text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            values = {COLUMNS.get(sheets.fold(name)): value for name, value in json.loads(line).items()}
        except (ValueError, AttributeError, RecursionError):
            yield Row("", file=document.name, number=number, fault=_("The line is not a JSON object."))
        else:
            yield _row(values, document.name, number, renamed)


def _row(values: Mapping[Any, Any], file: str, number: int, renamed: Mapping[str, str] | None) -> Row:
    known: dict[str, Any] = {"case": ""}
    try:
        for name in ("case", "rater", "disease", "split"):
            known[name] = fields.name(values.get(name))
        known["source"] = fields.name(values.get("source"), MAX_SOURCE_LENGTH)
        if symptoms := _listed(values.get("symptoms")):
            known["symptoms"] = lists.symptoms(symptoms)
        known["acupoints"] = lists.acupoints(_listed(values.get("acupoints")), renamed)
        if not known["case"]:
            raise Refusal(_("The row names no case."))
    except Refusal as refusal:
        known["fault"] = str(refusal)
    return Row(**known, file=file, number=number)


def _listed(value: Any) -> lists.Listed:
    if value is None or isinstance(value, str):
        return "" if (value or "").lower() in table.NO_VALUE else value or ""
    return [fields.name(item) for item in (value if isinstance(value, list) else [value])]


def csv_lines(rows: Iterable[Row]) -> Iterator[str]:
    cells = ([";".join(cell) if isinstance(cell, tuple) else cell for cell in _values(row)] for row in rows)
    return (table.csv_text([line]) for line in chain([list(HEADINGS)], cells))


def json_lines(rows: Iterable[Row]) -> Iterator[str]:
    """In ASCII, which reads alike in every code page."""
    return (json.dumps(dict(zip(HEADINGS, _values(row), strict=True))) + "\n" for row in rows)


def _values(row: Row) -> list[Any]:
    return [getattr(row, name) for name in HEADINGS]


WRITERS = {"csv": ("cases.csv", csv_lines), "jsonl": ("cases.jsonl", json_lines)}
"""By format: the file's name, and what gives its lines."""
