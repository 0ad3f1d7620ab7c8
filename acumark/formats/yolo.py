"""YOLO pose, as Ultralytics reads it."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath

import numpy as np
import yaml

from acumark.errors import Refusal
from acumark.formats.model import Dataset, ImageFile, Record, TextFile
from acumark.i18n import gettext as _


def write(dataset: Dataset) -> Iterator[TextFile | ImageFile]:
    stems: set[str] = set()
    filled: dict[str, None] = {}
    for split in dataset.splits:
        for image, group in groupby(dataset.records(split), key=lambda record: record.image):
            records = list(group)
            if len({record.target for record in records}) < len(records):
                raise Refusal(
                    _("YOLO holds one set of points per target. Export several raters as COCO or CSV.")
                )
            stem = _unique_stem(image, stems)
            filled[split] = None
            yield TextFile(f"labels/{split}/{stem}.txt", [_line(record) for record in records])
            yield ImageFile(f"images/{split}/{stem}{PurePosixPath(image).suffix}", image)
    yield TextFile("data.yaml", [_description(dataset, list(filled))])


def _unique_stem(image: str, taken: set[str]) -> str:
    """Labels are matched to images by stem alone, so `x.jpg` and `x.png` cannot both keep theirs."""
    stem = base = str(PurePosixPath(image).with_suffix("")).replace("/", "_")
    number = 1
    while stem.casefold() in taken:
        number += 1
        stem = f"{base}_{number}"
    taken.add(stem.casefold())
    return stem


def _line(record: Record) -> str:
    box = record.bounding_box()
    if box is None:
        return ""
    x, y, width, height = box
    # A single value outside 0..1 makes Ultralytics discard the image.
    shares = np.clip(np.array([x + width / 2, y + height / 2, width, height]) / (record.size * 2), 0, 1)
    points = record.keypoints()
    points[:, :2] = np.clip(points[:, :2] / record.size, 0, 1)
    marks = (f"{x:.8f} {y:.8f} {visibility:.0f}" for x, y, visibility in points.tolist())
    return " ".join(["0", *(f"{share:.8f}" for share in shares), *marks]) + "\n"


def _description(dataset: Dataset, filled: list[str]) -> str:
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
    if scheme.mirror_order:
        description["flip_idx"] = list(scheme.mirror_order)
    return yaml.safe_dump(description, sort_keys=False, allow_unicode=True, default_flow_style=None)
