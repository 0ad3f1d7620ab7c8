"""COCO keypoints and regions: read as many tools write them, and written as pycocotools and the trainers read them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from acumark.errors import Refusal
from acumark.formats import areas, fields, measures, mmpose, model, segmentation, shapes
from acumark.formats.document import Document
from acumark.formats.model import Dataset, ImageFacts, ImageFile, Outline, Part, Reading, Record, TextFile
from acumark.i18n import gettext as _
from acumark.points import blank, placed

Json = dict[str, Any]
Images = dict[str, list[tuple[str, tuple[int, int]]]]
"""Names and sizes by id. Files that were merged carelessly use an id twice."""

holds_regions = True

DECIMALS = 6
"""Of coordinates. `evaluate` rounds the truth alike, so a table's errors are within 1e-6 px of the exact ones."""
WHOLE_BODY = ("face_kpts", "lefthand_kpts", "righthand_kpts", "foot_kpts")


def recognises(document: Document) -> bool:
    content = document.json
    if isinstance(content, list):
        rows = (set(row) for row in content[:1] if isinstance(row, dict))
        return any("image_id" in keys and keys & {"keypoints", "segmentation"} for keys in rows)
    return isinstance(content, dict) and {"images", "annotations"} <= set(content)


def read(document: Document) -> list[Reading]:
    content = document.json
    if isinstance(content, list) and "keypoints" not in content[0]:
        raise Refusal(
            _(
                "A COCO results file names no images. Put it under “annotations” in a copy of the export's file."
            )
        )
    if isinstance(content, list):
        raise Refusal(_("A COCO results file names no images. Send the predictions as a points table."))
    subset = PurePosixPath(document.name).stem.rpartition("_")[2]
    folders = ("", "images", f"../images/{subset}", "../images", f"../{subset}", "/")
    reading = Reading(document.name, format="COCO", folders=folders)
    names = _read_categories(content.get("categories") or [], reading)
    images = _read_images(content["images"], reading)
    titles = _region_titles(content.get("categories") or [], document, reading)
    segments = []
    for number, annotation in enumerate(content["annotations"], 1):
        with fields.entry(reading, _("Annotation {number}").format(number=number)):
            category = fields.name(annotation.get("category_id"))
            title, has_points = titles.get(category, ""), any(annotation.get("keypoints") or ())
            # With keypoints, it outlines the whole person or hand: no region, unless the scheme says so.
            is_region = annotation.get("segmentation") and (
                document.is_region(title) or not (has_points or category in names)
            )
            if has_points or not is_region:
                _read_annotation(annotation, images, names, reading)
            if is_region and document.takes_regions:
                segments.append(
                    segmentation.segment(annotation, areas.label(title), _about(annotation, images))
                )
            elif is_region:
                areas.leave_out(reading, "segmentation")
    if len(names) > 1 and all(len(each) == 1 for each in names.values()):
        shapes.join_single_points(reading)
    segmentation.attach(segments, reading)
    return [reading]


def _read_categories(categories: list[Json], reading: Reading) -> dict[str, list[str]]:
    """The names of the points, by category."""
    found = {}
    with_points = [each for each in categories if each.get("keypoints")]
    point_per_category = len(with_points) > 1 and all(len(each["keypoints"]) == 1 for each in with_points)
    named_alike = len({str(each["keypoints"]) for each in with_points}) < len(with_points)
    for each in with_points:
        written = [each["name"]] if point_per_category and named_alike else list(each["keypoints"])
        found[fields.name(each.get("id"))] = names = [fields.point_name(name) for name in written]
        reading.outline.names += names
        with fields.entry(reading, "skeleton"):
            _add_lines(reading.outline, names, each.get("skeleton") or [])
    return found


def _region_titles(categories: list[Json], document: Document, reading: Reading) -> dict[str, str]:
    """By category. Those that an export marks as regions go into a new scheme even if none is drawn."""
    titles = {}
    for each in categories if document.takes_regions else ():
        with suppress(Refusal):  # reported with each annotation that needs the name
            titles[fields.name(each.get("id"))] = title = areas.label(each.get("name"))
            if each.get("supercategory") == segmentation.SUPERCATEGORY:
                reading.outline.regions.append(title)
    return titles


