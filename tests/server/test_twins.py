"""Sticker twins: pairing, the queue, carrying, and what goes out."""

import csv
import json

import pytest
from django.core.management import call_command

from acumark.errors import Refusal
from annotate.models import Predictor
from datasets.duplicates.review import exclude_copies
from datasets.models import Comparison
from datasets.withdrawing.hiding import withdraw
from tests.outlines import box
from tests.pictures import jpeg
from tests.server.lab import table
from tests.twins import PLACES, are_near, as_marks, shot

pytestmark = pytest.mark.usefixtures("small_registration")

SHIFT = (6, -4)


def pairs(lab):
    return set(lab.project.twins.values_list("stickered__name", "clean_photo__name"))


def annotate_all(lab):
    expert = lab.member()
    tasks = expert.tasks(10)
    for task in tasks:
        expert.submit(task, as_marks())
    lab.work_off()
    return len(tasks)


def exported(lab, **params):
    found = {}
    with (lab.export("csv", **params) / "points.csv").open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            mark = {"name": row["point"], "x": float(row["x"]), "y": float(row["y"])}
            found.setdefault(row["image"], []).append(mark)
    return found


def twins(capsys, lab, *arguments):
    capsys.readouterr()
    call_command("twins", lab.project.slug, *arguments, "--json")
    return json.loads(capsys.readouterr().out)


@pytest.fixture
def lab(new_lab):
    return new_lab(raters=1, keep_learning=False)


def test_only_the_clean_twin_goes_out_or_is_learnt_from(lab):
    people = table("image,subject", [("a_stickers.jpg", "P")])
    assert (
        lab.add({"a_stickers.jpg": shot(stickers=True), "a.jpg": shot(SHIFT), "s.csv": people})["twins"] == 1
    )
    clean = lab.project.images.get(name="a.jpg")
    assert clean.subject.code == "P"
    assert annotate_all(lab) == 1
    guesses = [(name, "LI4", 1, 1) for name in ("a.jpg", "a_stickers.jpg")]
    lab.add({"m.csv": table("image,point,x,y", guesses)}, model="outside")
    result = lab.run("release", split="100/0/0")
    assert (result["train"], result["carried"], result["held_twins"], result["waiting"]) == (1, 1, 0, 0)
    for source in ("release", "consensus"):
        ((name, points),) = exported(lab, source=source).items()
        assert name == "a.jpg"
        assert are_near(points, SHIFT)
    assert list(exported(lab, source="predictions")) == ["a.jpg"]
    assert list(exported(lab, source="annotations")) == ["a_stickers.jpg"]
    with pytest.raises(Refusal, match="nothing to export"):
        lab.export("csv", source="annotations", opaque=True)
    lab.run("train", locator="mean-shape")
    assert [one.image for one in Predictor.objects.get(name="mean-shape").trained_on.all()] == [clean]
    lab.project.raters = 2  # a further expert would be proposed the first one's points
    lab.project.save()
    assert lab.run("preannotate", locator="mean-shape")["withheld"] == 1
    lab.project.raters = 1
    lab.project.save()

    # Its points are the stickered photo's, so they stay hidden from whoever could still annotate that.
    manager = lab.member("manager")
    manager.send("POST", "unblind/", 204, target=clean.targets.get().pk)
    assert b"Carried from" not in manager.get(f"{lab.url}images/{clean.pk}/").content
    manager.send("POST", "unblind/", 204, target=None)
    assert b"Carried from" in manager.get(f"{lab.url}images/{clean.pk}/").content

    # Neither twin is filed under the person, but the stickered one is a copy of their photo.
    lab.project.images.update(subject=None)
    lab.add({"own.jpg": shot(person=1), "s.csv": table("image,subject", [("own.jpg", "P")])})
    lab.work_off()
    assert Comparison.objects.exclude(image=clean).update(copy_set=1) == 2
    withdraw(lab.project.subjects.get(), "P")
    lab.work_off()
    assert not lab.project.images.exists()


def test_a_doubtful_pair_is_held_until_a_manager_has_looked(lab):
    lab.add(
        {"a_stickers.jpg": shot(stickers=True), "a_clean.jpg": shot(SHIFT, covered="TE3")}
        | {"b_stickers.jpg": shot(stickers=True, person=1), "b.jpg": shot(person=2)}
    )
    assert annotate_all(lab) == 2
    manager = lab.member("manager")
    doubtful, failed = manager.send("GET", "twins/?stage=held")["results"]
    assert (doubtful["doubtful"], failed["failed"]) == (["TE3"], True)
    with pytest.raises(Refusal, match="no clean twin ready: 2"):
        lab.run("release")

    def decide(pair, verdict, status=204):
        manager.send("POST", f"twins/{pair['stickered']}/decision/", status, verdict=verdict)

    decide(doubtful, "approve", 403)
    assert (
        b"<circle"
        not in manager.get(f"{lab.url}twins/").content.split(b'class="card twins"')[1].split(b"verdict")[0]
    )
    manager.post(f"{lab.url}twins/", {"unblind": doubtful["stickered"]})
    decide(doubtful, "approve")
    decide(failed, "approve", 409)
    decide(failed, "annotate")
    assert annotate_all(lab) == 1
    assert lab.run("release")["held_twins"] == 1
    assert exported(lab).keys() == {"a_clean.jpg", "b.jpg"}

    # The approval was of other points.
    rows = [("a_stickers.jpg", "new", name, x + 1, y) for name, (x, y) in PLACES.items()]
    lab.add({"p.csv": table("image,rater,point,x,y", rows)})
    assert exported(lab, source="consensus").keys() == {"b.jpg"}


