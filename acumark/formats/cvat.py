"""CVAT's XML 1.1, for images and for video."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from acumark.formats import areas, fields, rasters, shapes
from acumark.formats.document import Document
from acumark.formats.model import Outline, Reading
from acumark.formats.video import frame_name
from acumark.i18n import gettext as _
from acumark.points import ABSENT, OCCLUDED, VISIBLE, Array

AREAS = ("polygon", "mask", "ellipse")

Shapes = list[tuple[Element, Element]]
"""Each shape, after the element that holds its label and group: itself, or its track."""


def recognises(document: Document) -> bool:
    return document.xml is not None and document.xml.tag == "annotations"


def read(document: Document) -> list[Reading]:
    root = document.xml
    assert root is not None
    reading = Reading(document.name, format="CVAT")
    with fields.entry(reading, "meta"):
        reading.rater = fields.name(root.findtext("meta/*/assignee/username"))
        reading.outline = _outline(root)
    assignees = {
        task.findtext("id"): task.findtext("assignee/username")
        for task in root.iterfind("meta/project/tasks/task")
    }
    # A project's export holds several tasks, and keeps each subset's images in a folder of their own.
    parts: dict[tuple[str, str], Reading] = {}
    for image in root.iterfind("image"):
        with fields.entry(reading, fields.shown(image.get("name", "image"))):
            rater = fields.name(assignees.get(image.get("task_id"))) or reading.rater
            subset = fields.name(image.get("subset"))
            if (rater, subset) not in parts:
                folders = (f"images/{subset}", *reading.folders) if subset else reading.folders
                parts[rater, subset] = replace(reading, records=[], skips=[], rater=rater, folders=folders)
            size = fields.size(image.get("width"), image.get("height"))
            drawing = _drawing([(shape, shape) for shape in image], document, reading)
            drawing.add_to(parts[rater, subset], fields.path(image.get("name")), size=size)
    first, *others = parts.values() or [replace(reading, skips=[])]
    first.skips += reading.skips
    _read_tracks(root, document, first)
    return [first, *others]


def _read_tracks(root: Element, document: Document, reading: Reading) -> None:
    frames: dict[str, Shapes] = defaultdict(list)
    for track in root.iterfind("track"):
        for shape in track:
            parts = shape.findall("points") or [shape]
            if all(_is_set(part, "outside") for part in parts):
                continue  # the end of a track
            if {part.get("keyframe") for part in (shape, *parts)} - {None} == {"0"}:
                reading.skip(_("A shape that CVAT interpolated between key frames was left out."))
            else:
                frames[shape.get("frame", "")].append((track, shape))
    video = PurePosixPath(root.findtext("meta//source") or "frame").name
    declared = [root.findtext(f"meta//original_size/{side}") for side in ("width", "height")]
    for frame, found in frames.items():
        with fields.entry(reading, f"frame {fields.shown(frame)}"):
            image, exported = fields.path(frame_name(video, int(frame))), f"frame_{int(frame):06d}"
            _drawing(found, document, reading).add_to(
                reading, image, other_name=exported, size=fields.size(*declared)
            )


def _drawing(found: Shapes, document: Document, reading: Reading) -> shapes.Drawing:
    drawing = shapes.Drawing()
    labels = Counter(holder.get("label") for holder, shape in found if shape.tag == "points")
    for holder, shape in found:
        group: Hashable = None if holder.get("group_id", "0") == "0" else holder.get("group_id")
        label = fields.shown(holder.get("label", "")).strip()
        if shape.tag in AREAS and not document.takes_regions:
            areas.leave_out(reading, shape.tag)
        elif shape.tag in AREAS or (shape.tag == "box" and document.is_region(label)):
            with fields.entry(reading, f"{shape.tag} {label}".strip()):
                drawing.add_part(group, holder.get("label"), _area(shape))
        elif shape.tag == "skeleton":
            marks = [mark for child in shape.iterfind("points") for mark in _marks(child, child.get("label"))]
            drawing.marks[shape if group in drawing.marks else group or shape] += marks
        elif shape.tag == "points":
            marks = _marks(shape, holder.get("label"))
            is_a_target = marks[0].numbered and labels[holder.get("label")] > 1
            drawing.marks[group or (shape if is_a_target else None)] += marks
        elif shape.tag == "box" and not fields.number(shape.get("rotation", "0")):
            drawing.boxes[group].append(_box(shape))
        else:
            shapes.leave_out(reading, fields.shown(shape.tag))
        if shape.tag == "box":
            reading.box_labels.add(label)
    return drawing


def _area(shape: Element) -> list[Array]:
    degrees = fields.number(shape.get("rotation", "0"))
    if shape.tag == "box":
        return areas.rectangle(_box(shape), degrees)
    if shape.tag == "ellipse":
        return areas.ellipse(_numbers(shape, "cx", "cy"), _numbers(shape, "rx", "ry"), degrees)
    if shape.tag == "mask":
        left, top, width, height = map(round, _numbers(shape, "left", "top", "width", "height"))
        return areas.shifted(rasters.from_lengths(shape.attrib["rle"].split(","), (width, height)), left, top)
    return areas.polygon(_pairs(shape))


def _box(shape: Element) -> shapes.Box:
    return shapes.between(*_numbers(shape, "xtl", "ytl", "xbr", "ybr"))


def _numbers(shape: Element, *keys: str) -> list[float]:
    return [fields.number(shape.attrib[key]) for key in keys]


def _pairs(shape: Element) -> list[list[str]]:
    return [pair.split(",") for pair in shape.attrib["points"].strip("; ").split(";")]


def _marks(shape: Element, label: str | None) -> list[shapes.Mark]:
    """Two points under one label are a left and a right one. More are a series in a fixed order."""
    name = fields.point_name(label)
    if _is_set(shape, "outside"):
        return [shapes.Mark(name, 0, 0, ABSENT)]
    visibility = OCCLUDED if _is_set(shape, "occluded") else VISIBLE
    pairs = _pairs(shape)
    is_series = len(pairs) > 2
    names = fields.numbered(len(pairs), f"{name[:90]}.") if is_series else [name] * len(pairs)
    return [
        shapes.Mark(each, fields.number(x), fields.number(y), visibility, numbered=is_series)
        for each, (x, y) in zip(names, pairs, strict=True)
    ]


def _is_set(shape: Element, flag: str) -> bool:
    return shape.get(flag, "").strip().lower() in ("1", "true")


def _outline(root: Element) -> Outline:
    labels = root.findall("meta//labels/label")
    points = [label for label in labels if label.findtext("parent") or label.findtext("type") == "points"]
    return Outline(
        [fields.point_name(label.findtext("name")) for label in points],
        [line for label in labels for line in _edges(label.findtext("svg") or "")],
    )


def _edges(svg: str) -> Iterator[tuple[str, str]]:
    drawing = Document("skeleton.xml", f"<svg>{svg}</svg>".encode()).xml
    assert drawing is not None
    nodes = {node.get("data-node-id"): node.get("data-label-name") for node in drawing.iter("circle")}
    for line in drawing.iter("line"):
        start, end = nodes.get(line.get("data-node-from")), nodes.get(line.get("data-node-to"))
        if start and end:
            yield start, end
