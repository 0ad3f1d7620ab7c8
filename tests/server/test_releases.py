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
from datasets import splitting
from tests.pictures import encoded, jpeg, picture, stored_turned
from tests.scoring import self_score
from tests.server.lab import table


def splits_of(lab, **params):
    folder = lab.export(**params)
    files = {
        split: json.loads((folder / f"annotations/{split}.json").read_text())
        for split in ("train", "val", "test")
    }
    return {image["file_name"]: split for split, content in files.items() for image in content["images"]}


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


def test_a_release_holds_the_mean_and_scores_perfectly_against_itself(finished):
    release = finished.run("release")
    assert {split: counts["subjects"] for split, counts in release["splits"].items()} == {
        "train": 8,
        "val": 1,
        "test": 1,
    }
    file = finished.export() / "annotations/train.json"
    assert COCO(file).anns[1]["keypoints"] == [22, 30, 2, 62, 60, 2, 102, 90, 2]
    assert self_score(file) == 1


def test_subjects_and_copies_stay_together_and_later_releases_keep_their_splits(finished):
    finished.add({"20.jpg": jpeg(0, quality=50), "s.csv": "image,subject\n20.jpg,Other"})
    finished.add_points([20], {"a": 0, "b": 1, "c": 2})
    finished.run("release", split="1/1/1")
    first = splits_of(finished)
    assert all(first[f"{n}.jpg"] == first[f"{n + 1}.jpg"] for n in range(0, 20, 2))
    assert first["20.jpg"] == first["0.jpg"]

    tested = next(name for name, split in first.items() if split == "test" and name != "20.jpg")
    finished.add({"21.jpg": jpeg(21), "s.csv": f"image,subject\n21.jpg,Patient{int(tested[:-4]) // 2}"})
    finished.add_points([21], {"a": 0, "b": 1, "c": 2})
    finished.run("release", seed=9)
    assert splits_of(finished) == first | {"21.jpg": "test"}


def test_a_new_copy_that_would_link_two_splits_is_left_out(finished):
    finished.run("release")
    first = splits_of(finished)
    tested, trained = (
        int(next(name for name in first if first[name] == split)[:-4]) for split in ("test", "train")
    )
    finished.add(
        {"20.jpg": jpeg(tested, quality=50), "s.csv": f"image,subject\n20.jpg,Patient{trained // 2}"}
    )
    finished.add_points([20], {"a": 0, "b": 1, "c": 2})
    assert finished.run("release")["linking"] == ["20.jpg"]
    assert splits_of(finished) == first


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


def test_unfinished_and_unsettled_targets_are_left_out(new_lab):
    lab = new_lab(raters=2)
    lab.add_images(6)
    lab.add_points([5], {"a": 0})
    with pytest.raises(Refusal, match="short of 2 raters: 6"):
        lab.run("release")
    lab.add_points(range(4), {"a": 0, "b": 1})
    lab.add_points([4], {"a": 0, "b": 60})
    assert lab.run("consensus").items() >= {"targets": 5, "disputed": 1, "unsettled": 1, "waiting": 1}.items()
    assert lab.run("release")["targets"] == 4
    assert len(lab.coco(source="consensus")["annotations"]) == 5


def test_a_points_tolerance_decides_what_is_disputed(new_lab):
    lab = new_lab({"points": [{"name": "LI4", "tolerance_mm": 1}, "TE3", "TE5"]}, mm_per_px=0.5)
    lab.add_images(1)
    lab.add_points([0], {"a": 0, "b": 1, "c": 5})
    assert lab.coco(source="consensus")["annotations"][0]["keypoints"][::3] == [20.5, 62, 102]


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


def test_subjects_that_arrive_after_a_release_never_span_splits(new_lab):
    lab = new_lab(raters=1)
    lab.add_images(20)
    lab.add_points(range(20), {"a": 0})
    lab.run("release", split="1/1/1")
    first = splits_of(lab)
    lab.add({"s.csv": table("image,subject", [(f"{n}.jpg", n // 4) for n in range(20)])})
    left_out = lab.run("release")["linking"]
    second = splits_of(lab)
    assert left_out == lab.run("release")["linking"] == sorted(first.keys() - second.keys()) != []
    assert second.items() <= first.items()
    for person in range(5):
        names = [f"{n}.jpg" for n in range(4 * person, 4 * person + 4)]
        most_exposed = min((first[name] for name in names), key=["train", "val", "test"].index)
        assert {second[name] for name in names if name in second} == {most_exposed}
    anew = lab.run("release", split="3/1/1", resplit=True)
    assert (anew["train"], anew["val"], anew["test"], anew["linking"]) == (12, 4, 4, [])


@pytest.mark.parametrize("seed", range(8))
def test_no_subject_or_copy_crosses_splits_whatever_is_relinked(new_lab, seed):
    project, random = new_lab().project, np.random.default_rng(seed)
    subjects = [None, *(project.subjects.create(code=str(number)) for number in range(25))]
    groups = [None] * 30 + [project.copy_groups.create() for _group in range(8)]
    released = {}
    for step in range(5):
        for number in range(8):
            project.images.create(sha256=f"{step}-{number}", name=f"{step}-{number}", width=1, height=1)
        for image in project.images.all():
            if image.pk not in released or random.random() < 0.1:
                image.subject, image.copy_group = random.choice(subjects), random.choice(groups)
                image.save()
        chosen = splitting.plan(
            project, dict.fromkeys(project.images.values_list("pk", flat=True), 1), (0.4, 0.3, 0.3), seed
        )
        splitting.remember(project, chosen)
        assert all(released.setdefault(pk, split) == split for pk, split in chosen.items())
        for field in ("subject", "copy_group"):
            links = dict(project.images.exclude(**{field: None}).values_list("pk", field))
            for value in set(links.values()):
                members = [pk for pk in links if links[pk] == value]
                now = {chosen[pk] for pk in members if pk in chosen}
                assert len(now) <= 1
                assert now <= {"train"} or "train" not in {released.get(pk) for pk in members}


def test_an_empty_split_is_named_and_an_empty_release_refused(finished):
    finished.run("release", split="1/0/0")
    assert finished.run("release")["empty"] == ["val", "test"]
    manager = finished.member("manager")
    assert "hand-indirect" in manager.send("POST", "exports/", 400, format="indirect")["detail"]
    manager.send("POST", "schemes/", 201, scheme={"points": ["LI10", "LI11"]})
    with pytest.raises(Refusal, match="current scheme"):
        finished.run("release")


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
