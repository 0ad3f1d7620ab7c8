import json

import pytest
import safetensors.numpy
from django.core.files.storage import default_storage
from django.core.management import call_command

from acumark import deep, locators
from acumark.errors import Refusal
from datasets.withdrawing.hiding import withdraw
from projects.jobs import courses
from projects.jobs.progress import Cancelled, Progress
from projects.models import AuditEntry, Checkpoint
from tests.server.lab import marks, table

BRIEFLY = {"locator": "patch-cnn", "effort": 0.5}


@pytest.fixture
def small(new_lab, monkeypatch):
    monkeypatch.setitem(locators.MODULES, "patch-cnn", "tests.server.tiny_network")
    lab = new_lab(raters=1, keep_learning=False)
    lab.add_images(6)
    lab.add({"s.csv": table("image,subject", [(f"{n}.jpg", f"P{n}") for n in range(6)])})
    lab.add_points(range(6), {"a": 0})
    return lab


def cancelled_half_way(lab, manager, monkeypatch):
    report = Progress.report

    def cancel(self, done, total):
        if any(len(curve) > 1 for curve in self.curves.values()):
            raise Cancelled
        report(self, done, total)

    with monkeypatch.context() as patch:
        patch.setattr(Progress, "report", cancel)
        job = manager.finish(manager.send("POST", "locators/", 202, seed=3, **BRIEFLY))
    assert job["state"] == "cancelled" and not lab.project.predictors.exists()
    return job


def test_a_cancelled_network_resumes_to_the_same_weights_which_a_manager_can_download(
    small, monkeypatch, tmp_path
):
    manager = small.member("manager")
    job = cancelled_half_way(small, manager, monkeypatch)
    assert job["curves"][0]["steps"] == [1, 2]
    assert ">Resume<" in manager.get(small.url + "locators/").text
    files = list(Checkpoint.objects.values_list("file", flat=True))

    result = manager.finish(manager.send("POST", f"jobs/{job['id']}/retry/", 202))["result"]
    assert (result["resumed"], result["hurried"], result["seed"], result["in_use"]) == (True, False, 3, True)
    assert files and not Checkpoint.objects.exists() and not any(map(default_storage.exists, files))
    assert "Loss, with some examples held out" in manager.get(small.url + "locators/").text
    resumed = small.project.predictors.get()
    download = manager.get(f"{small.api}locators/{resumed.pk}/weights/")
    assert "patch-cnn.safetensors" in download["Content-Disposition"]
    assert safetensors.numpy.load(data := download.getvalue())
    assert AuditEntry.objects.filter(action="download.locator").count() == 1

    assert not small.run("train", seed=3, **BRIEFLY)["resumed"]
    call_command("locators", small.project.slug, "--weights", "patch-cnn", "--to", str(tmp_path / "w"))
    assert (tmp_path / "w").read_bytes() == data


def test_checkpoints_go_with_a_withdrawal_and_with_age(small, monkeypatch):
    manager = small.member("manager")
    cancelled_half_way(small, manager, monkeypatch)
    courses.sweep()
    file = Checkpoint.objects.first().file
    withdraw(subject=small.project.subjects.get(code="P0"), confirmation="P0")
    small.work_off()
    assert not Checkpoint.objects.exists() and not default_storage.exists(file)

    courses.Shelf(small.project, "key")["stage"] = b"old"
    Checkpoint.objects.update(created="2020-01-01T00:00Z")
    courses.sweep()
    assert not Checkpoint.objects.exists()


def test_a_training_that_outlasts_a_withdrawal_keeps_no_checkpoint(small, monkeypatch):
    def withdraw_and_cancel(self, done, total):
        if any(self.curves.values()):
            withdraw(subject=small.project.subjects.get(code="P0"), confirmation="P0")
            raise Cancelled

    monkeypatch.setattr(Progress, "report", withdraw_and_cancel)
    with pytest.raises(Refusal, match="withdrew consent while this ran"):
        small.run("train", **BRIEFLY)
    assert not Checkpoint.objects.exists()
    assert default_storage.listdir(f"projects/{small.project.pk}/checkpoints") == ([], [])


def test_compare_leaves_out_what_was_since_excluded_refused_or_tied_to_the_test_split(small):
    small.run("release", split="80/0/20")
    images = small.project.images
    kept, excluded, refused, refiled, *_rest = images.filter(split="train")
    images.filter(pk=excluded.pk).update(excluded=True)
    images.filter(pk=refiled.pk).update(subject=images.filter(split="test")[0].subject)
    small.project.subjects.filter(pk=refused.subject_id).update(consent="refused")
    (row,) = small.run("compare", names=["mean-shape"])["results"]
    learnt = {target.image for target in small.project.predictors.get().trained_on.all()}
    assert kept in learnt and not learnt & {excluded, refused, refiled} and row["rank"] == 1


def test_compare_trains_on_the_frozen_release_and_never_on_the_scored_split(small, capsys):
    small.run("release", split="50/20/30")
    splits = dict(small.project.releases.get().items.values_list("image", "split"))
    moved = [(f"{n}.jpg", "a", mark["name"], mark["x"], mark["y"]) for n in range(6) for mark in marks(9)]
    small.add({"later.csv": table("image,rater,point,x,y", moved)})

    call_command("compare", small.project.slug, "--locator", "mean-shape", "--json")
    (row,) = json.loads(capsys.readouterr().out)["results"]
    assert (row["name"], row["rank"], row["missing"]) == ("mean-shape", 1, 0)
    assert row["mean_error"] < 0.01 and row["seconds"] > 0
    locator = small.project.predictors.get()
    assert row["size"] == default_storage.size(locator.file)
    assert {splits[target.image_id] for target in locator.trained_on.all()} == {"train", "val"}

    manager, board = small.member("manager"), f"{small.url}releases/1/leaderboard/"
    manager.post(board, {"compare": "", "names": ["mean-shape"]})
    small.work_off()
    assert small.project.predictors.get() == locator  # it is only scored again
    page = manager.get(board).text
    assert "\N{NO-BREAK SPACE}ms</td>" in page and "\N{NO-BREAK SPACE}kB</td>" in page
    assert small.member("model_team").post(board, {"compare": "", "names": ["sift"]}).status_code == 403

    small.run("compare", names=["mean-shape"], split="val")
    assert {splits[target.image_id] for target in small.project.predictors.get().trained_on.all()} == {
        "train"
    }


def test_what_cannot_be_trained_is_refused_before_any_training(small, monkeypatch):
    with pytest.raises(Refusal, match="no release"):
        small.run("compare")
    small.run("release", split="50/20/30")
    monkeypatch.setitem(deep.PACKAGES, "deep", ("a_package_that_is_not_there",))
    for kind, asked in [
        ("compare", {"names": ["mean-shape", "pose"]}),
        ("train", BRIEFLY),
        ("preannotate", {"locator": "pose"}),
    ]:
        with pytest.raises(Refusal, match=r'pip install "\.\[deep\]"'):
            small.run(kind, **asked)
    with pytest.raises(Refusal, match="“minutes” is from"):
        small.run("train", minutes=0)
    assert not small.project.predictors.exists()
