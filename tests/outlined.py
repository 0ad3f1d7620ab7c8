"""Small files with regions, as other tools write them, for images of 200 × 150."""

import base64
import itertools
import json

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

from tests import foreign
from tests.pictures import encoded

SIZE = (200, 150)


def block(left, top, right, bottom):
    pixels = np.zeros(SIZE[::-1], bool)
    pixels[top:bottom, left:right] = True
    return pixels


def corners(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


FRAME = block(60, 20, 90, 45) & ~block(65, 30, 70, 40)
"""It has a hole, and differs from itself turned over."""


def lengths(pixels):
    flat = pixels.ravel().tolist()
    return [0] * flat[0] + [len(list(run)) for _value, run in itertools.groupby(flat)]


def compressed(pixels):
    found = coco_mask.encode(np.asfortranarray(pixels, np.uint8))
    return found | {"counts": found["counts"].decode()}


def shape(label, points, kind="polygon", group=None, **more):
    return {"label": label, "points": points, "group_id": group, "shape_type": kind, **more}


def pasted(label, pixels, group=None):
    """LabelMe's mask, whose second corner is the last pixel."""
    left, top, right, bottom = (picture := Image.fromarray(pixels.astype(np.uint8))).getbbox()
    data = base64.b64encode(encoded(picture.crop((left, top, right, bottom)), "PNG")).decode()
    return shape(label, [[left, top], [right - 1, bottom - 1]], "mask", group, mask=data)


def coco(*segments, image="a.jpg", **fields):
    """Each is a category's name, a segmentation, and perhaps further fields."""
    ids = {name: number for number, name in enumerate(dict.fromkeys(each[0] for each in segments), 1)}
    annotations = [
        {"id": at, "image_id": 7, "category_id": ids[name], "segmentation": value, **fields, **dict(*more)}
        for at, (name, value, *more) in enumerate(segments, 1)
    ]
    images = [{"id": 7, "file_name": image, "width": SIZE[0], "height": SIZE[1]}]
    categories = [{"id": number, "name": name} for name, number in ids.items()]
    return json.dumps({"images": images, "categories": categories, "annotations": annotations})


PARTS = [corners(10, 10, 30, 30), corners(20, 20, 40, 50), corners(190, 100, 230, 170)]
"""Two overlap, and one leaves the image."""
EXPECTED = {"lobe": block(10, 10, 30, 30) | block(20, 20, 40, 50) | block(190, 100, 200, 150), "helix": FRAME}


def documents():
    """By kind, a file that holds EXPECTED."""
    polygons = "".join(
        f'<polygon label="lobe" points="{";".join(f"{x},{y}" for x, y in part)}"/>\n' for part in PARTS
    )
    runs = ", ".join(map(str, lengths(FRAME[20:45, 60:90])))
    mask = f'<mask label="helix" rle="{runs}" left="60" top="20" width="30" height="25"/>\n'
    lobe, plain = ("lobe", [np.ravel(part).tolist() for part in PARTS]), lengths(FRAME.T)
    shapes = [*(shape("lobe", part, group=1) for part in PARTS), pasted("helix", FRAME, 2)]
    pictures = {
        f"masks/{name}.mask.png": encoded(Image.fromarray(each), "PNG") for name, each in EXPECTED.items()
    }
    listed = [{"name": name, "file": file} for name, file in zip(EXPECTED, pictures, strict=True)]
    index = {
        "acumark_masks": 1,
        "targets": [{"image": "a.jpg", "width": 200, "height": 150, "regions": listed}],
    }
    return {
        "png masks": {"masks.json": json.dumps(index), **pictures},
        "labelme regions": {"a.json": foreign.labelme(shapes=shapes)},
        "cvat regions": {"a.xml": foreign.cvat(shapes=polygons + mask)},
        "coco regions": {"a.json": coco(lobe, ("helix", compressed(FRAME)))},
        "coco plain runs": {
            "a.json": coco(lobe, ("helix", {"size": [150, 200], "counts": plain}, {"iscrowd": 1}))
        },
    }
