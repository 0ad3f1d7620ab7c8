"""The files in which cameras and their tools save a calibration."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from acumark.errors import Refusal, too_large
from acumark.formats import fields, numbers, sheets, table
from acumark.formats.document import YAML_SUFFIXES, Document
from acumark.formats.text import decode
from acumark.i18n import gettext as _
from acumark.rasters import names
from acumark.rasters.calibration import Calibration, folded, from_numbers, from_tree
from acumark.schemes.syntax import read_yaml

MAX_BYTES = 2**20
SUFFIXES = frozenset({".json", ".xml", ".txt", ".csv", ".tsv", ".ini", ".conf", *YAML_SUFFIXES})
OF_ANNOTATIONS = frozenset({"annotations", "shapes", "kptshape"})
"""A file with one of these keys is about points, whatever else it says."""

_SIGN = re.compile(
    r"(?<![a-z])(f_?x|intrinsics?|matrix|mtx|units?|depth_?scale)(?![a-z])|\bk\W?\s*:", re.IGNORECASE
)
_ONLY_NUMBERS = re.compile(r"[-+.\de\s,;\[\]()]+", re.IGNORECASE)
_STATEMENT = re.compile(
    r"([a-z][\w. ]{0,40}?)[\"']?\s*(?:[:=][,;\t]?|[,;\t]|\s(?=[-+\d]))\s*(.*)", re.IGNORECASE
)
_COLUMNS = {name: name for name in ("fx", "fy", "cx", "cy", "ppx", "ppy")}

Stated = dict[str, Calibration]
"""By the image that a table's row names, or under no name."""


def read(name: str, data: bytes) -> Stated:
    """Nothing if the file is of another kind."""
    document = Document(name, data)
    is_named_so = names.is_about_camera(name)
    if not (is_named_so or _SIGN.search(data[:4096].replace(b"\0", b"").decode("latin-1"))):
        return {}
    try:
        return {image: each for image, each in _read(document, is_named_so).items() if each}
    except fields.MALFORMED as error:
        if not is_named_so and not re.search(r"\bfx\b|_matrix", document.text, re.IGNORECASE):
            return {}  # its own reader says what is wrong with it
        raise Refusal(fields.cause_of(error)) from error


def from_text(text: str) -> Calibration:
    """For an option: the numbers alone, or the content of a file."""
    data = text.encode(errors="replace")
    for suffix in (".txt", ".yaml"):
        if (found := read(f"camera{suffix}", data).get("")) and found.camera:
            return found
    raise Refusal(_("Intrinsics are the four numbers fx, fy, cx, cy, or a 3 × 3 camera matrix."))


def text_of(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise too_large(MAX_BYTES)
    return decode(data)


def _read(document: Document, is_named_so: bool) -> Stated:
    lines = document.text.splitlines()
    text = "\n".join(line for line in lines if line.strip() and not line.lstrip().startswith("#")).strip()
    if _ONLY_NUMBERS.fullmatch(text):
        values = _bare(text) if is_named_so else []
        # YOLO's labels are bare numbers too, but hold no pixels.
        return {"": Calibration(from_numbers(values))} if max(values[1:9], default=0) > 2 else {}
    if text.startswith("<"):
        content = _from_xml(document.xml) if document.xml is not None else None
    elif document.suffix == ".json" or text.startswith("{"):
        content = document.json
    elif document.suffix in YAML_SUFFIXES or re.search(r"(?m)^%YAML|^\s+data:|^K:", text):
        # OpenCV's first line is not YAML, and ROS ends each message with a line of dashes.
        content = read_yaml(re.sub(r"\A%YAML.*", "", text).strip().removeprefix("---").partition("\n---")[0])
    elif rows := _rows(document):
        return rows
    else:
        content = _statements(text)
    tree = _folded(content)
    return {"": from_tree(tree)} if isinstance(tree, dict) and OF_ANNOTATIONS.isdisjoint(tree) else {}


def _bare(text: str) -> list[float]:
    """Commas mark decimals only where something else parts all the numbers, and none has a point."""
    words = re.findall(r"[^\s;\[\]()]+", text)
    if "." in text or not all(re.fullmatch(r"[^,]+(,[^,]+)?", word) for word in words) or len(words) < 4:
        words = re.findall(r"[^\s,;\[\]()]+", text)
    return [numbers.parse(word, "," if "," in word else ".") for word in words]


def _from_xml(element: Element) -> Any:
    return (
        {child.tag: _from_xml(child) for child in element} if len(element) else (element.text or "").strip()
    )


def _statements(text: str) -> dict[str, str]:
    """Lines such as `fx = 600`, `fx 600`, or the RealSense Viewer's `Fx:,600`."""
    lines = re.split(r"\n|[,; ] ?(?=\w{1,40} ?[:=])", re.sub(" +", " ", text))
    found = [
        (m[1], m[2].strip(" \t\r\"',;"))
        for line in lines
        if (m := _STATEMENT.fullmatch(line.strip(' \t\r"')))
    ]
    if len({value for key, value in found if folded(key) == "fx"}) > 1:
        raise Refusal(_("The file describes several cameras. Keep only the one that took the photos."))
    return dict(found)


def _rows(document: Document) -> Stated:
    """A table with the columns fx, fy, cx and cy: one row, or one for each `image`."""
    if not re.search(r"(?i)\bf[xy]\b[^\d\n\r:=]{1,100}\bf[xy]\b", document.text):
        return {}
    found: Stated = {}
    for sheet in sheets.read(document.text, _COLUMNS | table.COLUMNS):
        if {"point", "subject"} & set(sheet.header):  # its other columns are attributes
            return {}
        for _number, cells in sheet.rows:
            row = dict(zip(map(folded, sheet.header), cells, strict=False))
            image, stated = row.get("image", "").strip(), from_tree(row)
            if found.setdefault(image, stated) != stated:
                raise Refusal(
                    _("The file describes several cameras. Keep only the one that took the photos.")
                )
    return found


def _folded(content: Any) -> Any:
    if isinstance(content, Mapping):
        return {folded(key): _folded(value) for key, value in content.items()}
    return content
