"""Real files of other tools, with coordinates taken from the sources independently."""

import csv
import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from acumark import catalogue, images, schemes
from projects import storage
from tests.pictures import jpeg
from tests.server.imported import causes, counts, stored

pytestmark = pytest.mark.once("sqlite")


@pytest.fixture
def imported(new_lab, shared_data):
    def run(folder, files=None, points=None, **options):
        lab = new_lab(points)
        paths = [str(shared_data / folder), *([str(lab.new_folder(files))] if files else [])]
        result = lab.run("import", paths=paths, **options)
        assert counts(lab.run("import", paths=paths, **options)) == (0, 0, 0, len(result["skipped"]))
        return lab, result

    return run


def named(lab, points):
    return {name: (x, y) for name, (x, y, flag) in zip(lab.project.scheme.names, points, strict=True) if flag}


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_every_ordinary_image(imported, shared_data):
    lab, result = imported("formats")
    assert causes(result) == []
    assert result["images"] == len([path for path in (shared_data / "formats").glob("*/*") if is_photo(path)])
    for image in lab.project.images.all():
        exported = images.without_metadata(storage.read(image.path))
        assert Image.open(io.BytesIO(exported)).size == (image.width, image.height)
        assert cv2.imdecode(np.frombuffer(exported, np.uint8), 1).shape[:2] == (image.height, image.width)
    assert set(lab.project.images.filter(name__startswith="exif/").values_list("width", "height")) == {
        (1800, 1200)
    }


def is_photo(path):
    return not path.name.startswith("LICENSE")


@pytest.mark.parametrize("folder", ["coco_hands", "coco_people", "datumaro/coco_dataset"])
def test_coco(imported, shared_data, folder):
    lab, result = imported(f"foreign/{folder}")
    expected = set()
    for file in (shared_data / "foreign" / folder).rglob("*.json"):
        source = COCO(file)
        for row in source.anns.values():
            points = np.reshape(row["keypoints"], (-1, 3))
            if points[:, 2].any():
                expected.add(
                    (source.imgs[row["image_id"]]["file_name"], *(points * (points[:, 2:] > 0)).ravel())
                )
    found = [(key[0].rpartition("/")[2], *np.ravel(points)) for key, points in stored(lab).items()]
    assert sorted(found) == sorted(expected)
    assert lab.project.targets.count() == len(expected)
    assert all("no placed point" in cause or "_kpts" in cause for *_place, cause in causes(result))


def test_cvat(imported):
    blanks = {"img0.jpg": jpeg(0, (8, 8)), "img1.jpg": jpeg(1, (10, 10))}
    lab, result = imported("foreign/datumaro/cvat_dataset", blanks)
    series = {"label2.1": (1, 2), "label2.2": (3, 4), "label2.3": (5, 6)}
    assert {key[0]: named(lab, points) for key, points in stored(lab).items()} == {
        "img0.jpg": {"2": (2, 2), "3": (3, 3), "4": (4, 4)},
        "img1.jpg": {"1": (3, 3), "2": (4, 4), "4": (6, 6)} | series,
    }
    assert (lab.project.scheme.lines, len(result["skipped"])) == ((("3", "2"), ("1", "4")), 2)


@pytest.mark.parametrize("folder", ["yolov8_pose", "yolov8_pose_two_values_per_point"])
def test_yolo(imported, folder):
    lab, result = imported(f"foreign/datumaro/yolo_dataset/{folder}")
    (points,) = stored(lab).values()
    np.testing.assert_allclose(points, [[1.5, 2, 2], [4.5, 4, 2], [7.5, 6, 2]])
    assert (lab.project.targets.get().box, result["skipped"]) == (pytest.approx([0, 2, 4, 2], abs=1e-3), [])


def test_deeplabcut(imported, shared_data):
    lab, result = imported("foreign/deeplabcut")
    (file,) = (shared_data / "foreign/deeplabcut").rglob("*.csv")
    lines = list(csv.reader(file.read_text().splitlines()))[3:]
    found = {
        (key[0], key[2]): np.array(points)[:, :2].ravel().tolist() for key, points in stored(lab).items()
    }
    assert found == {(line[0], "Pranav"): list(map(float, line[1:])) for line in lines[:3]}
    assert [row for _file, row, _cause in causes(result)] == list(range(7, len(lines) + 4))


def test_label_studio(imported, shared_data):
    lab, result = imported("foreign/label_studio")
    folder = shared_data / "foreign/label_studio"
    aimed_at = json.loads((folder / "ls_export_truth.json").read_text())
    assert (result["annotations"], result["raters"]) == (6, ["user 2", "user 3"])
    assert [file for file, _row, _cause in causes(result)] == ["ls_export_truth.json"]
    for (image, _target, rater), points in stored(lab).items():
        for name, xy in named(lab, points).items():
            assert xy == pytest.approx(aimed_at[image][name], abs=1 if rater == "user 2" else 3.5)
    first = json.loads((folder / "ls_export.json").read_text())[0]["annotations"][0]["result"][0]["value"]
    assert stored(lab)["face_a.jpg", "1", "user 2"][0] == pytest.approx(
        [first["x"] * 4.8, first["y"] * 3.6, 2]
    )


@pytest.mark.parametrize("scheme", [None, "back"])
def test_labelme_on_a_back_that_lies_with_its_head_to_the_left(imported, shared_data, scheme):
    points = scheme and schemes.to_dict(schemes.load(scheme))
    for unsure in ({}, {"facing": "back"}):
        lab, _result = imported("foreign/labelme_back", points=points, **unsure)
        assert len(named(lab, *stored(lab).values())) == (1 if scheme or unsure else 37)
    lab, result = imported("foreign/labelme_back", points=points, facing="back", head="left")
    source = json.loads((shared_data / "foreign/labelme_back/beibu_Color.json").read_text())
    found = named(lab, *stored(lab).values())
    unknown = {row["name"] for row in result["names"] if row["state"] == "unknown"}
    assert len(result["skipped"]) == len(unknown) <= bool(scheme)
    assert all(f"{catalogue.find(name).code}_L" not in lab.project.scheme.names for name in unknown)
    shapes = [shape for shape in source["shapes"] if shape["shape_type"] == "point"]
    assert set(found.values()) == {
        tuple(shape["points"][0]) for shape in shapes if shape["label"] not in unknown
    }
    assert all(
        found[left][1] > found[right][1] for left, right in lab.project.scheme.all_pairs if left in found
    )
