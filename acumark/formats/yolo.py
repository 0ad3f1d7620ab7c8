"""YOLO pose, as Ultralytics reads it: a YAML file, and a text file of labels for each image."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import yaml

from acumark.errors import Refusal
from acumark.formats import coco, fields, model, shapes, sheets, table
from acumark.formats.document import Document
from acumark.formats.model import Dataset, ImageFile, Outline, Reading, Record, TextFile
from acumark.i18n import gettext as _
from acumark.points import ABSENT, VISIBLE, placed

TARGETS = "acumark-targets.json"
"""What a label file has no room for: whose points each line holds, and a model's confidence."""
SUBJECTS = "subjects.csv"
MAX_STEM_BYTES = 200
BOX_VALUES = 5
"""The class, and the centre and size of the box."""

Author = tuple[str, int]
"""A rater and a round."""

_RATER_TAG = re.compile(r"__rater([1-9]\d{0,5})$")
_SEPARATOR = re.compile(r"[\s;|]+")
_LABEL_LINE = re.compile(r"""^[ \t]*"?\d+(?:[ \t,;|"]+[-+.\d][-+.\deE]*){4}""", re.MULTILINE)


_BY_PRODUCT = re.compile(r"(.*/)?((classes|train|val|valid|test)\.txt|[^/]*\.cache)", re.IGNORECASE)


def recognises(document: Document) -> bool:
    return _is_part(document) or _is_by_product(document)


def _is_by_product(document: Document) -> bool:
    """The lists and caches that lie in a dataset's folder, and hold no points."""
    in_dataset = _BY_PRODUCT.fullmatch(document.name) and document.description(_describes_poses)
    return bool(in_dataset) and not _is_part(document) and not table.has_header(document)


def _is_part(document: Document) -> bool:
    if document.suffix != ".txt" or document.is_binary:
        return _describes_poses(document.yaml)
    if not document.text.strip():  # an image with nothing on it
        return "labels" in document.folder.lower().split("/") or bool(document.description(_describes_poses))
    head = "\n".join(document.text[:10_000].splitlines()[: sheets.HEADER_WITHIN])
    return bool(_LABEL_LINE.search(head)) and not table.has_header(document)


def read(document: Document) -> list[Reading]:
    if _is_by_product(document) or document.yaml or not document.text.strip():
        return []
    description = document.description(_describes_poses)
    if not description:
        raise Refusal(_("YOLO labels need the dataset's YAML file, with kpt_shape. Import the whole folder."))
    count, width = map(int, description["kpt_shape"])
    if width not in (2, 3) or count < 1:
        raise Refusal(_("kpt_shape must give the number of points, and 2 or 3 values for each."))
    folder, _slash, own_name = document.name.rpartition("/")
    # Ultralytics finds labels by replacing the last "images" in a path.
    before, labels, after = f"/{folder}/".rpartition("/labels/")
    folders = (f"{before}/images/{after}", "") if labels else ("", "../images", "images")
    reading = Reading(document.name, format="YOLO", folders=folders, sidecar=True)
    reading.outline = _outline(description, count)
    lines = [line.strip(" \t,;") for line in document.text.splitlines()]
    first = next(number for number, line in enumerate(lines) if _LABEL_LINE.match(line))
    for row, line in enumerate(lines[first:], first + 1):
        if line and not line.startswith("#"):
            with fields.entry(reading, row=row):
                _read_line(reading, own_name[: -len(".txt")], _values(line), description, row)
    if count == 1 and len(_by_class(description.get("names"))) > 1:
        shapes.join_single_points(reading)
    return [reading]


def _describes_poses(content: dict[str, Any]) -> bool:
    return "kpt_shape" in content


def _values(line: str) -> list[float]:
    cells = _SEPARATOR.split(line)
    # A comma is a decimal mark only in a line that has other separators and no decimal point.
    if len(cells) == 1 or "." in line:
        cells = _SEPARATOR.split(line.replace(",", " "))
    return [fields.number(cell.strip('"').replace(",", ".")) for cell in cells]


