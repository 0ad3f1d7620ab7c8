"""LabelMe: one JSON file for each image, which it may carry within."""

import base64
from typing import Any

from acumark.formats import fields, shapes
from acumark.formats.document import Document
from acumark.formats.model import Reading
from acumark.i18n import gettext as _
from acumark.points import OCCLUDED, VISIBLE


def recognises(document: Document) -> bool:
    return isinstance(document.json, dict) and isinstance(document.json.get("shapes"), list)


def read(document: Document) -> list[Reading]:
    content, drawing = document.json, shapes.Drawing()
    reading = Reading(document.name, format="LabelMe", folders=("", "images", "../images"), sidecar=True)
    for number, shape in enumerate(content["shapes"], 1):
        with fields.entry(reading, _("Shape {number}").format(number=number)):
            _add_shape(drawing, shape, reading)
    # People rename an image and its file together, which leaves the old name inside.
    namesake = document.name.rpartition("/")[2].rpartition(".")[0]
    drawing.add_to(
        reading,
        fields.path(content.get("imagepath") or namesake),
        other_name=namesake,
        size=fields.size(content.get("imagewidth"), content.get("imageheight")),
    )
    if content.get("imagedata") and reading.records:
        with fields.entry(reading, "imageData"):
            reading.embedded = base64.b64decode(content["imagedata"])
    return [reading]


def _add_shape(drawing: shapes.Drawing, shape: dict[str, Any], reading: Reading) -> None:
    kind = fields.name(shape.get("shape_type")).lower() or (
        "point" if len(shape["points"]) == 1 else "polygon"
    )
    if kind not in ("point", "rectangle"):
        shapes.leave_out(reading, kind)
        return
    group = fields.name(shape.get("group_id")) or None
    xs, ys = zip(*((fields.number(x), fields.number(y)) for x, y in shape["points"]), strict=True)
    if kind == "rectangle":
        drawing.boxes[group].append(shapes.between(min(xs), min(ys), max(xs), max(ys)))
    else:
        visibility = OCCLUDED if (shape.get("flags") or {}).get("occluded") is True else VISIBLE
        name = fields.point_name(shape["label"])
        drawing.marks[group] += (shapes.Mark(name, x, y, visibility) for x, y in zip(xs, ys, strict=True))
