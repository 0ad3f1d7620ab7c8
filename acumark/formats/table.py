"""Points tables, with a row for each point, and subject tables, with a row for each image."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter

import numpy as np

from acumark.errors import Refusal, Skip
from acumark.formats import consent, fields, frames, measures, numbers, sheets, sides
from acumark.formats.document import Document
from acumark.formats.fields import MAX_NAME_LENGTH
from acumark.formats.model import Dataset, ImageFacts, ImageFile, Picture, Reading, Record, TextFile
from acumark.i18n import gettext as _
from acumark.points import ABSENT, OCCLUDED, UNASKED, VISIBLE

SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx"})
FOLDERS = ("/", "", "images")

HEADINGS = {
    "image": "image imagename imagefile filename file photo 图片 图像 照片 文件名 图片名 图片名称",
    "point": "point pointname acupoint keypoint landmark 穴位 穴名 穴位名称 点 点位 关键点",
    "x": "x 横坐标 x坐标",
    "y": "y 纵坐标 y坐标",
    "subject": "subject subjectid patient patientid 受试者 受试者编号 被试 患者 患者编号",
    "frame": "frame 帧 帧号",
    "target": "target 目标",
    "rater": "rater annotator expert labeler labeller observer 标注者 标注员 标注人 评分者 专家 医生 医师",
    "side": "side 侧别",
    "round": "round 轮次",
    "visibility": "visibility 可见性",
    "model": "model 模型",
    "confidence": "confidence 置信度",
}
COLUMNS = {heading: name for name, headings in HEADINGS.items() for heading in headings.split()}
COLUMNS |= consent.COLUMNS
KEY_COLUMNS = ("image", "target", "rater", "round", "model", "side", "subject")
SIDES = {
    **dict.fromkeys(["left", "l", "左", "左侧"], "left"),
    **dict.fromkeys(["right", "r", "右", "右侧"], "right"),
    **dict.fromkeys(["midline", "middle", "中", "正中"], ""),
}
VISIBILITIES = {
    **dict.fromkeys(["0", "0.0", "0,0", "absent", "不存在", "缺失"], ABSENT),
    **dict.fromkeys(["1", "1.0", "1,0", "occluded", "遮挡"], OCCLUDED),
    **dict.fromkeys(["2", "2.0", "2,0", "visible", "可见"], VISIBLE),
}
NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "null", "none", "-"})

Mark = tuple[str, int, float, float, int, float]
"""Name, row, x, y, visibility and confidence."""


def recognises(document: Document) -> bool:
    """A file that is named as a table counts even without a header, so that the user learns what it lacks."""
    return (bool(document.data) and document.suffix in SUFFIXES) or has_header(document)


def has_header(document: Document) -> bool:
    try:
        return bool(sheets.read(document.text or document.data, COLUMNS))
    except Refusal:
        return False


def read_document(document: Document) -> list[Reading]:
    return read(document.text or document.data, document.name)


def read(data: bytes | str, file: str) -> list[Reading]:
    """A reading for each table in the file."""
    return [read_sheet(sheet, name) for sheet, name in named_sheets(data, file)]


def named_sheets(data: bytes | str, file: str) -> list[tuple[sheets.Sheet, str]]:
    found = sheets.read(data, COLUMNS)
    if not found:
        raise Refusal(_("No header found. A table needs the columns image, point, x, y or image, subject."))
    return [(sheet, f"{file} [{sheet.title}]" if len(found) > 1 else file) for sheet in found]


def read_sheet(sheet: sheets.Sheet, file: str) -> Reading:
    holds_points = len({"point", "x", "y"} & set(sheet.header)) >= 2 or "subject" not in sheet.header
    needed: tuple[str, ...] = ("image", "point", "x", "y") if holds_points else ("image", "subject")
    if not holds_points and "image" not in sheet.header and "consent" in sheet.header:
        needed = ("subject", "consent")
    sheet = replace(sheet, header=consent.standard(sheet.header))
    if missing := [name for name in needed if name not in sheet.header]:
        raise Refusal(_("The table lacks these columns: {names}.").format(names=", ".join(missing)))
    if twice := [name for name in HEADINGS | consent.HEADINGS if sheet.header.count(name) > 1]:
        raise Refusal(_("More than one column gives the {name}. Keep one.").format(name=twice[0]))
    return _read_points(sheet, file) if holds_points else _read_subjects(sheet, file)


def whole_rows(sheet: sheets.Sheet, reading: Reading) -> list[tuple[int, list[str]]]:
    """Without a last row that was cut off. Where other rows are as short, that is how the table was written."""
    rows = list(sheet.rows)
    if sheet.open_ended and rows:
        usual = min((len(cells) for _row, cells in rows[:-1]), default=len(sheet.header))
        if len(rows[-1][1]) < min(usual, len(sheet.header)):
            reading.skip(_("The file ends in the middle of this row. Was it cut short?"), rows.pop()[0])
    return rows


def _read_subjects(sheet: sheets.Sheet, file: str) -> Reading:
    reading = Reading(file, format=_("Subject table"), folders=FOLDERS)
    rows = whole_rows(sheet, reading)
    consent.read_rows(sheet.header, rows, reading)
    for row, cells in rows if "image" in sheet.header else ():
        named = zip(sheet.header, map(sheets.from_text, cells), strict=False)
        values = {name: value for name, value in named if name and value and name not in consent.HEADINGS}
        image, subject = values.pop("image", ""), values.pop("subject", "")
        try:
            sheets.check_width(cells, len(sheet.header))
            _check_names(image, subject)
        except Refusal as refusal:
            reading.skips.append(Skip(file, str(refusal), row))
        else:
            reading.facts.append(ImageFacts(image, subject, values, row))
    return reading


def _read_points(sheet: sheets.Sheet, file: str) -> Reading:
    reading, width = Reading(file, format=_("Points table"), folders=FOLDERS), len(sheet.header)
    rows = whole_rows(sheet, reading)
    consent.read_rows(sheet.header, rows, reading)
    known = (*HEADINGS, *consent.HEADINGS, "split")
    reading.ignored = [name for name in sheet.header if name and name not in known]
    reading.sided_rows = "side" in sheet.header

    def columns(*names: str) -> itemgetter:
        # A column that the table lacks reads the empty cell that each row gets at its end.
        return itemgetter(*(sheet.header.index(name) if name in sheet.header else -1 for name in names))

    key_cells, mark_cells = columns(*KEY_COLUMNS), columns("point", "x", "y", "visibility", "confidence")
    for _row, cells in rows:
        cells += [""] * max(width + 1 - len(cells), 1)
    files = frames.name_frames(sheet.header, (cells for _row, cells in rows))
    proofs = (numbers.decimal_mark(cell) for _row, cells in rows for cell in mark_cells(cells)[1:3])
    decimal_mark = next(filter(None, proofs), None)

    groups: dict[tuple[str, str, str, int, str, str], list[Mark]] = defaultdict(list)
    subjects: dict[tuple[str, str], int] = {}
    for row, cells in rows:
        try:
            sheets.check_width(cells, len(sheet.header))
            key, mark = _key(key_cells(cells)), _mark(row, decimal_mark, *mark_cells(cells))
            groups[key[:-1]].append(mark)
            subjects.setdefault((key[0], key[-1]), row)
        except Refusal as refusal:
            reading.skips.append(Skip(file, str(refusal), row))
    for (image, target, rater, round_, model, side), marks in groups.items():
        values = np.array([mark[2:] for mark in marks])
        confidence = None if np.isnan(values[:, 3]).all() else values[:, 3]
        names, lines = [mark[0] for mark in marks], [mark[1] for mark in marks]
        record = Record(image, names, values[:, :3], target, rater, round_, model, confidence, rows=lines)
        record.side, record.grouped, record.other_name = side, bool(side), files.get(image, "")
        reading.records.append(record)
    if reading.sided_rows:  # a target's side would stand in every row
        reading.records = sides.onto_points(reading.records, lambda group: not all(r.side for r in group))
    reading.facts = [
        ImageFacts(image, subject, row=row) for (image, subject), row in subjects.items() if subject
    ]
    return reading


def _check_names(image: str, *names: str) -> None:
    if not image:
        raise Refusal(_("The row names no image."))
    if any(len(name) > MAX_NAME_LENGTH or "\0" in name for name in names) or "\0" in image:
        raise Refusal(_("A name must be text of at most {limit} characters.").format(limit=MAX_NAME_LENGTH))


@lru_cache(maxsize=4096)
def _key(cells: tuple[str, ...]) -> tuple[str, str, str, int, str, str, str]:
    image, target, rater, round_, model, side, subject = map(sheets.from_text, cells)
    _check_names(image, target, rater, model, subject)
    if sheets.fold(side) not in SIDES and sheets.fold(side) not in NO_VALUE:
        raise Refusal(_("The side “{value}” is not left or right.").format(value=fields.shown(side)))
    return image, target, rater, fields.round_number(round_), model, SIDES.get(sheets.fold(side), ""), subject


@lru_cache(maxsize=4096)
def _point_name(cell: str) -> str:
    name = sheets.from_text(cell)
    if not name:
        raise Refusal(_("The row names no point."))
    _check_names(name, name)
    return name


def _mark(row: int, mark: str | None, point: str, x: str, y: str, visibility: str, confidence: str) -> Mark:
    flag = VISIBILITIES.get(visibility.strip().lower())
    if flag is None and visibility.strip().lower() not in NO_VALUE:
        raise Refusal(_("The visibility “{value}” is not 0, 1 or 2.").format(value=visibility))
    empty = x.strip().lower() in NO_VALUE and y.strip().lower() in NO_VALUE
    if flag == ABSENT or (flag is None and empty):
        return _point_name(point), row, math.nan, math.nan, ABSENT, math.nan
    if not x.strip() or not y.strip():
        raise Refusal(_("A placed point needs both x and y."))
    score = numbers.parse(confidence, mark) if confidence.strip() else math.nan
    return _point_name(point), row, numbers.parse(x, mark), numbers.parse(y, mark), flag or VISIBLE, score


def write(dataset: Dataset) -> Iterator[TextFile | ImageFile]:
    images: dict[str, Picture | None] = {}

    def lines() -> Iterator[str]:
        yield "image,subject,target,rater,round,point,x,y,visibility,split,model,confidence,side"
        yield "".join(f",{column}" for column in dataset.measures) + "\r\n"
        for split in dataset.splits:
            for record in dataset.records(split):
                images[record.image] = record.picture
                yield _joined(_rows(record, split, dataset.measures))

    yield TextFile("points.csv", lines())
    yield from (ImageFile(f"images/{image}", picture) for image, picture in images.items())


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """For every table that people open: text stays text, and numbers stay numbers."""
    return _joined([sheets.as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _joined(rows: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


def _rows(record: Record, split: str, columns: Sequence[str]) -> Iterator[tuple[object, ...]]:
    key = [*map(sheets.as_text, (record.image, record.subject, record.target, record.rater)), record.round]
    model = sheets.as_text(record.model)
    scores = [math.nan] * len(record.names) if record.confidence is None else record.confidence.tolist()
    for name, (x, y, visibility), score in zip(record.names, record.points.tolist(), scores, strict=True):
        if visibility != UNASKED:
            place = (x, y) if visibility > ABSENT else ("", "")
            confidence = "" if math.isnan(score) else round(score, 4)
            more = measures.cells(record, columns, name) if columns else ()
            yield (
                *key,
                sheets.as_text(name),
                *place,
                int(visibility),
                split,
                model,
                confidence,
                record.side,
                *more,
            )
