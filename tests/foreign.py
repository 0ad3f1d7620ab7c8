"""Small files as other tools write them, for images of 200 × 150. A target is a mapping from name to place."""

import json

import cv2
import numpy as np

NAMES = ("LI4", "TE3", "TE5")
HAND = {"LI4": (20, 30), "TE3": (50.5, 60), "TE5": (30, 120.75)}


def moved(target, dx, dy=0):
    return {name: (x + dx, y + dy) for name, (x, y) in target.items()}


def rows(target, names=NAMES):
    return [[*target[name], 2] if name in target else [0, 0, 0] for name in names]


def box(target):
    xy = np.array(list(target.values()), float)
    return [*(xy.min(axis=0) - 5).tolist(), *(np.ptp(xy, axis=0) + 10).tolist()]


def coco(*targets, image="a.jpg", size=(200, 150), names=NAMES, skeleton=(), **fields):
    annotations = [
        {"id": at, "image_id": 0, "category_id": 0, "bbox": box(target), **fields}
        | {"keypoints": np.ravel(rows(target, names)).tolist()}
        for at, target in enumerate(targets)
    ]
    content = {
        "images": [{"id": 0, "file_name": image, "width": size[0], "height": size[1]}],
        "categories": [{"id": 0, "name": "hand", "keypoints": names, "skeleton": skeleton}],
        "annotations": annotations,
    }
    return json.dumps(content, ensure_ascii=False, indent=1)


def point(label, x, y, group=None):
    return {"label": label, "points": [[x, y]], "group_id": group, "shape_type": "point"}


def rectangle(x, y, width, height, group=None):
    corners = [[x + width, y + height], [x, y]]
    return {"label": "hand", "points": corners, "group_id": group, "shape_type": "rectangle"}


def labelme(*targets, image="a.jpg", size=(200, 150), shapes=(), **fields):
    points = [
        point(name, *xy, at if len(targets) > 1 else None)
        for at, target in enumerate(targets)
        for name, xy in target.items()
    ]
    content = {
        "shapes": [*points, *shapes],
        "imagePath": image,
        "imageWidth": size[0],
        "imageHeight": size[1],
    }
    return json.dumps(content | fields, ensure_ascii=False, indent=1)


def cvat(*targets, image="a.jpg", size=(200, 150), shapes=""):
    skeletons = "".join(
        '<skeleton label="hand">\n'
        + "".join(
            f'<points label="{name}" outside="0" points="{x},{y}"/>\n' for name, (x, y) in target.items()
        )
        + "</skeleton>\n"
        for target in targets
    )
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<annotations><version>1.1</version>\n'
        f'<image name="{image}" width="{size[0]}" height="{size[1]}">\n{skeletons}{shapes}</image></annotations>\n'
    )


def results(*targets, size=(200, 150)):
    def result(kind, x, y, **value):
        value |= {"x": x / size[0] * 100, "y": y / size[1] * 100}
        return {"type": kind, "original_width": size[0], "original_height": size[1], "value": value}

    found = []
    for at, target in enumerate(targets):
        x, y, width, height = box(target)
        sides = {"width": width / size[0] * 100, "height": height / size[1] * 100}
        found.append(result("rectanglelabels", x, y, **sides) | {"id": f"box{at}"})
        found += [
            result("keypointlabels", *xy, keypointlabels=[name])
            | {"id": f"{name}{at}", "parentID": f"box{at}"}
            for name, xy in target.items()
        ]
    return found


def label_studio(*targets, image="a.jpg", size=(200, 150), **fields):
    task = {"data": {"image": f"/data/upload/1/0a1b2c3d-{image}"}}
    task["annotations"] = [{"result": results(*targets, size=size)}]
    return json.dumps([task | fields], ensure_ascii=False, indent=1)


def yolo(*targets, names=NAMES):
    lines = []
    for target in targets:
        x, y, width, height = box(target)
        values = [(x + width / 2) / 200, (y + height / 2) / 150, width / 200, height / 150]
        values += np.ravel(np.divide(rows(target, names), (200, 150, 1))).tolist()
        lines.append(" ".join(["0", *(f"{value:.10g}" for value in values)]) + "\n")
    return "".join(lines)


def deeplabcut(*targets, image="a.jpg", names=NAMES, scorer=""):
    columns = [(f"hand{at}", name, axis) for at in range(len(targets)) for name in names for axis in "xy"]
    individuals, parts, axes = zip(*columns, strict=True)
    values = [str(value) for target in targets for name in names for value in target.get(name, ("", ""))]
    lines = [["scorer", *[scorer] * len(columns)], ["individuals", *individuals]][: 1 + (len(targets) > 1)]
    lines += [["bodyparts", *parts], ["coords", *axes], [f"labeled-data/day/{image}", *values]]
    return "".join(",".join(line) + "\n" for line in lines)


def files(kind, *targets, image="a.jpg", names=NAMES):
    """The files of one format, under names that do not give the format away."""
    if kind == "yolo":
        description = f"kpt_shape: [{len(names)}, 3]\nnames: [hand]\nkpt_names:\n  0: [{', '.join(names)}]\n"
        return {"set.yml": description, f"{image[:-4]}.txt": yolo(*targets, names=names)}
    options = {"names": names} if kind in ("coco", "deeplabcut") else {}
    return {"export.dat": globals()[kind](*targets, image=image, **options)}


KINDS = ("coco", "labelme", "cvat", "label_studio", "yolo", "deeplabcut")


def video(path, count=25, rate=10, codec="mp4v"):
    """Frames of 96 × 64 whose grey tells their number, with a white mark centred on (20, 12)."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), rate, (96, 64))
    for number in range(count):
        frame = np.full((64, 96, 3), 20 + 5 * (number % 30), np.uint8)
        frame[8:16, 16:24] = 255
        writer.write(frame)
    writer.release()
    return path.read_bytes()
