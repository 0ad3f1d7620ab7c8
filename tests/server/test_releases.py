import json

import numpy as np
import pytest
from pycocotools.coco import COCO

from acumark.errors import Refusal
from datasets import splitting
from tests.pictures import jpeg
from tests.scoring import self_score
from tests.server.lab import table


def splits_of(lab, **params):
    folder = lab.export(**params)
    files = {
        split: json.loads((folder / f"annotations/{split}.json").read_text())
        for split in ("train", "val", "test")
    }
    return {image["file_name"]: split for split, content in files.items() for image in content["images"]}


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
    manager.send("POST", "schemes/", 201, scheme={"points": ["LI10", "LI11"]})
    with pytest.raises(Refusal, match="current scheme"):
        finished.run("release")
