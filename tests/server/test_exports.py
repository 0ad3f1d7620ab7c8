import io
import json
import zipfile

import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO

from acumark import rules
from acumark.errors import Refusal
from tests.pictures import encoded, jpeg, picture, stored_turned
from tests.server.lab import table


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def finished(new_lab):
    """Twenty images of ten subjects, each with three raters."""
    lab = new_lab()
    lab.add_images(20)
    lab.add({"s.csv": table("image,subject", [(f"{n}.jpg", f"Patient{n // 2}") for n in range(20)])})
    lab.add_points(range(20), {"a": 0, "b": 1, "c": 5})
    return lab


def test_a_release_exports_the_same_bytes_whatever_changes_later(finished):
    first = finished.run("release")
    assert finished.run("release")["checksum"] == first["checksum"]
    before = {name: contents(finished.export(name, version=1)) for name in ("coco", "yolo", "csv")}
    finished.add_points(range(20), {"d": 3})
    finished.add({"s.csv": "image,subject\n0.jpg,Renamed"})
    manager = finished.member("manager")
    manager.send("POST", "schemes/", 201, scheme={"points": ["TE5", "LI4"]})
    manager.send("PATCH", "", mm_per_px=0.5, name="Another")
    assert finished.run("release")["checksum"] != first["checksum"]
    assert {name: contents(finished.export(name, version=1)) for name in before} == before


def test_names_that_clash_stay_apart_and_pictures_come_upright(new_lab):
    lab = new_lab(["mid", "p_L", "p_R"], raters=1)
    files = {
        "a/1.jpg": jpeg(1),
        "b/1.jpg": jpeg(2),
        "x.jpg": stored_turned(picture(3), 6),
        "x.png": encoded(picture(4), "PNG"),
    }
    rows = [(name, *mark) for name in files for mark in (("p_R", 200, 150, 1), ("mid", 0, 150, 2))]
    assert lab.add(files | {"p.csv": table("image,point,x,y,visibility", rows)})["skipped"] == []

    coco = lab.coco(source="consensus")
    assert sorted(image["file_name"] for image in coco["images"]) == list(files)
    first = coco["annotations"][0]
    assert (first["keypoints"], first["num_keypoints"]) == ([0, 150, 2, 0, 0, 0, 200, 150, 1], 2)
    assert (first["bbox"], first["area"]) == ([0, 130, 200, 20], 4000)

    yolo = lab.export("yolo", source="consensus")
    description = yaml.safe_load((yolo / "data.yaml").read_text())
    assert (description["flip_idx"], description["kpt_shape"], description["train"]) == (
        [0, 2, 1],
        [3, 3],
        "images/all",
    )
    assert len(labels := list((yolo / "labels/all").iterdir())) == 4
    assert np.loadtxt(labels[0]).tolist() == pytest.approx(
        [0, 0.5, 14 / 15, 1, 2 / 15, 0, 1, 2, 0, 0, 0, 1, 1, 1]
    )
    assert {file.stem for file in (yolo / "images/all").iterdir()} == {file.stem for file in labels}
    assert {Image.open(file).size for file in (yolo / "images/all").iterdir()} == {(200, 150)}


def test_every_raters_points_survive_a_round_trip(finished, new_lab):
    exported, other = finished.export("csv", source="annotations"), new_lab()
    result = other.run("import", paths=[str(exported)])
    assert (result["images"], result["annotations"], result["skipped"]) == (20, 60, [])
    lines = [
        (folder / "points.csv").read_text()
        for folder in (exported, other.export("csv", source="annotations"))
    ]
    assert sorted(lines[0].splitlines()) == sorted(lines[1].replace("images/", "").splitlines())
    with pytest.raises(Refusal, match="one set of points per target"):
        finished.export("yolo", source="annotations")


