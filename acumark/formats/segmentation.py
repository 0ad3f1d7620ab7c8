"""Regions in COCO files: a category for each, and an annotation for each region of each target."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from acumark.errors import Refusal
from acumark.formats import areas, fields, rasters
from acumark.formats.model import Part, Reading, Record
from acumark.formats.shapes import MAX_PARTS
from acumark.i18n import gettext as _
from acumark.regions import MAX_RINGS, Outline
from acumark.regions.outlines import Size
from acumark.schemes import Scheme

Json = dict[str, Any]

MOST_RIVALS = 100
"""More targets than an image may have."""
SUPERCATEGORY = "region"
ABSENT = "absent_regions"
"""Of a keypoint annotation whose target has none, which is not the same as never having been asked for them."""


class Segment(NamedTuple):
    about: Record
    """Its image, rater and target, with no points."""
    parts: list[Part]
    score: float | None


def category_ids(scheme: Scheme) -> dict[str, int]:
    """The points, if there are any, are category 1."""
    return {name: number for number, name in enumerate(scheme.region_names, 2 if scheme.names else 1)}


def categories(scheme: Scheme) -> list[Json]:
    ids = category_ids(scheme)
    return [{"id": number, "name": name, "supercategory": SUPERCATEGORY} for name, number in ids.items()]


def annotations(record: Record, ids: dict[str, int]) -> Iterator[Json]:
    """One for each region that holds a pixel."""
    # Keypoint loaders read these fields of every annotation, and pass over one with no placed point.
    no_points = {"num_keypoints": 0} | ({"keypoints": [0] * record.points.size} if record.names else {})
    for name, number in ids.items():
        if encoded := rasters.to_coco((record.regions or {}).get(name, []), record.size):
            yield {
                "category_id": number,
                "iscrowd": 0,
                "segmentation": encoded.segmentation,
                "bbox": encoded.box,
                "area": encoded.area,
                **no_points,
            }


def read(value: Any) -> tuple[list[Outline], Size]:
    """A `segmentation` as parts, which may overlap. With the size that it declares, or zeros."""
    if isinstance(value, dict):
        size = fields.size(*value["size"][::-1])
        return [rasters.from_coco(value["counts"], size)], size
    if not isinstance(value, list):
        raise TypeError
    polygons = (
        [value] if value and not isinstance(value[0], list) else value
    )  # some tools drop the outer list
    if len(polygons) > MAX_RINGS:
        raise Refusal(_("A region has more than {limit} parts.").format(limit=MAX_RINGS))
    return [areas.polygon(list(zip(flat[::2], flat[1::2], strict=True))) for flat in polygons], (0, 0)


def segment(entry: Json, name: str, about: Record) -> Segment:
    outlines, size = read(entry["segmentation"])
    if size != (0, 0) and about.size not in ((0, 0), size):
        raise Refusal(_("The mask does not have the size of its image."))
    score = None if entry.get("score") is None else fields.number(entry["score"])
    about.size = max(about.size, size)
    return Segment(about, [Part(name, outline) for outline in outlines], score)


def attach(segments: Sequence[Segment], reading: Reading) -> None:
    """Each to the target that it names, or else to the nearest of its image, or to a new one."""
    targets: dict[tuple[object, ...], list[Record]] = defaultdict(list)

    def note(record: Record) -> None:
        for label in {"", record.target}:
            targets[_author(record), label].append(record)

    for record in reading.records if segments else ():
        note(record)
    # Some editors give all hand-drawn shapes a score of 1.
    is_scored = any(each.score not in (None, 1) for each in segments)
    for about, parts, score in sorted(segments, key=lambda each: -(each.score or 0)):
        if is_scored and score is not None:
            about = replace(about, model=about.model or fields.UNNAMED_MODEL)
        if not targets[key := (_author(about), about.target)]:
            note(about)
            reading.records.append(about)
        fitting = targets[key][:MOST_RIVALS]
        middle = areas.middle(parts[0].outline)
        record = fitting[areas.nearest([each.points[:, :2] for each in fitting], middle)]
        if is_scored and any(part.name == parts[0].name for part in record.parts):
            reading.skip(_("A detection of a region was left out for one with a higher score."))
        elif len(record.parts) >= MAX_PARTS:
            reading.skip(_("The image has more than {limit} shapes for regions.").format(limit=MAX_PARTS))
        else:
            record.parts = [*record.parts, *parts]


def _author(record: Record) -> tuple[object, ...]:
    return record.image, record.rater, record.round, record.model
