"""Label Studio's JSON and JSON-MIN exports. Coordinates are in per cent of the image."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from acumark import images
from acumark.formats import fields, shapes
from acumark.formats.document import Document
from acumark.formats.model import Reading
from acumark.i18n import gettext as _

Json = dict[str, Any]

NUMBERED_USER = re.compile(r"user \d+")

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")
_KINDS = ("keypoint", "rectangle", "polygon", "ellipse", "brush")


def recognises(document: Document) -> bool:
    return any(
        isinstance(task, dict)
        and (isinstance(task.get("data"), dict) or {"annotator", "annotation_id"} <= set(task))
        for task in _tasks(document)[:10]
    )


def read(document: Document) -> list[Reading]:
    reading = Reading(document.name, format="Label Studio")
    rounds: Counter[tuple[str, str]] = Counter()
    for number, task in enumerate(_tasks(document), 1):
        with fields.entry(reading, _("Task {number}").format(number=number)):
            _read_task(reading, task if "data" in task else _from_minimal(task), rounds)
    # Each expert's own install calls them user 1, so a lone number yields to the name that the importer gives.
    raters = {record.rater for record in reading.records if not record.model}
    if len(raters) == 1 and NUMBERED_USER.fullmatch(only := raters.pop()):
        reading.rater = only
        for record in reading.records:
            record.rater = ""
    return [reading]


def _tasks(document: Document) -> list[Any]:
    return document.json if isinstance(document.json, list) else [document.json]


def _read_task(reading: Reading, task: Json, rounds: Counter[tuple[str, str]]) -> None:
    image = _image(task)
    folder, slash, file_name = image.rpartition("/")
    uploaded = _UPLOAD_PREFIX.sub("", file_name) if "upload" in folder or not slash else file_name
    other_name = uploaded if uploaded != file_name else ""
    for annotation in task.get("annotations") or task.get("completions") or []:
        if annotation.get("was_cancelled"):
            reading.skip(_("An annotation that was cancelled in Label Studio was left out."))
            continue
        rater = _rater(annotation.get("completed_by"))
        with fields.entry(reading, image):
            drawing, facts = _drawing(annotation["result"], reading)
            rounds[image, rater] += bool(drawing.marks)
            number = fields.round_number(rounds[image, rater])
            drawing.add_to(reading, image, other_name=other_name, rater=rater, round=number, **facts)
    for prediction in task.get("predictions") or []:
        if not isinstance(prediction, dict):
            reading.skip(_("A prediction was left out: the export holds its number alone."))
            continue
        with fields.entry(reading, image):
            drawing, facts = _drawing(prediction["result"], reading)
            model = fields.name(prediction.get("model_version")) or fields.UNNAMED_MODEL
            drawing.add_to(reading, image, other_name=other_name, model=model, **facts)
    for _draft in task.get("drafts") or []:
        reading.skip(_("A draft that was never submitted in Label Studio was left out."))


def _image(task: Json) -> str:
    """The path in the task's address. The address itself is never fetched."""
    data = task["data"]
    texts = [
        value for value in (data.get("image"), data.get("img"), *data.values()) if isinstance(value, str)
    ]
    paths = [_path(text) for text in texts if not text.startswith("data:")]
    pictures = [path for path in paths if path.lower().endswith(tuple(images.SUFFIXES))]
    return fields.path(next(iter(pictures), None) or task.get("file_upload") or next(iter(paths), None))


def _path(address: str) -> str:
    if not address.startswith("/") and "://" not in address:
        return address
    parts = urlsplit(address)
    local_file = parse_qs(parts.query.replace("+", "%2B")).get("d")
    return "/" + local_file[0].lstrip("/") if local_file else unquote(parts.path)


def _rater(user: Any) -> str:
    if isinstance(user, dict):
        user = user.get("email") or user.get("username") or user.get("id")
    name = fields.name(user)
    return f"user {name}" if name.isdecimal() else name


def _drawing(results: list[Json], reading: Reading) -> tuple[shapes.Drawing, Json]:
    regions = _regions(results)
    parents = {key: region["parentid"] for key, region in regions.items() if region.get("parentid")}
    for link in (result for result in results if result.get("type") == "relation"):
        for child, parent in ((link["from_id"], link["to_id"]), (link["to_id"], link["from_id"])):
            if _kind(regions.get(child, {})) == "keypoint" and _kind(regions.get(parent, {})) == "rectangle":
                parents.setdefault(child, parent)
    sizes = {
        fields.size(each.get("original_width"), each.get("original_height")) for each in regions.values()
    }
    (size,) = sizes - {(0, 0)} or {(0, 0)}
    across, down = (side / 100 if side else 0.01 for side in size)
    drawing, groups = shapes.Drawing(), set(parents.values())
    for key, region in regions.items():
        kind, value, group = _kind(region), region["value"], key if key in groups else parents.get(key)
        if kind != "keypoint" and (kind != "rectangle" or value.get("rotation")):
            shapes.leave_out(reading, kind)
            continue
        x, y = fields.number(value["x"]) * across, fields.number(value["y"]) * down
        if kind == "rectangle":
            width, height = fields.number(value["width"]) * across, fields.number(value["height"]) * down
            drawing.boxes[group].append((x, y, width, height))
        elif labels := value.get("keypointlabels") or value.get("labels"):
            score = math.nan if region.get("score") is None else fields.number(region["score"])
            drawing.marks[group] += (
                shapes.Mark(fields.point_name(n), x, y, confidence=score) for n in list(labels)
            )
        else:
            reading.skip(_("A point has no name."))
    return drawing, {"size": size, "relative": size == (0, 0)}


def _regions(results: list[Json]) -> dict[Any, Json]:
    """A shape and its label may be two results with one id."""
    regions: dict[Any, Json] = {}
    for place, result in enumerate(results):
        if result.get("type") == "relation":
            continue
        key = result.get("id") or place
        earlier = regions.get(key)
        if earlier and earlier.get("type") == result.get("type"):  # scripts give many shapes one id
            key, earlier = place, None
        first, second = (
            (earlier, result) if earlier and _kind(earlier) in _KINDS else (result, earlier or result)
        )
        regions[key] = second | first | {"value": second["value"] | first["value"]}
    return regions


def _kind(region: Json) -> str:
    kind = fields.name(region.get("type")).lower()
    return kind.removesuffix("labels") or kind


def _from_minimal(row: Json) -> Json:
    """A row of JSON-MIN as a task of the full export."""
    annotation = {"completed_by": row.get("annotator"), "result": list(_minimal_results(row))}
    return {"data": row, "annotations": [annotation]}


def _minimal_results(row: Json) -> Iterator[Json]:
    for values in row.values():
        for value in values if isinstance(values, list) else ():
            if isinstance(value, dict):
                kind = next((key for key in value if key.endswith("labels")), "shape")
                yield value | {"type": kind, "value": value}
