"""What pycocotools, mmpose and Ultralytics need of the files, and the indirect dataset's rules."""

import ast
import json
import re
from dataclasses import replace

import numpy as np
import pytest
import yaml
from pycocotools.coco import COCO

from acumark import oks, rules, schemes
from acumark.errors import Refusal
from acumark.exports import detecting, preparing
from acumark.exports.options import ExportOptions
from acumark.formats import mmpose
from acumark.formats.model import Dataset, Found, Record, TextFile
from acumark.formats.writers import writer
from acumark.landmarks import Detection
from acumark.weights import Unavailable
from tests.scoring import self_score

NAMES = ["合谷", "p_L", "p_R"]
SCHEME = schemes.from_dict({"name": "手", "points": NAMES, "lines": [["合谷", "p_R"]]})
ABSENT = (np.nan, np.nan, 0)
AWKWARD = {
    "a/001.jpg": [(10, 20, 2), (50, 60, 1), ABSENT],
    "b/001.jpg": [ABSENT, ABSENT, (200, 100, 2)],
    "x.jpg": [(0, 50, 2), (200, 50, 2), ABSENT],
    "x.png": [(0, 0, 2), ABSENT, ABSENT],
    "X.jfif": [ABSENT, (5, 5, 2), ABSENT],
    "empty.jpg": [ABSENT] * 3,
}