def test_the_indirect_rules_give_the_acupoints_of_held_out_images(new_lab):
    lab = new_lab({"points": ["LI4"], "landmarks": ["a", "b", "c"]}, raters=1)
    lab.add_images(20)
    shapes = np.random.default_rng(0).uniform(10, 140, (20, 3, 2))
    truth = np.array([0.2, 0.3, 0.5]) @ shapes
    rows = [
        (f"{n}.jpg", name, *xy)
        for n in range(20)
        for name, xy in zip(["LI4", *"abc"], [truth[n], *shapes[n]], strict=True)
    ]
    lab.add({"p.csv": table("image,point,x,y", rows)})
    lab.run("release")
    folder = lab.export("indirect")
    test = COCO(folder / "annotations/test.json")
    assert test.cats[1]["keypoints"] == ["a", "b", "c"]
    assert len(test.anns) == 2
    for annotation in test.anns.values():
        derived = rules.apply(folder / "rules.json", np.reshape(annotation["keypoints"], (3, 3))[:, :2])
        assert derived["LI4"] == pytest.approx(
            truth[int(test.imgs[annotation["image_id"]]["file_name"][:-4])], abs=0.05
        )
    assert json.loads((folder / "rules.json").read_text())["rules"]["LI4"]["val_error_px"] < 0.05


def test_an_indirect_export_without_landmarks_is_refused_and_leaves_nothing(finished):
    folder = finished.new_folder()
    with pytest.raises(Refusal, match="landmarks"):
        finished.run("export", folder=str(folder), format="indirect", source="consensus")
    assert not folder.exists()


def test_an_export_replaces_an_earlier_one_and_no_other_file(finished):
    finished.run("release")
    folder = finished.new_folder({"notes.txt": "mine", "points.csv": "mine too"})
    finished.run("export", folder=str(folder), format="coco", source="consensus")
    finished.run("export", folder=str(folder), format="coco")
    assert sorted(file.name for file in (folder / "annotations").iterdir()) == [
        "test.json",
        "train.json",
        "val.json",
    ]
    before = contents(folder)
    with pytest.raises(Refusal, match="not part of an earlier export"):
        finished.run("export", folder=str(folder), format="csv")
    assert contents(folder) == before
    assert (before["notes.txt"], before["points.csv"]) == (b"mine", b"mine too")


def test_a_model_teams_download_names_no_patient_and_its_names_can_be_sent_back(finished):
    finished.run("release")
    team = finished.member("model_team")
    team.send("POST", "exports/", 403, format="csv", source="annotations")
    url = team.finish(team.send("POST", "exports/", 202, format="csv"))["result"]["url"]
    archive = zipfile.ZipFile(io.BytesIO(team.get(url).getvalue()))
    points = archive.read("points.csv").decode()
    assert "Patient" not in points
    assert "images/0.jpg" not in archive.namelist()
    assert len({line.split(",")[1] for line in points.splitlines()[1:]}) == 10
    assert finished.add({"p.csv": points}, model="net")["predictions"] == 20

    manager = finished.member("manager")
    named = manager.finish(manager.send("POST", "exports/", 202, format="csv"))["result"]["url"]
    assert team.get(named).status_code == 404


def test_a_named_target_is_hidden_too_and_takes_its_predictions_back(new_lab):
    lab = new_lab(raters=1)
    rows = [("a.jpg", label, "LI4", x, 20) for label, x in (("Zhang-left", 10), ("Zhang-right", 190))]
    lab.add({"a.jpg": jpeg(1), "p.csv": table("image,target,point,x,y", rows)})
    lab.run("release")
    points = (lab.export("csv", opaque=True) / "points.csv").read_text()
    assert "Zhang" not in points
    far_off = points.replace(",20.0,", ",140.0,").replace(",190.0,", ",100.0,")
    lab.add({"p.csv": far_off}, model="net", predictions_only=True, opaque_names=True)
    found = lab.coco(source="predictions")["annotations"]
    assert {row["target"]: row["keypoints"][0] for row in found} == {"Zhang-left": 10, "Zhang-right": 100}
