"""A few pictures of an export, made by the code that makes the export."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from acumark import images, schemes, synthetic
from acumark.exports import pictures, preparing
from acumark.exports.options import ExportOptions
from acumark.formats.model import Dataset, Picture, Record
from acumark.points import VISIBLE
from datasets.exporting.sources import Released
from datasets.models import ReleaseItem
from projects.access import Viewer

SIDE = 480
COPIES = 5
DRAWN_SIZE = (640, 480)


@dataclass(frozen=True)
class Preview:
    shown: list[tuple[bytes, list[Record]]]
    """A JPEG file and its targets: the image as it is exported, then its first copies."""
    is_drawn: bool
    mirrors: bool


def preview(viewer: Viewer, options: ExportOptions, number: int = 0) -> Preview:
    """Of the training image with this number. Whoever is blind to its points gets a drawn hand."""
    selection = Released(viewer.project, options)
    dataset = preparing.for_format(selection.dataset(), options)
    preparing.check_points(dataset.scheme, options.points)
    small = replace(options, resize=min(options.resize or SIDE, SIDE), augment=min(options.augment, COPIES))
    mirrors = preparing.prepared(dataset, ExportOptions(points=options.points)).mirror_order is not None
    items = selection.items("train") & viewer.visible(ReleaseItem)
    if count := items[: number + 1].count():
        image = items.values_list("image", flat=True)[number % count]
        ids = list(items.filter(image=image).values_list("pk", flat=True))
        records = list(selection.records_of(ids, numbered=False))
        read: Callable[[str], bytes] = selection.original
    else:
        (data, record), small = _drawn(), replace(small, points=(), mirror=options.mirror and mirrors)
        scheme, records, read = schemes.from_names(record.names), [record], lambda key: data
        dataset = replace(dataset, scheme=scheme)
    dataset = replace(dataset, splits=["train"], records=lambda split: records)
    return Preview(_rendered(preparing.prepared(dataset, small), small.augment + 1, read), not count, mirrors)


def _rendered(dataset: Dataset, most: int, read: Callable[[str], bytes]) -> list[tuple[bytes, list[Record]]]:
    by_name: dict[str, list[Record]] = {}
    for record in dataset.records("train"):
        by_name.setdefault(record.image, []).append(record)
    groups = list(by_name.values())[:most]
    files = pictures.render([group[0].picture for group in groups if group[0].picture], read)
    return [(images.without_metadata(file, "JPEG"), group) for file, group in zip(files, groups, strict=True)]


@cache
def _drawn() -> tuple[bytes, Record]:
    hand = synthetic.hand(0, size=DRAWN_SIZE)
    points = np.array([[*hand.points[name], VISIBLE] for name in synthetic.ACUPOINTS])
    picture = Picture("drawn", "drawn.jpg", DRAWN_SIZE)
    record = Record(
        picture.name, list(synthetic.ACUPOINTS), points, size=DRAWN_SIZE, side="right", picture=picture
    )
    return images.encode(hand.image, "JPEG"), record