def write(folder, dataset, **options):
    options = ExportOptions(**options)
    chosen, images = writer(options.format), []
    for file in chosen.write(preparing.prepared(chosen.prepare(dataset), options)):
        if isinstance(file, TextFile):
            (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
            (folder / file.path).write_bytes("".join(file.chunks).encode())
        else:
            images.append(file.path)
    return images


@pytest.fixture
def awkward():
    records = [
        Record(name, NAMES, np.array(rows, float), "1", size=(200, 100)) for name, rows in AWKWARD.items()
    ]
    records[0].box = (-5, -5, 300, 300)
    return Dataset("d", "d", SCHEME, [0.01, 0.02, 0.03], ["all"], lambda split: records, licence="CC BY 4.0")


def test_pycocotools_gets_all_that_it_needs(awkward, tmp_path):
    write(tmp_path, awkward)
    file = tmp_path / "annotations/all.json"
    coco = COCO(file)
    assert file.read_bytes().isascii()
    assert (coco.dataset["info"], coco.dataset["licenses"][0]["name"]) == ({"description": "d"}, "CC BY 4.0")
    assert (list(coco.imgs), list(coco.anns)) == ([1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 5])
    assert [coco.cats[1][key] for key in ("keypoints", "skeleton", "sigmas")] == [
        NAMES,
        [[1, 3]],
        awkward.sigmas,
    ]
    assert coco.anns[1]["keypoints"] == [10, 20, 2, 50, 60, 1, 0, 0, 0]
    assert [row["num_keypoints"] for row in coco.anns.values()] == [2, 1, 2, 1, 1]
    for row in coco.anns.values():
        x, y, width, height = row["bbox"]
        assert row["area"] == width * height > 0 == row["iscrowd"]
        assert 0 <= x < x + width <= 200
        assert 0 <= y < y + height <= 100
    assert self_score(file) == 1
    assert awkward.left_out == {("empty.jpg", "1"): "no point is placed"}


@pytest.mark.parametrize("hostile", ["'); import os; ('", "{{$HOME:x}} {{ fileDirname }}", '\\"\u2028'])
def test_the_metainfo_holds_literals_alone_and_pairs_by_name(awkward, hostile):
    scheme = schemes.Scheme(
        tuple(map(schemes.Point, [hostile, "p_L", "p_R"])), hostile, lines=((hostile, "p_R"),)
    )
    text = "".join(mmpose.metainfo(replace(awkward, scheme=scheme)).chunks)
    (statement,) = ast.parse(text).body
    info = ast.literal_eval(statement.value)
    assert text.isascii()
    assert not re.search(r"\{\{", text)
    assert (statement.targets[0].id, info["dataset_name"]) == ("dataset_info", hostile)
    assert [(at, row["name"], row["swap"]) for at, row in info["keypoint_info"].items()] == [
        (0, hostile, ""),
        (1, "p_L", "p_R"),
        (2, "p_R", "p_L"),
    ]
    assert info["skeleton_info"][0]["link"] == (hostile, "p_R")
    assert (info["joint_weights"], info["sigmas"]) == ([1, 1, 1], awkward.sigmas)


def test_ultralytics_gets_all_that_it_needs(awkward, tmp_path):
    images = write(tmp_path, awkward, format="yolo")
    assert yaml.safe_load((tmp_path / "data.yaml").read_bytes()) == {
        "train": "images/all",
        "val": "images/all",
        "names": {0: "手"},
        "kpt_shape": [3, 3],
        "kpt_names": {0: NAMES},
        "kpt_oks_sigmas": awkward.sigmas,
        "flip_idx": [0, 2, 1],
        "license": "CC BY 4.0",
    }
    stems = ["a_001", "b_001", "x", "x_2", "X_3", "empty"]
    assert images == [f"images/all/{stem}.{'png' if stem == 'x_2' else 'jpg'}" for stem in stems]
    rows = np.array([np.loadtxt(tmp_path / f"labels/all/{stem}.txt") for stem in stems[:-1]])
    assert rows[0].tolist() == [0, 0.5, 0.5, 1, 1, 0.05, 0.2, 2, 0.25, 0.6, 1, 0, 0, 0]
    shares = np.delete(rows, np.s_[7::3], axis=1)
    assert 0 <= shares.min() < shares.max() <= 1
    assert (rows[:, 3:5] > 0).all()

    write(tmp_path, awkward, format="yolo", points=["合谷", "p_L"])
    assert "flip_idx" not in yaml.safe_load((tmp_path / "data.yaml").read_bytes())


# Indirect datasets


class Given:
    """A detector whose findings are known."""

    def __init__(self, body, found):
        self.name, self.found = body, found

    def body(self):
        return self.name

    def find(self, records):
        return [self.found.get(record.image) for record in records]


def posed(scheme, count, jitter=3, seed=0):
    """The scheme's reference shape, bent, turned and scaled, in an image of 1000 x 1000."""
    random = np.random.default_rng(seed)
    shape = np.array([point.reference for point in scheme.points]) @ [400, 400j] - (200 + 200j)
    bent = shape + random.normal(0, jitter, (count, len(shape), 2)) @ [1, 1j]
    moved = (
        bent * random.uniform(0.7, 1.3, (count, 1)) * np.exp(1j * random.uniform(-1, 1, (count, 1)))
        + 500
        + 500j
    )
    return np.stack([moved.real, moved.imag], axis=-1)


def marks(xy):
    return np.column_stack([xy, np.full(len(xy), 2)])


def indirect(scheme, xy, detector=None):
    records = [
        Record(f"{n}.jpg", scheme.names, marks(own), "1", subject=str(n), size=(1000, 1000))
        for n, own in enumerate(xy)
    ]
    splits = {"train": records[:-8], "val": records[-8:]}
    sigmas = [oks.DEFAULT_SIGMA] * len(scheme.names)
    return Dataset("d", "d", scheme, sigmas, list(splits), splits.get, detector=detector)


def detector_of(body, landmarks):
    return Given(body, {f"{n}.jpg": Found(marks(own)) for n, own in enumerate(landmarks)})


def applied(folder):
    val = COCO(folder / "annotations/val.json")
    return {
        int(val.imgs[row["image_id"]]["file_name"][:-4]): (
            rules.apply(folder / "rules.json", np.reshape(row["keypoints"], (-1, 3))),
            row,
        )
        for row in val.anns.values()
    }


def test_each_acupoint_gets_the_better_rule_and_apply_gives_the_stated_error(tmp_path):
    scheme, usual = schemes.from_names(["LI4", "TE3", "mine"]), schemes.load("hand21")
    landmarks, noise = posed(usual, 30), np.random.default_rng(1).normal(0, 1, (30, 3, 2))
    written = rules.derive(rules.for_scheme(scheme).rules, usual.names, landmarks)
    truth = np.stack([written["LI4"], landmarks[:, [0, 9]].mean(axis=1), landmarks[:, 4]], axis=1) + noise
    detector = detector_of("hand", landmarks)
    del detector.found["29.jpg"]
    dataset = indirect(scheme, truth, detector)
    assert "images/29.jpg" not in write(tmp_path, dataset, format="indirect")

    content, category = (
        json.loads((tmp_path / "rules.json").read_text()),
        COCO(tmp_path / "annotations/val.json").cats[1],
    )
    assert content["landmarks"] == category["keypoints"] == list(usual.names)
    assert content["placed_by"] == category["placed_by"] == ["detector"] * 21
    assert content["left_out"] == [{"image": "29.jpg", "target": "1", "cause": "no landmarks were found"}]
    assert [content["rules"][name]["origin"] for name in scheme.names] == ["written", "fitted", "fitted"]
    found = applied(tmp_path)
    assert {tuple(points) for points, _row in found.values()} == {scheme.names}
    for column, name in enumerate(scheme.names):
        errors = [np.linalg.norm(points[name] - truth[n, column]) for n, (points, _row) in found.items()]
        assert content["rules"][name]["val_error_px"] == pytest.approx(np.mean(errors), abs=1e-4)
        assert (np.mean(errors) < 3, content["rules"][name]["val_count"]) == (True, 7)

    # Neither the validation split nor augmented copies have a say in the rules.
    truth[-8:] += 50
    write(tmp_path, indirect(scheme, truth, detector), format="indirect", augment=2)
    again = json.loads((tmp_path / "rules.json").read_text())["rules"]
    assert again["TE3"]["weights"] == content["rules"]["TE3"]["weights"]
    assert (again["LI4"]["origin"], again["LI4"]["val_error_px"] > 50) == ("written", True)


def test_landmarks_that_experts_placed_come_in_the_usual_order(tmp_path):
    usual = schemes.load("hand21")
    scheme, landmarks = schemes.from_names(["own", "other", *usual.names[::-1]]), posed(usual, 12)
    xy = np.concatenate([landmarks[:, 3:5], landmarks[:, ::-1]], axis=1)
    write(tmp_path, indirect(scheme, xy), format="indirect", points=["own"])
    category = COCO(tmp_path / "annotations/val.json").cats[1]
    assert (category["keypoints"], set(category["placed_by"])) == (list(usual.names), {"experts"})
    points, row = applied(tmp_path)[11]
    assert (list(points), "model" in row) == (["own"], False)
    assert row["keypoints"][:2] == pytest.approx(landmarks[11, 0], abs=1e-4)


@pytest.mark.parametrize("names", [["LI10", "LI11"], ["upper", "lower"]])
def test_one_limbs_rules_hold_for_both_sides_of_a_whole_body(tmp_path, names):
    usual = schemes.load("body17")
    landmarks, sides = posed(usual, 48, jitter=8), ["left", "right"] * 24
    arms = np.array(
        [
            own[[usual.index[f"{side}_{joint}"] for joint in ("elbow", "wrist")]]
            for own, side in zip(landmarks, sides, strict=True)
        ]
    )
    truth = np.array([[0.8, 0.2], [0.3, 0.7]]) @ arms
    write(
        tmp_path,
        indirect(schemes.from_names(names), truth, detector_of("body", landmarks)),
        format="indirect",
    )
    for n, (points, row) in applied(tmp_path).items():
        assert row["side"] == sides[n]
        derived = [points[f"{name}_{sides[n][0].upper()}"] for name in names]
        assert np.array(derived) == pytest.approx(truth[n], abs=1)


def test_a_fitted_rule_holds_for_the_other_hand(tmp_path):
    landmarks = posed(schemes.load("hand21"), 24)
    landmarks[-8:, :, 0] = 1000 - landmarks[-8:, :, 0]
    truth = np.array([[1.2, -0.5, 0.3]]) @ landmarks[:, [2, 17, 0]]
    write(
        tmp_path,
        indirect(schemes.from_names(["own"]), truth, detector_of("hand", landmarks)),
        format="indirect",
    )
    assert json.loads((tmp_path / "rules.json").read_text())["rules"]["own"]["val_error_px"] < 2


def test_a_landmark_beyond_the_edge_is_absent_and_no_rule_leans_on_it(tmp_path):
    scheme, usual = schemes.from_names(["TE4"]), schemes.load("hand21")
    landmarks = posed(usual, 30)
    truth = rules.derive(rules.for_scheme(scheme).rules, usual.names, landmarks)["TE4"][:, None]
    landmarks[[3, 29], 0] = -10
    write(tmp_path, indirect(scheme, truth, detector_of("hand", landmarks)), format="indirect")
    points, row = applied(tmp_path)[29]
    assert (row["keypoints"][:3], list(points)) == ([0, 0, 0], ["TE4"])


@pytest.mark.parametrize("detector", [None, Given(None, {})])
def test_with_no_landmarks_to_be_had_it_is_refused(tmp_path, detector):
    with pytest.raises(Refusal, match="placed no"):
        write(
            tmp_path, indirect(schemes.from_names(["LI4"]), np.ones((10, 1, 2)), detector), format="indirect"
        )


def test_the_limb_under_the_points_is_chosen():
    near, overlapping, far = (
        Detection("hand", posed(schemes.load("hand21"), 1)[0] + shift, np.zeros(21), 1)
        for shift in (0, 40, 900)
    )
    points = marks(near.xy[[2, 9]] + 3)
    assert detecting.under([far, overlapping, near], points) is near
    assert detecting.under([far], points) is None


def test_the_choice_of_a_body_does_not_rest_on_which_models_are_missing(monkeypatch):
    def prepare(body):
        if body == "hand":
            raise Unavailable("no hand model")

    monkeypatch.setattr(detecting.landmarks, "prepare", lambda body: None)
    assert detecting.choose_body({"hand": 0.9, "face": 0, "body": 1}.get) == "hand"
    assert detecting.choose_body({"hand": 0.3, "face": 0, "body": 0.5}.get) == "body"
    assert detecting.choose_body({"hand": 0.1, "face": 0, "body": 0}.get) is None
    monkeypatch.setattr(detecting.landmarks, "prepare", prepare)
    assert detecting.choose_body({"face": 0.9, "body": 1}.get) == "face"
    with pytest.raises(Unavailable):
        detecting.choose_body({"face": 0, "body": 1}.get)
