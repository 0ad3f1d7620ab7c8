import csv
import json
import math

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from acumark import landmarks, rules
from acumark.errors import Refusal
from acumark.weights import Unavailable, permission
from tests.pictures import encoded, jpeg
from tests.server.lab import table
from tests.server.test_exports import contents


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


def test_an_indirect_export_without_landmarks_is_refused_and_leaves_nothing(finished, need_models):
    need_models(*(name for body in landmarks.BODIES.values() for name in body.weights))
    folder = finished.new_folder()
    with pytest.raises(Refusal, match="no landmarks to be had"):
        finished.run("export", folder=str(folder), format="indirect", source="consensus")
    assert not folder.exists()


def test_detected_landmarks_are_those_of_the_right_hand_and_stay_with_the_release(
    new_lab, need_models, shared_data, monkeypatch, tmp_path
):
    need_models(*landmarks.BODIES["hand"].weights)
    lab, source = new_lab(["LI4", "SI1", "TE1"], raters=1), shared_data / "hands"
    rows = [
        row for row in csv.DictReader((source / "points.csv").open()) if row["point"] in ("LI4", "SI1", "TE1")
    ]
    names = list(dict.fromkeys(row["image"] for row in rows))[::15]
    photos = [Image.open(source / "images" / name).reduce(4) for name in names]
    files, marks = {"blank.jpg": jpeg(0)}, [("blank.jpg", "LI4", 50, 50)]
    for n, name in enumerate(names):  # beside a hand that nobody annotated
        pair, left = Image.new("RGB", (800, 300)), 400 * (n % 2)
        pair.paste(photos[n], (left, 0))
        pair.paste(photos[n - 1], (400 - left, 0))
        files[f"{n}.jpg"] = encoded(pair, quality=95)
        own = (row for row in rows if row["image"] == name)
        marks += [(f"{n}.jpg", row["point"], float(row["x"]) / 4 + left, float(row["y"]) / 4) for row in own]
    lab.add(files | {"p.csv": table("image,point,x,y", marks)})
    lab.run("release", split="1/0/0")

    team = lab.member("model_team")
    with monkeypatch.context() as offline:
        offline.setenv("ACUMARK_MODELS", str(tmp_path / "none"))
        assert "Ask a manager" in team.send("POST", "exports/", 400, format="indirect")["detail"]
    folder = lab.export("indirect", images=False)
    train = COCO(folder / "annotations/train.json")
    assert len(train.anns) == len(names)
    assert '"blank.jpg"' in (folder / "README.md").read_text()
    for row in train.anns.values():
        name = train.imgs[row["image_id"]]["file_name"]
        derived = rules.apply(folder / "rules.json", np.reshape(row["keypoints"], (21, 3)))
        assert np.mean([math.dist(derived[point], xy) for image, point, *xy in marks if image == name]) < 15

    monkeypatch.setenv("ACUMARK_MODELS", str(tmp_path / "none"))
    assert contents(lab.export("indirect", images=False)) == contents(folder)
    assert team.finish(team.send("POST", "exports/", 202, format="indirect"))["result"]["left_out_count"] == 1


def test_a_model_teams_request_downloads_no_detector(finished, monkeypatch):
    finished.run("release")
    allowed = []

    def prepare(body):
        allowed.append(permission.current().allowed)
        raise Unavailable("not here")

    monkeypatch.setattr(landmarks, "at_hand", lambda body: body == "body")
    monkeypatch.setattr(landmarks, "prepare", prepare)
    for role, expected in (("model_team", False), ("manager", True)):
        member = finished.member(role)
        assert member.finish(member.send("POST", "exports/", 202, format="indirect"))["error"] == "not here"
        assert set(allowed) == {expected}
        allowed.clear()
