"""LabelMe: one JSON file for each image, which it may carry within."""

import base64
import math
from typing import Any

from acumark.formats import areas, fields, rasters, shapes
from acumark.formats.document import Document
from acumark.formats.model import Reading
from acumark.i18n import gettext as _
from acumark.points import OCCLUDED, VISIBLE
from acumark.regions import Outline

AREAS = ("polygon", "oriented_rectangle", "circle", "mask")
NO_REGIONS = ("_background_", "__ignore__")
"""Labels that LabelMe's own converters keep for what is not a class."""


def recognises(document: Document) -> bool:
    return isinstance(document.json, dict) and isinstance(document.json.get("shapes"), list)


def read(document: Document) -> list[Reading]:
    content, drawing = document.json, shapes.Drawing()
    reading = Reading(document.name, format="LabelMe", folders=("", "images", "../images"), sidecar=True)
    for number, shape in enumerate(content["shapes"], 1):
        with fields.entry(reading, _("Shape {number}").format(number=number)):
            _add_shape(drawing, shape, document, reading)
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


def _add_shape(drawing: shapes.Drawing, shape: dict[str, Any], document: Document, reading: Reading) -> None:
    kind = fields.name(shape.get("shape_type")).lower() or (
        "point" if len(shape["points"]) == 1 else "polygon"
    )
    label, group = fields.shown(shape.get("label") or "").strip(), fields.name(shape.get("group_id")) or None
    if kind not in ("point", "rectangle", *AREAS) or (kind in AREAS and label in NO_REGIONS):
        shapes.leave_out(reading, label if kind in AREAS else kind)
    elif kind in AREAS and not document.takes_regions:
        areas.leave_out(reading, kind)
    elif kind in AREAS or (kind == "rectangle" and document.is_region(label)):
        drawing.add_part(group, shape["label"], _outline(kind, shape))
    elif kind == "rectangle":
        drawing.boxes[group].append(_box(shape))
        reading.box_labels.add(label)
    else:
        visibility = OCCLUDED if (shape.get("flags") or {}).get("occluded") is True else VISIBLE
        name = fields.point_name(shape["label"])
        drawing.marks[group] += [shapes.Mark(name, x, y, visibility) for x, y in _places(shape)]


def _outline(kind: str, shape: dict[str, Any]) -> Outline:
    if kind == "rectangle":
        return areas.rectangle(_box(shape))
    if kind == "circle":
        centre, rim = _places(shape)
        return areas.ellipse(centre, [math.dist(centre, rim)] * 2)
    if kind == "mask":  # a PNG file of the part of the image from the first corner on
        outline, _size = rasters.from_png(base64.b64decode(shape["mask"]))
        return areas.shifted(outline, *map(int, _box(shape)[:2]))
    return areas.polygon(shape["points"])


def _box(shape: dict[str, Any]) -> shapes.Box:
    xs, ys = zip(*_places(shape), strict=True)
    return shapes.between(min(xs), min(ys), max(xs), max(ys))


def _places(shape: dict[str, Any]) -> list[tuple[float, float]]:
    if not shape["points"]:
        raise ValueError
    return [(fields.number(x), fields.number(y)) for x, y in shape["points"]]
