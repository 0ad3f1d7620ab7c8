import io
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import yaml
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone, translation
from PIL import Image
from pycocotools.coco import COCO

from acumark.cli import server_folder
from acumark.errors import Refusal
from datasets import cards
from datasets.exporting import archives
from projects.actions import members
from projects.models import Unblinding
from tests.pictures import encoded, jpeg, picture, stored_turned
from tests.server.lab import table


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_release_exports_the_same_bytes_whatever_changes_later(finished):
    first = finished.run("release")
    assert finished.run("release")["checksum"] == first["checksum"]

    def exports():
        choices = [{"format": "coco"}, {"format": "csv"}, {"format": "yolo", "crop": True, "augment": 1}]
        return [contents(finished.export(version=1, **each)) for each in choices]

    before = exports()
    assert before[0]["README.md"].decode() == cards.markdown(finished.project.releases.last())
    finished.add_points(range(20), {"d": 3})
    finished.add({"s.csv": "image,subject\n0.jpg,Renamed"})
    manager = finished.member("manager")
    manager.send("POST", "schemes/", 201, scheme={"points": ["TE5", "LI4"]})
    manager.send("PATCH", "", mm_per_px=0.5, name="Another", licence="CC0")
    finished.project.images.filter(name="3.jpg").update(name="other.jpg", attributes={"view": "palm"})
    assert finished.run("release")["checksum"] != first["checksum"]
    with translation.override("zh-hans"):
        assert exports() == before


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


@pytest.mark.parametrize("format", ["coco", "yolo", "csv"])
def test_every_raters_points_and_the_subjects_survive_a_round_trip(new_lab, format):
    lab, other = new_lab(), new_lab()
    authors = {"0.jpg": [("a", 1), ("a", 2), ("王", 1)], "1.jpg": [("王", 1)], "0__rater2.jpg": [("a", 1)]}
    rows = [
        (image, f"={n}", rater, round_, "LI4", 20 + at, 30 + n)
        for n, image in enumerate(authors)
        for at, (rater, round_) in enumerate(authors[image])
    ]
    files = {image: jpeg(n) for n, image in enumerate(authors)}
    lab.add(files | {"p.csv": table("image,subject,rater,round,point,x,y", rows)})
    result = other.run("import", paths=[str(lab.export(format, source="annotations"))])
    assert (result["images"], result["annotations"], result["skipped"]) == (3, 5, [])
    back = other.coco(source="annotations")
    subjects = {image["id"]: image["subject"] for image in back["images"]}
    assert {
        (subjects[row["image_id"]], row["rater"], row["round"], "LI4", *np.round(row["keypoints"][:2], 3))
        for row in back["annotations"]
    } == {row[1:] for row in rows}


def test_a_model_team_gets_pre_labelled_data_while_a_manager_allows_it(lab):
    lab.add({"zhang.jpg": jpeg(1), "p.csv": "image,point,x,y\nzhang.jpg,LI4,10,20"}, model="net")
    team, manager, asked = lab.member("model_team"), lab.member("manager"), {"source": "predictions"}
    assert "A manager can allow it" in team.send("POST", "exports/", 403, **asked)["detail"]
    manager.send("PATCH", "", share_predictions=True)
    url = team.finish(team.send("POST", "exports/", 202, format="csv", **asked))["result"]["url"]
    points = zipfile.ZipFile(io.BytesIO(team.get(url).getvalue())).read("points.csv").decode()
    assert (",LI4,10.0,20.0,2,all,net," in points, "zhang" in points) == (True, False)
    assert url in team.get(lab.url + "exports/?source=predictions").text
    team.send("POST", "exports/", 403, source="consensus")
    named = manager.finish(manager.send("POST", "exports/", 202, **asked))["result"]["url"]
    assert team.get(named).status_code == 404
    manager.send("PATCH", "", share_predictions=False)
    assert team.get(url).status_code == 404


