import json
from collections import Counter

import pytest
from pycocotools.coco import COCO

from acumark.errors import Refusal
from annotate import consensus, ratings
from annotate.models import Consensus, Limits
from datasets import candidates
from datasets.releases import make_release
from projects.jobs.progress import Progress
from tests.pictures import jpeg
from tests.scoring import self_score
from tests.server.lab import table
from tests.server.rows import add_rows


def splits_of(lab, **params):
    folder = lab.export(**params)
    files = {
        split: json.loads((folder / f"annotations/{split}.json").read_text())
        for split in ("train", "val", "test")
    }
    return {image["file_name"]: split for split, content in files.items() for image in content["images"]}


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
    assert finished.run("release", seed=9)["kept"] == 22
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
    page = finished.member("manager").get(finished.url + "releases/").text
    assert "and so be left out (1): 20.jpg" in page
    assert finished.run("dry-release")["linking"] == finished.run("release")["linking"] == ["20.jpg"]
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


def test_an_empty_split_is_named_and_an_empty_release_refused(finished):
    finished.run("release", split="1/0/0")
    assert finished.run("release")["empty"] == ["val", "test"]
    manager = finished.member("manager")
    manager.send("POST", "schemes/", 201, scheme={"points": ["LI10", "LI11"]})
    with pytest.raises(Refusal, match="current scheme"):
        finished.run("release")


def test_a_trial_and_the_page_say_what_would_go_in_and_nothing_is_kept(new_lab):
    lab = new_lab()
    lab.add_images(8)
    lab.add({"s.csv": table("image,subject", [(f"{n}.jpg", n) for n in range(2, 8)])})
    lab.add_points(range(5), {"a": 0, "b": 1, "c": 2})
    lab.add_points([5], {"a": 0, "b": 1, "c": 70})
    lab.add_points([6], {"a": 0, "b": 35, "c": 70})
    lab.run("consensus")
    expected = {
        "targets": 6,
        "without_subject": 2,
        "unreviewed": 1,
        "unsettled": 1,
        "waiting": 1,
        "linking": [],
    }
    assert candidates.outlook(lab.project).items() >= expected.items()
    manager = lab.member("manager")
    tried = manager.finish(manager.send("POST", "releases/", 202, dry_run=True, seed=3))["result"]
    assert tried.items() >= expected.items()
    assert not lab.project.releases.exists()
    assert not lab.project.images.exclude(split="").exists()

    manager.post(lab.url + "releases/", {"split": "80/10/10", "seed": 3, "dry_run": ""})
    lab.work_off()
    page = manager.get(lab.url + "releases/").text
    assert "Nothing was frozen" in page
    assert 'name="seed" value="3"' in page
    made = lab.run("release", seed=3)
    assert {key: made[key] for key in tried.keys() - {"dry_run"}} | {"dry_run": True} == tried


def test_stratified_splits_and_folds_get_their_share_of_each_value(new_lab):
    lab = new_lab(raters=1)
    lab.add_images(30)
    sexes = ["F"] * 5 + ["f "] * 5 + ["M"] * 15 + [""] * 5
    lab.add({"s.csv": table("image,subject,Sex,site", [(f"{n}.jpg", n, sexes[n], "a") for n in range(30)])})
    lab.add_points(range(30), {"a": 0})
    manager = lab.member("manager")
    assert "Attributes here: Sex, site" in manager.send("POST", "releases/", 400, stratify="age")["detail"]
    manager.finish(manager.send("POST", "releases/", 202, split="3/1/1", stratify="sex", folds=4))
    items = lab.project.releases.get().items.values_list("name", "split", "fold")
    dealt = [(sexes[int(name[:-4])].strip().upper(), split, fold) for name, split, fold in items]
    for sex, fifth in (("F", 2), ("M", 3), ("", 1)):
        own = [(split, fold) for its_sex, split, fold in dealt if its_sex == sex]
        assert Counter(split for split, _fold in own) == {"train": 3 * fifth, "val": fifth, "test": fifth}
        assert Counter(fold for _split, fold in own) == dict.fromkeys([1, 2, 3, 4, None], fifth)
        assert all((split == "test") == (fold is None) for split, fold in own)
    assert [fold["targets"] for fold in manager.send("GET", "releases/1/")["folds"]] == [6] * 4


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"folds": 1}, "from 2 to 20"),
        ({"folds": 10}, "There are 9"),
        ({"folds": 2, "split": "0/0/1"}, "needs a share"),
        ({"stratify": "sex"}, "No image has attributes"),
    ],
)
def test_impossible_choices_are_refused(new_lab, asked, cause):
    lab = new_lab(raters=1)
    add_rows(lab.project, 10)
    with pytest.raises(Refusal, match=cause):
        lab.run("release", **asked)
    assert not lab.project.releases.exists()


@pytest.mark.parametrize("raters", [1, 3])
def test_a_large_project_is_read_in_parts_and_gives_the_same_truth(new_lab, monkeypatch, raters):
    lab, loads, load = new_lab(raters=raters), [], ratings.load
    add_rows(lab.project, 40, raters=raters)
    add_rows(lab.project, 3, raters=1)
    monkeypatch.setattr(ratings, "load", lambda *args, **more: loads.append(args) or load(*args, **more))

    def release():
        Consensus.objects.all().delete()
        made = make_release(lab.project, Progress())
        points = lab.project.releases.first().items.order_by("image").values_list("points", flat=True)
        waiting = consensus.compute_consensus(lab.project, Progress())["waiting"]
        return made["agreement"]["targets"], (
            list(map(bytes, points)),
            Limits.objects.get().based_on,
            waiting,
        )

    compared, whole = release()
    assert compared == 40 * (raters > 1)
    assert sum(not any(args[1:]) for args in loads) == 2  # all is read once by each of the two
    monkeypatch.setattr(consensus, "SAMPLE", 25)
    assert release() == (25 * (raters > 1), whole)