def _add_lines(outline: Outline, names: list[str], skeleton: list[Any]) -> None:
    # The format counts from 1, and some tools from 0.
    first = 0 if any(0 in line for line in skeleton) else 1
    by_number = dict(enumerate(names, first))
    outline.lines += [(by_number[a], by_number[b]) for a, b in skeleton if a in by_number and b in by_number]


def _read_images(entries: list[Json], reading: Reading) -> Images:
    images: Images = defaultdict(list)
    for number, entry in enumerate(entries, 1):
        with fields.entry(reading, _("Image {number}").format(number=number)):
            name = fields.path(entry.get("file_name") or entry.get("coco_url"))
            image = name, fields.size(entry.get("width"), entry.get("height"))
            if image not in (same_id := images[fields.name(entry["id"])]):
                same_id.append(image)
            subject, scale = fields.name(entry.get("subject")), _scale(entry.get("mm_per_px"))
            reading.facts.append(ImageFacts(name, subject, mm_per_px=scale))
    return images


def _scale(value: Any) -> tuple[float, float] | None:
    if not value:
        return None
    x, y = value if isinstance(value, list) else (value, value)
    return fields.number(x), fields.number(y)


def _about(entry: Json, images: Images) -> Record:
    """An annotation's image, rater and target, with no points yet."""
    found = images.get(fields.name(entry["image_id"]), [])
    if len(found) != 1:
        message = _("{count} images have the id {id}.")
        raise Refusal(message.format(count=len(found), id=fields.name(entry["image_id"])))
    return Record(found[0][0], (), blank(0), size=found[0][1], **fields.about_target(entry))


def _read_annotation(entry: Json, images: Images, names: dict[str, list[str]], reading: Reading) -> None:
    for part in WHOLE_BODY:
        if any(entry.get(part) or ()):
            reading.skip(
                _("The points under “{field}” were left out: the file names none.").format(field=part)
            )
    points, confidence = fields.keypoints(entry.get("keypoints") or [])
    if not placed(points).any():
        reading.skip(_("An annotation with no placed point was left out."))
        return
    record = _about(entry, images)
    own_names = _names_for(len(points), names.get(fields.name(entry.get("category_id"))), names)
    is_predicted = confidence is not None or "keypoint_scores" in entry
    if entry.get("keypoint_scores"):
        confidence = np.array([fields.number(score) for score in entry["keypoint_scores"]]).reshape(
            len(points)
        )
    x, y, width, height = map(fields.number, entry.get("bbox") or [0] * 4)
    record.names, record.numbered = own_names or fields.numbered(len(points)), not own_names
    record.points, record.confidence, record.grouped = points, confidence, True
    record.model = record.model or (fields.UNNAMED_MODEL if is_predicted else "")
    record.box = (x, y, width, height) if min(width, height) > 0 else None
    record.parts = [Part(areas.label(name), []) for name in entry.get(segmentation.ABSENT) or ()]
    reading.records.append(record)


def _names_for(number: int, own: list[str] | None, names: dict[str, list[str]]) -> list[str] | None:
    """A category that names no points borrows the names of the others, if they leave no choice."""
    if own and len(own) != number:
        message = _("It has {count} points, where {expected} are declared.")
        raise Refusal(message.format(count=number, expected=len(own)))
    if own:
        return own
    fitting = {tuple(each) for each in names.values() if len(each) == number}
    return list(fitting.pop()) if len(fitting) == 1 else None