def test_a_pull_unblinds_each_manager_with_its_first_request_alone(finished):
    finished.run("release")
    for manager in (finished.member("manager"), finished.member("manager")):
        url = manager.finish(manager.send("POST", "exports/", 202, images=False))["result"]["url"]
        for is_first in (True, False):
            with CaptureQueriesContext(connection) as queries:
                answer = manager.post(url.replace(".zip", "/spans/"), {"spans": [[0, 2]]}, "application/json")
            assert answer.getvalue() == b"PK"
            assert any("annotate_annotation" in query["sql"] for query in queries) == is_first
            assert Unblinding.objects.filter(user=manager.user).count() == 20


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


@pytest.mark.parametrize("format", ["coco", "yolo", "csv"])
def test_export_then_import_returns_the_same_points_and_visibility(new_lab, format):
    names, random = ["mid", "p_L", "p_R", "=合谷"], np.random.default_rng(0)
    lab, other = new_lab(names, raters=1), new_lab(names, raters=1)
    xy = random.uniform(0, 1, (6, 2, 4, 2)) * (90, 150) + np.array([0, 110])[:, None, None] * (1, 0)
    rows = [
        (f"{n}.jpg", target + 1, name, *xy[n, target, at], (n + at) % 3)
        for n in range(6)
        for target in range(1 + n % 2)
        for at, name in enumerate(names)
    ]
    lab.add(
        {f"{n}.jpg": jpeg(n) for n in range(6)} | {"p.csv": table("image,target,point,x,y,visibility", rows)}
    )
    lab.run("release", split="1/1/1")
    assert other.run("import", paths=[str(lab.export(format))])["skipped"] == []
    coco = other.coco(source="consensus")
    numbers = {image["id"]: int(image["file_name"][-5]) for image in coco["images"]}
    assert len(coco["annotations"]) == 9
    for row in coco["annotations"]:
        n, points = numbers[row["image_id"]], np.reshape(row["keypoints"], (4, 3))
        flags = (n + np.arange(4)) % 3
        assert points[:, 2].tolist() == flags.tolist()
        assert points[flags > 0, :2] == pytest.approx(xy[n, int(row["target"]) - 1][flags > 0], abs=1e-3)


def test_predictions_are_marked_in_every_format_and_never_come_back_as_a_raters(lab, new_lab):
    lab.add_images(1)
    rows = [("0.jpg", "LI4", 10, 20, 0.9), ("0.jpg", "TE5", 30, 40, 0.25)]
    lab.add({"p.csv": table("image,point,x,y,confidence", rows)}, model="net")
    folders = {name: lab.export(name, source="predictions") for name in ("coco", "yolo", "csv")}
    for folder in folders.values():
        assert "**Model-labelled.**" in (folder / "README.md").read_text()
        result = new_lab().run("import", paths=[str(folder)])
        assert (result["annotations"], result["predictions"], result["skipped"]) == (0, 1, [])
    marked = {"model": "net", "keypoint_scores": [0.9, 0, 0.25]}
    assert COCO(folders["coco"] / "annotations/all.json").anns[1].items() >= marked.items()
    about = json.loads((folders["yolo"] / "acumark-targets.json").read_text())
    assert about["labels/all/0.txt"]["lines"][0].items() >= marked.items()
    assert ",LI4,10.0,20.0,2,all,net,0.9," in (folders["csv"] / "points.csv").read_text()


def test_an_opaque_export_holds_none_of_the_labs_names(new_lab):
    lab = new_lab({"points": ["LI4"], "landmarks": ["a", "b"]}, raters=2)
    rows = [
        (f"zhang/{n}.zhang", "zhang-left", f"Dr Zhang {rater}", name, 20 + 30 * at + rater, 30 + n)
        for n in range(3)
        for rater in (0, 1)
        for at, name in enumerate(["LI4", "a", "b"])
    ]
    files = {f"zhang/{n}.zhang": jpeg(n, comment="Zhang") for n in range(3)}
    files["s.csv"] = table(
        "image,subject,name", [(f"zhang/{n}.zhang", f"Zhang{n}", "Zhang San") for n in range(3)]
    )
    assert lab.add(files | {"p.csv": table("image,target,rater,point,x,y", rows)})["skipped"] == []
    lab.run("release", split="1/0/0")
    choices = [{"format": name, "crop": True, "augment": 1} for name in ("coco", "yolo", "csv", "indirect")]
    for options in [*choices, {"source": "annotations"}, {"source": "annotations", "format": "csv"}]:
        files = contents(lab.export(opaque=True, **options))
        assert "zhang" not in str(files).lower()
    assert len({line.split(",")[3] for line in files["points.csv"].decode().splitlines()[1:]}) == 2
    assert b"Zhang San" in contents(lab.export())["annotations/train.json"]


