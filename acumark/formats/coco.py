"""COCO keypoints, as pycocotools and the trainers built on it read them."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from acumark.formats.model import Dataset, ImageFile, Record, TextFile
from acumark.points import placed


def write(dataset: Dataset) -> Iterator[TextFile | ImageFile]:
    # Ids run on across the splits, so that files can be merged. They start at 1: id 0 breaks scoring.
    image_ids: dict[str, int] = {}
    annotation_count = 0

    def document(split: str) -> Iterator[str]:
        nonlocal annotation_count
        images, separator = [], ""
        head = {
            "info": {"description": dataset.description},
            "licenses": [],
            "categories": [category(dataset)],
        }
        yield json.dumps(head)[:-1] + ', "annotations": ['
        for record in dataset.records(split):
            if record.image not in image_ids:
                image_ids[record.image] = len(image_ids) + 1
                images.append(json.dumps(_image(record, image_ids[record.image])))
            if box := record.bounding_box():
                annotation_count += 1
                yield separator + json.dumps(
                    _annotation(record, box, annotation_count, image_ids[record.image])
                )
                separator = ",\n"
        yield '], "images": [' + ",\n".join(images) + "]}\n"

    for split in dataset.splits:
        yield TextFile(f"annotations/{split}.json", document(split))
    yield from (ImageFile(f"images/{image}", image) for image in image_ids)


def category(dataset: Dataset) -> dict[str, Any]:
    scheme = dataset.scheme
    return {
        "id": 1,
        "name": scheme.name,
        "supercategory": "body",
        "keypoints": scheme.names,
        "skeleton": [[scheme.index[start] + 1, scheme.index[end] + 1] for start, end in scheme.lines],
        "sigmas": list(dataset.sigmas),
    }


def _image(record: Record, image_id: int) -> dict[str, Any]:
    entry = {"id": image_id, "file_name": record.image, "width": record.size[0], "height": record.size[1]}
    return entry | _given(subject=record.subject, mm_per_px=record.mm_per_px)


def _annotation(record: Record, box: list[float], annotation_id: int, image_id: int) -> dict[str, Any]:
    keypoints = record.keypoints().round(4).ravel().tolist()
    keypoints[2::3] = map(int, keypoints[2::3])
    entry: dict[str, Any] = {
        "id": annotation_id,
        "image_id": image_id,
        "category_id": 1,
        "iscrowd": 0,
        "bbox": [round(value, 4) for value in box],
        "area": round(box[2] * box[3], 4),
        "num_keypoints": int(placed(record.points).sum()),
        "keypoints": keypoints,
        **_given(target=record.target, side=record.side, model=record.model),
    }
    if record.rater:
        entry |= {"rater": record.rater, "round": record.round}
    if record.confidence is not None:
        entry["keypoint_scores"] = np.nan_to_num(record.confidence).round(4).tolist()
    return entry


def _given(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value}
