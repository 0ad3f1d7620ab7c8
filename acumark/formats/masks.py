"""A PNG mask for each region, and for each point a disc or a heat map, with an index that names them."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from acumark import spots
from acumark.errors import Refusal
from acumark.formats import areas, coco, fields, model, rasters
from acumark.formats.document import Document
from acumark.formats.model import DataFile, Dataset, ImageFacts, ImageFile, Part, Reading, Record, TextFile
from acumark.i18n import gettext as _
from acumark.points import UNASKED, placed
from acumark.regions import mask

Json = dict[str, Any]

TITLE, INDEX = "PNG masks", "masks.json"
MARK = "acumark_masks"
MAX_STEM_BYTES = 200
holds_regions = True

_PNG = re.compile(r"(^|/)masks/.+\.(mask|disc|heatmap)\.png$")
_UNFIT = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[.~ ]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def is_mask_file(name: str) -> bool:
    """One of this format's own PNG files, which an import must not take for a photo."""
    return bool(_PNG.search(name))


def recognises(document: Document) -> bool:
    return isinstance(document.json, dict) and MARK in document.json


def read(document: Document) -> list[Reading]:
    content = document.json
    reading = Reading(document.name, format=TITLE, folders=("images", "/"))
    reading.outline.names += map(fields.point_name, content.get("points") or [])
    if document.takes_regions:
        reading.outline.regions += map(areas.label, content.get("regions") or [])
    for number, entry in enumerate(content["targets"], 1):
        with fields.entry(reading, _("Annotation {number}").format(number=number)):
            record = _record(entry)
            reading.facts.append(ImageFacts(record.image, fields.name(entry.get("subject"))))
            record.parts = list(_parts(entry, record, document, reading))
            reading.records.append(record)
    return [reading]


def _record(entry: Json) -> Record:
    marks = entry.get("points") or []
    values = [mark.get(key) or 0 for mark in marks for key in ("x", "y", "visibility")]
    return Record(
        fields.path(entry["image"]),
        [fields.point_name(mark["name"]) for mark in marks],
        fields.keypoints(values)[0],
        size=fields.size(entry["width"], entry["height"]),
        grouped=True,
        **fields.about_target(entry),
    )


def _parts(entry: Json, record: Record, document: Document, reading: Reading) -> Iterator[Part]:
    for region in entry.get("regions") or []:
        if not document.takes_regions:
            areas.leave_out(reading, "mask")
            continue
        path = fields.path(region["file"])
        with fields.entry(reading, fields.shown(path)):
            outline, size = rasters.from_png(document.beside(path))
            if size != record.size:
                raise Refusal(_("The mask does not have the size of its image."))
            yield Part(areas.label(region["name"]), outline)


def check(dataset: Dataset) -> None:
    if dataset.disc or dataset.heatmap:
        if not dataset.scheme.names:
            raise Refusal(_("The scheme has no points to draw as discs or heat maps."))
    elif not dataset.scheme.regions:
        message = _(
            "The scheme has no regions. To draw its points, give a disc's radius or a heat map's sigma "
            "(--disc, --heatmap)."
        )
        raise Refusal(message)


def write(dataset: Dataset) -> Iterator[TextFile | DataFile | ImageFile]:
    lines: list[str] = []
    for split in dataset.splits:
        for image, group in groupby(dataset.records(split), key=lambda record: record.image):
            records, folders = list(group), set[str]()
            for record in records:
                folder = f"masks/{image}/{_free(_sitting(record), folders)}"
                entry = _entry(record, split)
                yield from _region_files(record, folder, entry["regions"], dataset)
                yield from _point_files(record, folder, entry["points"], dataset)
                lines.append(",\n" * bool(lines) + json.dumps(entry))
            yield ImageFile(f"images/{image}", records[0].picture)
    yield TextFile(INDEX, [json.dumps(_head(dataset))[:-1], ', "targets": [\n', *lines, "]}\n"])


def _head(dataset: Dataset) -> Json:
    return {
        MARK: 1,
        "description": dataset.description,
        **model.given(licence=dataset.licence, model_labelled_by=dataset.model),
        "pixel_centre": "The pixel in column i and row j has its centre at x = i + 0.5, y = j + 0.5.",
        **model.given(disc_radius=dataset.disc, heatmap_sigma=dataset.heatmap),
        "regions": dataset.scheme.region_names,
        "points": dataset.scheme.names,
    }


def _entry(record: Record, split: str) -> Json:
    return {
        "image": record.image,
        "width": record.size[0],
        "height": record.size[1],
        "split": split,
        **model.given(subject=record.subject, mm_per_px=record.mm_per_px),
        **coco.about_target(record),
        "regions": [],
        "points": [],
    }


def _region_files(record: Record, folder: str, listed: list[Json], dataset: Dataset) -> Iterator[DataFile]:
    """An absent region has an empty mask, and one that nobody was asked for has none."""
    taken: set[str] = set()
    for name in dataset.scheme.region_names:
        path = f"{folder}/{_free(name, taken)}.mask.png"
        if (outline := (record.regions or {}).get(name)) is not None:
            pixels = mask(outline, record.size)
            listed.append({"name": name, "file": path, "area": int(np.count_nonzero(pixels))})
            yield DataFile(path, rasters.to_png(pixels))


def _point_files(record: Record, folder: str, listed: list[Json], dataset: Dataset) -> Iterator[DataFile]:
    taken: set[str] = set()
    kinds = {"disc": (spots.disc, dataset.disc), "heatmap": (spots.heat_map, dataset.heatmap)}
    for name, point in zip(record.names, record.points, strict=True):
        stem, (x, y, flag) = _free(name, taken), point.round(coco.DECIMALS).tolist()
        if flag == UNASKED:
            continue
        listed.append({"name": name, "visibility": int(flag)} | ({"x": x, "y": y} if placed(point) else {}))
        for kind, (draw, spread) in kinds.items():
            if spread:
                listed[-1][kind] = path = f"{folder}/{stem}.{kind}.png"
                yield DataFile(path, rasters.to_png(draw((x, y), record.size, spread)))


def _sitting(record: Record) -> str:
    return f"{record.target}-{record.rater}-{record.round}" if record.rater else record.target


def _free(name: str, taken: set[str]) -> str:
    """A name that every file system takes, and that no other in its folder has in any letter case."""
    base = _UNFIT.sub("_", name.encode()[:MAX_STEM_BYTES].decode(errors="ignore")) or "_"
    stem = base = f"_{base}" if _DEVICE.match(base) else base
    number = 1
    while stem.casefold() in taken:
        number += 1
        stem = f"{base}_{number}"
    taken.add(stem.casefold())
    return stem