def test_a_fold_is_val_and_an_image_keeps_its_id_unless_it_is_changed(finished):
    finished.run("release", folds=3)

    def ids(**options):
        folder = finished.export(images=False, **options)
        assert not (folder / "images").exists()
        files = {split: COCO(folder / f"annotations/{split}.json") for split in ("train", "val", "test")}
        return {
            split: {(row["file_name"], at) for at, row in coco.imgs.items()} for split, coco in files.items()
        }

    plain, folds = ids(), [ids(fold=fold) for fold in (1, 2, 3)]
    for number, fold in enumerate(folds, 1):
        items = finished.project.releases.get().items.filter(fold=number)
        assert {name for name, _id in fold["val"]} == set(items.values_list("name", flat=True))
        assert fold["train"] == (plain["train"] | plain["val"]) - fold["val"]
        assert fold["test"] == plain["test"]
    augmented = ids(augment=2)
    copies = augmented["train"] - plain["train"]
    assert (augmented["val"], augmented["test"], len(copies)) == (
        plain["val"],
        plain["test"],
        2 * len(plain["train"]),
    )
    assert min(at for _name, at in copies | ids(resize=100)["test"]) > 20

    team = finished.member("model_team")
    for wrong, cause in [
        ({"fold": 4}, "only 3 folds"),
        ({"points": ["LI5"]}, "LI5"),
        ({"resise": 99}, "resise"),
    ]:
        assert cause in str(team.send("POST", "exports/", 400, **wrong))


def test_zips_are_kept_by_their_options_and_the_stalest_make_room(finished, monkeypatch):
    monkeypatch.setattr(archives, "MOST_KEPT", 2)
    finished.run("release")
    manager = finished.member("manager")

    def url(**options):
        return manager.finish(manager.send("POST", "exports/", 202, images=False, **options))["result"]["url"]

    first, second = url(), url(points=["LI4"])
    path = finished.project.exports.first().path
    assert url(version=1, seed=5) == first != second
    url(resize=100)
    assert [manager.get(each).status_code for each in (first, second)] == [200, 404]
    assert not default_storage.exists(path)
    finished.run("release")
    assert url() != first
    finished.project.releases.update(revoked=timezone.now())
    assert "revoked" in manager.send("POST", "exports/", 400, images=False)["detail"]


def test_the_preview_shows_released_points_only_to_those_who_may_see_them(finished):
    finished.run("release")
    manager, url = finished.member("manager"), finished.url + "exports/preview/"
    real, asked = 'cx="22.00" cy="30.00"', {"augment": 2, "format": "coco"}
    assert real in finished.member("model_team").post(url, asked).text
    assert finished.member("expert").post(url, asked).status_code == 403
    blind = manager.post(url, asked).text
    assert ("drawn hand" in blind, real in blind, blind.count("<figure")) == (True, False, 3)
    members.unblind(finished.project, manager.user)
    assert real in manager.post(url, asked).text
    assert "less than or equal to 20" in manager.post(url, {"augment": 99}).text


def test_an_export_starts_without_the_libraries_that_it_does_not_use(tmp_path):
    code = (
        "import sys, django; django.setup(); import acumark.formats.coco; "
        "import datasets.management.commands.export, datasets.exporting.run; "
        "print(*{'cv2', 'scipy', 'psutil', 'charset_normalizer', 'rich.progress'} & set(sys.modules))"
    )
    variables = os.environ | {"ACUMARK_HOME": str(tmp_path), "DJANGO_SETTINGS_MODULE": "config.settings"}
    done = subprocess.run(
        [sys.executable, "-c", code], env=variables, capture_output=True, cwd=server_folder()
    )
    assert (done.returncode, done.stdout.split()) == (0, []), done.stderr