def test_pairing_by_name_by_column_and_by_hand(lab, capsys):
    names = [
        "p1_Stickers.jpg",
        "p1-no-stickers.jpg",
        "stickers/p2.jpg",
        "clean/p2.jpg",
        "p3贴纸.jpg",
        "p3.jpg",
    ]
    names += ["late_sticker.jpg", "x1.jpg", "x2.jpg", "x3.jpg", "q_dots.jpg", "q.jpg", "stickerless.jpg"]
    column = table("image,subject,Clean twin", [("x1.jpg", "A", "x2.jpg"), ("x3.jpg", "B", "gone.jpg")])
    result = lab.add({name: jpeg(at) for at, name in enumerate(names)} | {"s.csv": column})
    assert [skip["file"] for skip in result["skipped"]] == ["x3.jpg"]
    by_name = set(zip(names[:6:2], names[1:6:2], strict=True))
    assert pairs(lab) == by_name | {("x1.jpg", "x2.jpg"), ("x3.jpg", None), ("late_sticker.jpg", None)}
    assert not lab.project.images.exclude(attributes={}).exists()

    assert twins(capsys, lab, "--undo", "p3.jpg", "--word", "dots")["paired"] == 1
    lab.add({"late.jpg": jpeg(50)})
    assert {("q_dots.jpg", "q.jpg"), ("late_sticker.jpg", "late.jpg")} < pairs(lab)
    assert ("p3贴纸.jpg", "p3.jpg") not in pairs(lab)

    manager, ids = lab.member("manager"), dict(lab.project.images.values_list("name", "pk"))
    manager.send("POST", "twins/", 409, stickered=ids["p3.jpg"], clean=ids["x2.jpg"])
    manager.send("POST", "twins/", 400, stickered=ids["p3.jpg"], clean=ids["p3.jpg"])
    manager.send("PATCH", f"images/{ids['p3.jpg']}/", subject="C")
    manager.send("POST", "twins/", 400, stickered=ids["x3.jpg"], clean=ids["p3.jpg"])
    manager.post(f"{lab.url}images/{ids['x3.jpg']}/", {"twins": "pair", "twin": "stickerless.jpg"})
    manager.send("PATCH", f"images/{ids['x3.jpg']}/", subject="D")
    assert lab.project.images.get(name="stickerless.jpg").subject.code == "D"


def test_twins_are_no_copies_and_share_a_split(lab, capsys):
    lab.add({"a.jpg": shot(stickers=True), "b.jpg": shot()})
    assert exclude_copies(lab.project, look_alikes=True).excluded == 1
    annotated = lab.project.images.get(excluded=False).name
    annotate_all(lab)
    lab.run("train", locator="mean-shape")
    lab.run("release", split="0/0/100")
    assert twins(capsys, lab, "--pair", annotated, ({"a.jpg", "b.jpg"} - {annotated}).pop())["carried"] == 1
    assert exclude_copies(lab.project, look_alikes=True).excluded == 0
    assert lab.run("dedup")["groups"] == []
    with pytest.raises(Refusal, match="belongs to the test split"):
        lab.run("train", locator="mean-shape")
    assert lab.run("release", split="100/0/0")["test"] == 1
    assert lab.run("evaluate", model="mean-shape")["flagged"]  # it learnt from the stickered one


def test_regions_boxes_and_scales_go_along(new_lab):
    lab = new_lab({"points": list(PLACES), "regions": ["patch"]}, raters=1, keep_learning=False)
    lab.add({"a_stickers.jpg": shot(stickers=True), "a.jpg": shot(SHIFT)})
    lab.project.targets.filter(image__name="a_stickers.jpg").update(box=[40, 30, 150, 120], side="left")
    lab.project.images.filter(name="a_stickers.jpg").update(mm_per_px_x=0.5)
    expert = lab.member()
    expert.submit(expert.tasks()[0], as_marks(), regions=[{"name": "patch", "rings": box(90, 60)}])
    lab.run("release")
    item, drawn = lab.project.releases.get().items.get(), lab.project.targets.get(changes__gt=0).consensus
    assert (item.side, item.box) == ("left", pytest.approx([46, 26, 150, 120], abs=1))
    assert item.mm_per_px == pytest.approx([0.5, 0.5], abs=0.005)
    (ring,), (before,) = (row.outlines(lab.project.scheme)["patch"] for row in (item, drawn))
    assert ring == pytest.approx(before + SHIFT, abs=1)