def write(dataset: Dataset, about_points: Json | None = None) -> Iterator[TextFile | ImageFile]:
    """`about_points` goes into the category."""
    of_points = [category(dataset) | (about_points or {})] if dataset.scheme.names else []
    region_ids = segmentation.category_ids(dataset.scheme)
    head = {
        "info": {"description": dataset.description, **model.given(model_labelled_by=dataset.model)},
        "licenses": [{"id": 1, "name": dataset.licence, "url": ""}] if dataset.licence else [],
        "categories": of_points + segmentation.categories(dataset.scheme),
    }
    # Ids run on across the splits, so that files can be merged. They start at 1: id 0 breaks scoring.
    new_image_ids, annotation_ids = count(dataset.numbered + 1), count(1)
    files: list[ImageFile] = []

    def document(split: str) -> Iterator[str]:
        images, separator, last = [], "", None
        yield json.dumps(head)[:-1] + ', "annotations": [\n'
        for batch in model.batched(dataset.records(split)):
            lines: list[str] = []
            for record, entry in zip(batch, _annotations(batch), strict=True):
                if record.image != last:
                    last, image_id = record.image, _own_id(record) or next(new_image_ids)
                    images.append(json.dumps(_image(record, image_id, dataset)))
                    files.append(ImageFile(f"images/{last}", record.picture))
                entries = _with_regions(entry, record, region_ids)
                lines += (_compact({"id": next(annotation_ids), "image_id": image_id} | e) for e in entries)
                if not entries:
                    dataset.left_out[record.image, record.target] = dataset.why_empty
            if lines:
                yield separator + ",\n".join(lines)
                separator = ",\n"
        yield '], "images": [\n'
        yield from (",\n" * bool(at) + line for at, line in enumerate(images))
        yield "]}\n"

    for split in dataset.splits:
        yield TextFile(f"annotations/{split}.json", document(split))
    if of_points:
        yield mmpose.metainfo(dataset)
    yield from files


def category(dataset: Dataset) -> Json:
    scheme = dataset.scheme
    return {
        "id": 1,
        "name": scheme.name,
        "supercategory": "body",
        "keypoints": scheme.names,
        "skeleton": [[scheme.index[start] + 1, scheme.index[end] + 1] for start, end in scheme.lines],
        "sigmas": list(dataset.sigmas),
    }


_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def _own_id(record: Record) -> int:
    """A release's image has one id in all its exports. A changed picture must not be scored under it."""
    return record.picture.number if record.picture and record.picture.is_original else 0


def _image(record: Record, image_id: int, dataset: Dataset) -> Json:
    entry = {"id": image_id, "file_name": record.image, "width": record.size[0], "height": record.size[1]}
    return entry | model.given(
        license=dataset.licence and 1,
        subject=record.subject,
        mm_per_px=record.mm_per_px,
        attributes=record.attributes,
        **(record.maps or {}),
    )


def _annotations(records: list[Record]) -> Iterator[Json | None]:
    """None for a target with no placed point."""
    points = np.array([record.points for record in records])
    rows = model.keypoints(points).round(DECIMALS).reshape(len(records), points[0].size).tolist()
    flags, counts = np.maximum(points[..., 2], 0).astype(int).tolist(), placed(points).sum(axis=1).tolist()
    for at, (record, box) in enumerate(zip(records, model.bounding_boxes(records), strict=True)):
        rows[at][2::3] = flags[at]
        yield (
            None
            if box is None
            else {
                "category_id": 1,
                "iscrowd": 0,
                "segmentation": [],  # or Datumaro warns of each annotation
                "bbox": [round(value, 4) for value in box],
                "area": area(box),
                "num_keypoints": counts[at],
                "keypoints": rows[at],
                **(measures.for_coco(record) if record.measures else {}),
                **about_target(record),
            }
        )


def _with_regions(of_points: Json | None, record: Record, ids: dict[str, int]) -> list[Json]:
    if not record.regions:
        return [of_points] if of_points else []
    about = about_target(replace(record, confidence=None))
    drawn = [each | about for each in segmentation.annotations(record, ids)]
    if not of_points:
        return drawn
    return [of_points, *drawn] if drawn else [of_points | {segmentation.ABSENT: list(record.regions)}]


def area(box: list[float]) -> float:
    """What OKS is scaled by, here and in `evaluate`."""
    return round(box[2] * box[3], 4)


def about_target(record: Record) -> Json:
    """Who placed the points, and on what."""
    entry = model.given(target=record.target, side=record.side, model=record.model)
    if record.rater:
        entry |= {"rater": record.rater, "round": record.round}
    if record.confidence is not None:
        entry["keypoint_scores"] = np.nan_to_num(record.confidence).round(4).tolist()
    return entry