def _read_line(
    reading: Reading, image: str, values: list[float], description: dict[str, Any], row: int
) -> None:
    count, width = map(int, description["kpt_shape"])
    if len(values) in (BOX_VALUES, BOX_VALUES + 1):
        shapes.leave_out(reading, "box")
        return
    marks, score = values[BOX_VALUES : BOX_VALUES + count * width], values[BOX_VALUES + count * width :]
    if len(marks) < count * width or len(score) > 1:
        message = _("The line has {count} values, where kpt_shape asks for {expected}.")
        raise Refusal(message.format(count=len(values), expected=BOX_VALUES + count * width))
    if width == 2:
        xy = np.reshape(marks, (-1, 2))
        flags = np.where((xy < 0).any(axis=1) | ~xy.any(axis=1), ABSENT, VISIBLE)
        marks = np.column_stack([xy, flags]).ravel().tolist()
    points, confidence = fields.keypoints(marks)
    if not placed(points).any():
        reading.skip(_("An annotation with no placed point was left out."))
        return
    names, (x, y, across, down) = _point_names(description, f"{values[0]:g}", count), values[1:BOX_VALUES]
    record = Record(image, names or fields.numbered(count), points, confidence=confidence, rows=[row] * count)
    unnamed = fields.UNNAMED_MODEL if score or confidence is not None else ""
    record.model = fields.name(description.get("model_labelled_by")) or unnamed
    record.rater, record.round = _author(description, image)
    record.box = (x - across / 2, y - down / 2, across, down)
    record.grouped, record.relative, record.numbered = True, True, not names
    reading.records.append(record)


def _author(description: dict[str, Any], stem: str) -> Author:
    """Only an export of every rater's points lists `raters`."""
    raters = description.get("raters")
    if not (raters and isinstance(raters, list) and isinstance(raters[0], dict)):
        return "", 1
    entry = raters[int(tag[1]) - 1 if (tag := _RATER_TAG.search(stem)) else 0]
    return fields.name(entry["name"]), fields.round_number(entry["round"])


def _by_class(value: Any) -> dict[str, Any]:
    return {str(at): each for at, each in enumerate(value)} if isinstance(value, list) else value or {}


def _point_names(description: dict[str, Any], kind: str, count: int) -> list[str]:
    """Empty if the description has none for this class."""
    given, classes = description.get("kpt_names"), _by_class(description.get("names"))
    if count == 1 and len(classes) > 1:
        return [fields.point_name(classes[kind])]
    is_flat = isinstance(given, list) and all(isinstance(name, str) for name in given)
    names = given if is_flat else _by_class(given).get(kind) or _by_class(given).get(classes.get(kind, ""))
    if names and len(names) != count:
        message = _("kpt_names has {count} names, where kpt_shape asks for {expected}.")
        raise Refusal(message.format(count=len(names), expected=count))
    return [fields.point_name(name) for name in names or ()]


def _outline(description: dict[str, Any], count: int) -> Outline:
    names = _point_names(description, "0", count) or fields.numbered(count)
    flipped = [int(place) for place in description.get("flip_idx") or ()]
    if sorted(flipped) != list(range(count)):
        return Outline()
    return Outline(pairs=[(names[a], names[b]) for a, b in enumerate(flipped) if a < b and flipped[b] == a])


def write(dataset: Dataset) -> Iterator[TextFile | ImageFile]:
    stems: set[str] = set()
    filled: dict[str, None] = {}
    raters: dict[Author, int] = {}
    about: list[str] = []
    subjects = [table.csv_text([("image", "subject")])]
    for split in dataset.splits:
        for image, group in groupby(_lines(dataset, split), key=lambda pair: pair[0].image):
            filled[split] = None
            for author, pairs in _by_author(group).items():
                records, lines = zip(*pairs, strict=True)
                number = raters.setdefault(author, len(raters) + 1) if author[0] else 0
                name = file_name(image, stems, number)
                path = f"labels/{split}/{PurePosixPath(name).stem}.txt"
                yield TextFile(path, lines)
                yield ImageFile(f"images/{split}/{name}", records[0].picture)
                targets = [coco.about_target(record) for record, line in pairs if line]
                entry = model.given(image=image, subject=records[0].subject, mm_per_px=records[0].mm_per_px)
                about.append(
                    f"{',' * bool(about)}\n{json.dumps(path)}: {json.dumps(entry | {'lines': targets})}"
                )
                if records[0].subject:
                    subjects.append(table.csv_text([(f"images/{split}/{name}", records[0].subject)]))
    yield TextFile("data.yaml", [_description(dataset, list(filled), list(raters))])
    yield TextFile(TARGETS, ["{", *about, "\n}\n"])
    if len(subjects) > 1:  # or a project that imports this would put one person into two splits
        yield TextFile(SUBJECTS, subjects)


