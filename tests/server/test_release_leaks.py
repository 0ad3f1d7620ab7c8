"""Whatever happens between releases, no subject and no copy is ever in two splits, or in two folds."""

import random
from collections import defaultdict
from contextlib import suppress

import pytest

from acumark.errors import Refusal
from datasets import candidates, duplicates
from datasets.releases import make_release
from projects.actions.images import set_excluded, set_subject
from projects.jobs.progress import Progress
from tests.pictures import jpeg
from tests.server.lab import table
from tests.server.rows import add_rows

pytestmark = pytest.mark.once("postgresql")

EXPOSURE = ["train", "val", "test"]


class History:
    """Makes releases, and holds each against all before it."""

    def __init__(self, project):
        self.project, self.places, self.left_out = project, {}, 0

    def release(self, copies, **asked):
        """`copies` are sets of image names that show the same picture."""
        earlier = dict(self.places)
        made = make_release(self.project, Progress(), **asked)
        items = list(self.project.releases.first().items.all())
        for item in items:
            assert (item.fold is not None) == bool(made["folds"] and item.split != "test")
            for who in [("image", item.name)] + [("subject", item.subject)] * bool(item.subject):
                assert self.places.setdefault((who, "split"), item.split) == item.split
                assert self.places.setdefault((who, made["folds"]), item.fold) == item.fold
        people = defaultdict(set)
        for name, subject in self.project.images.exclude(subject=None).values_list("name", "subject"):
            people[subject].add(name)
        for names in [*copies, *people.values()]:
            now = [item for item in items if item.name in names]
            assert len({(item.split, item.fold) for item in now}) <= 1
            for item, name in ((item, name) for item in now for name in names):
                was = earlier.get((("image", name), "split"), item.split)
                assert EXPOSURE.index(was) >= EXPOSURE.index(item.split), "tested on what was trained on"
                if names in copies and (("image", item.name), "split") not in earlier:
                    assert was == item.split, "a new copy came into another split"
        everything = set(self.project.images.filter(excluded=False).values_list("name", flat=True))
        assert everything - {item.name for item in items} == set(made["linking"])
        if not made["folds"]:
            assert candidates.outlook(self.project)["linking"] == made["linking"]
        self.left_out += len(made["linking"])
        return made


def test_random_histories(new_lab, monkeypatch):
    monkeypatch.setattr(duplicates, "compare_new_images", lambda project, progress: None)
    histories = [random_history(new_lab(raters=1).project, random.Random(seed)) for seed in range(10)]
    assert sum(history.project.releases.count() for history in histories) > 50
    assert sum(history.left_out > 0 for history in histories) > 5


def random_history(project, dice):
    history, images = History(project), []
    groups = [project.copy_groups.create() for _group in range(8)]
    for step in range(6):
        new = add_rows(project, 5 if step else 14)
        images += new
        for image in new + dice.sample(images, 2):
            set_subject(image, dice.choice(["", f"P{dice.randrange(20 + 4 * step)}"][dice.random() < 0.7 :]))
        for image in [dice.choice(new), dice.choice(images)]:
            project.images.filter(pk=image.pk).update(copy_group=dice.choice(groups))
        project.images.filter(pk__in=[image.pk for image in new[::2]]).update(attributes={"sex": "F"})
        set_excluded(project.images.filter(pk=dice.choice(images).pk), dice.random() < 0.7)
        asked = {"split": dice.choice(["2/1/1", "3/0/2"]), "folds": dice.choice([None, 2, 3, 3])}
        copies = [set(group.images.values_list("name", flat=True)) for group in groups]
        with suppress(Refusal):  # too few subjects for the folds
            history.release(copies, seed=step, stratify=dice.choice(["", "sex"]), **asked)
    return history


@pytest.mark.parametrize("folds", [None, 3])
def test_imported_copies_that_link_old_splits_or_folds(new_lab, folds):
    lab, dice = new_lab(raters=1), random.Random(1)
    history, copies = History(lab.project), [{f"{number}.jpg"} for number in range(12)]
    lab.add_images(12)
    lab.add({"s.csv": table("image,subject", [(f"{number}.jpg", f"P{number}") for number in range(12)])})
    lab.add_points(range(12), {"a": 0})
    history.release(copies, split="2/1/1", folds=folds)
    for step, original in enumerate(dice.sample(range(12), 4)):
        name = f"copy{step}"
        subject = f"image,subject\n{name}.jpg,P{dice.randrange(14)}"
        lab.add({f"{name}.jpg": jpeg(original, quality=50), "s.csv": subject})
        lab.add_points([name], {"a": 0})
        copies[original].add(f"{name}.jpg")
        made = history.release(copies, seed=step, folds=folds)
        assert all(name.startswith("copy") for name in made["linking"])
    assert history.left_out


def test_a_test_subject_who_proves_to_have_been_trained_on_is_in_no_split(new_lab):
    project = new_lab(raters=1).project
    for number, image in enumerate(add_rows(project, 4)):
        set_subject(image, f"P{number}")
    make_release(project, Progress(), split="1/0/1")
    trained, tested = (project.images.filter(split=split).first() for split in ("train", "test"))
    code = trained.subject.code
    set_subject(trained, tested.subject.code)
    assert set(make_release(project, Progress())["linking"]) == {trained.name, tested.name}
    set_subject(trained, code)
    assert make_release(project, Progress())["linking"] == []


def test_splitting_anew_forgets_the_folds_too(new_lab):
    project = new_lab(raters=1).project
    add_rows(project, 12)

    def folds(**asked):
        make_release(project, Progress(), split="1/0/0", **asked)
        return dict(project.releases.first().items.values_list("image", "fold"))

    first = folds(folds=3)
    folds(folds=4, seed=1)
    assert folds(folds=3, seed=2) == first
    anew = folds(folds=3, seed=2, resplit=True)
    assert folds(folds=3, seed=5) == anew != first