def _by_author(pairs: Iterable[tuple[Record, str]]) -> dict[Author, list[tuple[Record, str]]]:
    """A label file holds one opinion on each target, so every rater and round gets a copy of the image."""
    found = defaultdict(list)
    for record, line in pairs:
        found[record.rater, record.round].append((record, line))
    return found


def file_name(image: str, taken: set[str], rater: int = 0) -> str:
    """Labels are matched to images by stem alone, so `x.jpg` and `x.png` cannot both keep theirs.

    `taken` holds the stems so far, and gets this one. `rater` is a place in the description's `raters`, from 1.
    """
    path = PurePosixPath(image)
    flat = str(path.with_suffix("")).replace("/", "_")
    # A deep path is too long for one file's name, and a name that starts with a dot is hidden.
    base = flat.encode()[-MAX_STEM_BYTES:].decode(errors="ignore").lstrip(".") or "image"
    tag = f"__rater{rater}" if rater > 1 or (rater and _RATER_TAG.search(base)) else ""
    stem, number = base + tag, 1
    while stem.casefold() in taken:
        number += 1
        stem = f"{base}_{number}{tag}"
    taken.add(stem.casefold())
    return stem + path.suffix.lower().replace(".jfif", ".jpg")  # which Ultralytics passes over


def _lines(dataset: Dataset, split: str) -> Iterator[tuple[Record, str]]:
    """Each record with its line, which is empty if it has no placed point."""
    layout = "0" + " %.8f" * 4 + " %.8f %.8f %d" * len(dataset.scheme.names) + "\n"
    for batch in model.batched(dataset.records(split)):
        boxes, sizes = model.bounding_boxes(batch), np.array([record.size for record in batch])[:, None]
        shares = np.reshape([box or [0] * 4 for box in boxes], (-1, 2, 2)) / sizes
        shares[:, 0] += shares[:, 1] / 2
        points = model.keypoints(np.array([record.points for record in batch]))
        # A single value outside 0..1 makes Ultralytics discard the image.
        points[..., :2] = np.clip(points[..., :2] / sizes, 0, 1)
        rows = np.hstack([np.clip(shares, 0, 1).reshape(-1, 4), points.reshape(len(batch), -1)]).tolist()
        for record, box, row in zip(batch, boxes, rows, strict=True):
            if box is None:
                dataset.left_out[record.image, record.target] = model.NO_POINTS
            yield record, layout % tuple(row) if box else ""


def _description(dataset: Dataset, filled: list[str], raters: list[Author]) -> str:
    scheme = dataset.scheme
    folders = {split: f"images/{split}" for split in filled}
    description: dict[str, object] = {
        # Ultralytics insists on train and val. Where one is empty, test images never stand in for it.
        "train": folders.get("all", "images/train"),
        "val": folders.get("val") or folders.get("all", "images/train"),
        **({"test": folders["test"]} if "test" in folders else {}),
        "names": {0: scheme.name},
        "kpt_shape": [len(scheme.names), 3],
        "kpt_names": {0: list(scheme.names)},
        "kpt_oks_sigmas": list(dataset.sigmas),
    }
    description |= model.given(
        flip_idx=list(dataset.mirror_order or ()), license=dataset.licence, model_labelled_by=dataset.model
    )
    description |= model.given(raters=[{"name": name, "round": round_} for name, round_ in raters])
    return yaml.safe_dump(description, sort_keys=False, allow_unicode=True, default_flow_style=None)
