"""A person is planted with a name, pixels and coordinates that occur nowhere else, withdrawn, and searched for."""

import hashlib
import json
import zipfile
from io import BytesIO

import numpy as np
import pytest
from django.apps import apps
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from acumark.errors import Refusal
from acumark.exports import preparing
from acumark.points import from_bytes, placed, to_bytes
from annotate import gold, training
from annotate.models import Annotation, Task, Trial
from datasets import duplicates
from datasets.backups.verifying import verify
from datasets.models import ItemLandmarks, ReleaseItem, SimilarPair
from datasets.withdrawing import hiding, traces
from projects.jobs.progress import Progress
from projects.models import AuditEntry, Image, Job, Slice, Subject, Target
from tests.pictures import jpeg
from tests.scenes import depth_png
from tests.server.lab import marks, table
from tests.server.routes import urls

NAME, X = "Qzxvkw", 77.123046875
PHOTO, COPY = jpeg(9001, (800, 600)), jpeg(9001, (640, 480))
THEIRS = [{**mark, "x": X} if mark["name"] == "LI4" else mark for mark in marks()]


@pytest.fixture
def ward(new_lab):
    """Six others, the person, and a copy of the person's photo under no subject."""
    lab = new_lab(raters=1, keep_learning=False)
    rows = [(f"{number}.jpg", f"P{number}", "") for number in range(6)] + [
        (f"{NAME}.jpg", NAME, f"{NAME} Road")
    ]
    photos = {f"{number}.jpg": jpeg(number) for number in range(6)} | {f"{NAME}.jpg": PHOTO, "copy.jpg": COPY}
    points = [
        (name, "a", *list(mark.values())[:3]) for name in (f"{NAME}.jpg", "copy.jpg") for mark in THEIRS
    ]
    tables = {"s.csv": table("image,subject,home", rows), "p.csv": table("image,rater,point,x,y", points)}
    lab.files = photos | tables | {f"{NAME}/broken.jpg": "no picture"}
    lab.add(lab.files)
    lab.add_points(range(5), {"a": 0})
    lab.manager, lab.person = lab.member("manager"), lab.project.subjects.get(code=NAME)
    return lab


def withdraw(lab):
    return lab.manager.send("POST", f"subjects/{lab.person.pk}/withdrawal/", 202, confirm=NAME.lower())


def signs(lab):
    prints = Image.objects.filter(subject=lab.person).values_list("fingerprint__pixels", flat=True)
    found = {"name": NAME.encode(), "text": b"77.12304", "float": to_bytes(np.array([[X, 30.0, 2]]))[:-1]}
    found |= {f"pixels {len(data)}": data[2000:2064] for data in (PHOTO, COPY)}
    found |= {f"hash {len(data)}": hashlib.sha256(data).hexdigest()[:20].encode() for data in (PHOTO, COPY)}
    return found | {"fingerprint": bytes(prints[0])[500:532]}


def in_tables(wanted):
    found = set()
    for model in apps.get_models(include_auto_created=True):
        for row in model._base_manager.values_list():
            data = b"".join(bytes(v) if isinstance(v, bytes | memoryview) else repr(v).encode() for v in row)
            found |= {(model._meta.label, sign) for sign, text in wanted.items() if text in data}
    return found


def in_files(wanted):
    found = set()
    for path in filter(lambda path: path.is_file(), settings.HOME.rglob("*")):
        data = bytes(path) + (content := path.read_bytes())
        if content.startswith(b"PK") and zipfile.is_zipfile(path):
            with zipfile.ZipFile(BytesIO(content)) as archive:
                data += b"".join(map(archive.read, archive.namelist()))
        found |= {(str(path), sign) for sign, text in wanted.items() if text in data}
    return found


def about_images():
    """Every model from which foreign keys lead to an image or a subject."""
    found, models = {Image, Subject}, apps.get_models(include_auto_created=True)
    while more := {m for m in models for f in m._meta.fields if f.related_model in found} - found:
        found |= more
    return found


def use_everywhere(lab):
    manager, image = lab.manager, lab.person.images.get()
    target = image.targets.get()
    lab.add({"m.csv": table("image,point,x,y", [(image.name, "LI4", X, 30)])}, model="outside")
    Target.objects.filter(pk=target.pk).update(wanted_raters=3)
    for submits in (True, False):
        expert = lab.member()
        task = next(each for each in expert.tasks(2) if each["width"] == 800)
        assert expert.get(task["preview_url"]).status_code == 200
        expert.send("PUT", f"/api/tasks/{task['id']}/draft/", 204, points=THEIRS, comment=NAME)
        if submits:
            expert.submit(task, THEIRS, comment=NAME)
    Target.objects.filter(pk=target.pk).update(wanted_raters=0)
    manager.send("POST", "unblind/", 204, target=target.pk)
    basis = manager.send("GET", f"review/{target.pk}/")["basis"]
    manager.send("POST", f"review/{target.pk}/decisions/", action="accept", points=["LI4"], basis=basis)
    assert manager.get(f"{lab.api}images/{image.pk}/thumbnail.jpg").status_code == 200
    gold.set_gold(lab.project, [image], True)
    trainee = lab.member()
    trainee.submit(trainee.tasks()[0], THEIRS)
    assert Trial.objects.exists()
    lab.run("train", locator="mean-shape")
    lab.run("preannotate")
    lab.add({f"{NAME}_depth.png": depth_png(), f"{NAME}-3_depth.png": depth_png(unit=2)})
    Slice.objects.create(image=image, patient="0" * 16, text="let-in")
    target.declines.create(predictor=lab.project.predictors.get(name="outside"))
    lab.run("agreement")
    lab.run("release", split="100/0/0")
    item = ReleaseItem.objects.get(image=image)
    ItemLandmarks.objects.create(item=item, body="hand", points=item.points)
    file = SimpleUploadedFile(f"{NAME}.csv", f"image,point,x,y\n{image.name},LI4,{X},30\n".encode())
    started = manager.post(lab.api + "evaluations/", {"file": file, "split": "train"}).json()
    assert manager.finish(started)["state"] == "done"
    for source in ("release", "annotations"):
        assert manager.finish(manager.send("POST", "exports/", 202, source=source))["state"] == "done"
    upload = {"files": SimpleUploadedFile(f"{NAME}-2.jpg", PHOTO), "dry_run": True}
    assert manager.finish(manager.post(lab.api + "imports/", upload).json())["state"] == "done"
    manager.send("PATCH", f"subjects/{lab.person.pk}/", consent="given", consent_note=NAME)
    manager.get(f"{lab.url}subjects/?q={NAME}")
    for leftover in ("kept/before-upgrade-1.sqlite3", "tmp/killed/ledger"):
        (settings.HOME / leftover).parent.mkdir(exist_ok=True)
        (settings.HOME / leftover).write_text(NAME)
    twin = lab.project.twins.create(stickered=image, clean_photo=lab.project.images.get(name="copy.jpg"))
    carried = {
        "points": item.points,
        "basis": item.points,
        "scheme_version": item.scheme_version,
        "merged": 0,
    }
    twin.carries.create(source=target, target=twin.clean_photo.targets.get(), state="sure", **carried)
    Task.objects.filter(target=target).update(carried=THEIRS)
    return expert, task


@pytest.mark.django_db(transaction=True)
def test_nothing_of_them_is_left_in_any_table_or_file(ward):
    expert, task = use_everywhere(ward)
    wanted, addresses, team = signs(ward), urls(ward), ward.member("model_team")
    unused = {model._meta.label for model in about_images() if not model.objects.exists()}
    assert unused == {"projects.HiddenImage", "projects.Withdrawal"}, "Plant the person in these models too."
    assert {sign for _place, sign in in_tables(wanted) | in_files(wanted)} == wanted.keys()
    derived = (settings.HOME / f"files/projects/{ward.project.pk}").glob("*/*.*")
    derived = [path for path in derived if path.stat().st_mtime >= ward.project.created.timestamp()]
    assert {path.parent.name for path in derived} == {"locators", "agreement", "exports"}
    outline = ward.manager.send("GET", f"subjects/{ward.person.pk}/withdrawal/")
    assert (outline["images"], outline["copies"], outline["releases"]) == (2, ["copy.jpg"], [1])
    picture = f"{ward.api}images/{ward.person.images.get().pk}/preview.jpg"
    ward.manager.send("POST", f"subjects/{ward.person.pk}/withdrawal/", 400, confirm="P1")

    job = withdraw(ward)
    # At once, before any worker has run.
    expert.submit(task, THEIRS, 404)
    assert ward.manager.get(picture).status_code == 404
    assert "revoked" in team.send("POST", "exports/", 400)["detail"]
    for name, url in addresses.items():
        answer = ward.manager.get(url)
        assert answer.status_code != 500 and NAME.encode() not in answer.getvalue(), name

    assert ward.manager.finish(job)["result"] == {
        "subjects": 1, "images": 2, "annotations": 3, "releases": 1, "locators": 1
    }  # fmt: skip
    assert in_tables(wanted) == set() and in_files(wanted) == set()
    assert not any(path.exists() for path in derived)
    assert Annotation.objects.count() == 5 and verify(Progress())["faults"] == []
    assert all(ward.manager.get(url).status_code != 500 for url in addresses.values())
    story = AuditEntry.objects.filter(subject=ward.person.pk).order_by("pk").values_list("action", flat=True)
    assert list(story) == ["consent", "release.revoke", *["withdraw.image"] * 2, "withdraw", "withdraw.end"]


def places(release):
    return dict(release.items.values_list("name", "split")), dict(release.items.values_list("name", "fold"))


def test_only_their_releases_are_revoked_and_a_successor_keeps_the_others_places(ward):
    ward.project.images.filter(name__in=[f"{NAME}.jpg", "copy.jpg"]).update(excluded=True)
    ward.run("release", split="60/20/20")
    ward.project.images.update(excluded=False)
    ward.run("release", folds=2)
    before = places(ward.project.releases.first())
    withdraw(ward)
    ward.work_off()
    assert [bool(release.revoked) for release in ward.project.releases.all()] == [True, False]
    assert ward.export(version=1).is_dir()
    for kind, asked in [("export", {}), ("evaluate", {"model": "any"})]:
        with pytest.raises(Refusal, match="Release 2 was revoked"):
            ward.run(kind, **asked)
    assert "Revoked" in ward.manager.send("GET", "releases/2/")["card"]
    ward.run("release", folds=2, seed=7, split="10/10/80")
    others = tuple({name: at for name, at in each.items() if name[0].isdigit()} for each in before)
    assert places(ward.project.releases.first()) == others and len(others[0]) == 5


def test_the_same_folder_is_refused_by_name_and_new_photos_come_without_consent(ward):
    withdraw(ward)
    ward.work_off()
    result = ward.add(ward.files)
    refused = {skip["file"] for skip in result["skipped"] if "withdrawn" in skip["cause"]}
    assert refused == {f"{NAME}.jpg", "copy.jpg"} and not result["images"]
    assert not ward.project.subjects.filter(code=NAME).exists()
    ward.add({"new.jpg": jpeg(77), "s.csv": f"image,subject,consent\nnew.jpg,{NAME},yes\n"})
    assert ward.project.subjects.get(code=NAME).consent == "refused"


@pytest.mark.parametrize(("module", "step"), [(duplicates, "compare_new_images"), (traces, "sweep_files")])
def test_the_command_finishes_what_was_cut_short_and_finds_uncompared_copies(
    ward, monkeypatch, capsys, module, step
):
    wanted = signs(ward)
    apps.get_model("datasets.Comparison").objects.all().delete()
    with pytest.raises(SystemExit):
        call_command("withdraw", ward.project.slug, NAME)  # nobody is there to confirm
    assert not ward.project.withdrawals.exists()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, step, lambda *_arguments: (_ for _ in ()).throw(KeyboardInterrupt))
        call_command("withdraw", ward.project.slug, NAME, "--yes")
    assert Job.objects.filter(kind="withdraw", state="queued").exists()  # for any worker
    capsys.readouterr()
    call_command("withdraw", ward.project.slug, NAME, "--json")
    assert json.loads(capsys.readouterr().out)["images"] == 2
    assert in_tables(wanted) == set()
    assert not list(
        settings.HOME.glob(
            f"files/projects/{ward.project.pk}/images/*/{wanted[f'hash {len(COPY)}'].decode()}*"
        )
    )


@pytest.mark.parametrize(
    ("module", "step", "kind", "asked"),
    [
        (training, "_why", "train", {"locator": "mean-shape"}),
        (preparing, "prepared", "export", {"source": "annotations"}),
    ],
)
def test_a_job_that_had_read_them_keeps_nothing(ward, monkeypatch, module, step, kind, asked):
    original = getattr(module, step)
    monkeypatch.setattr(
        module, step, lambda *given: (hiding.withdraw(ward.person, NAME), original(*given))[1]
    )
    with pytest.raises(Refusal, match="while this ran"):
        ward.run(kind, **asked)
    assert not ward.project.exports.exists() and not ward.project.predictors.exists()


def test_work_that_began_from_an_erased_proposal_stays_and_counts_as_assisted(ward):
    ward.run("train", locator="mean-shape")
    ward.run("preannotate")
    expert = ward.member()
    (task,) = expert.tasks()
    assert task["proposal"]
    withdraw(ward)
    assert not placed(from_bytes(Task.objects.get().proposal)).any()
    expert.submit(task)
    assert any(bytes(Annotation.objects.latest("pk").origins))


def test_other_projects_with_the_same_photo_are_told_of_and_left_alone(ward, new_lab):
    other = new_lab()
    other.add({"x.jpg": PHOTO})
    outline = ward.manager.send("GET", f"subjects/{ward.person.pk}/withdrawal/")
    assert (outline["other_projects"], outline["unnamed_projects"]) == ([], 1)
    other.project.memberships.create(user=ward.manager.user, role="manager")
    url = f"{ward.url}subjects/{ward.person.pk}/withdraw/"
    assert other.project.slug in ward.manager.get(url).text
    ward.manager.post(url, {"confirm": NAME})
    ward.work_off()
    image = other.project.images.get()
    assert (
        ward.project.withdrawals.get().finished
        and (settings.HOME / "files" / image.path).read_bytes() == PHOTO
    )
    (settings.HOME / "files" / image.path).unlink()  # the tests share a home


def test_look_alikes_that_a_refusal_kept_out_stay_out_after_the_withdrawal(ward):
    other = ward.project.images.filter(name="0.jpg")
    other.update(subject=None)
    pair = {"first": other.get(), "second": ward.person.images.get()}
    SimilarPair.objects.update_or_create(**pair, defaults={"score": 0.99, "is_copy": False})
    ward.manager.send("PATCH", f"subjects/{ward.person.pk}/", consent="refused")
    assert "0.jpg" not in {image["file_name"] for image in ward.coco(source="annotations")["images"]}
    ward.manager.finish(withdraw(ward))
    ward.run("release")
    assert other.get().excluded and not ReleaseItem.objects.filter(name="0.jpg").exists()


def test_the_log_still_tells_who_saw_their_images(ward):
    theirs, other = ward.person.images.get(), ward.project.images.get(name="0.jpg")
    reviewer = ward.member("reviewer")
    for image in (theirs, other):
        reviewer.get(f"{ward.url}images/{image.pk}/")
        reviewer.get(f"{ward.api}images/{image.pk}/full.jpg")
    ward.manager.finish(withdraw(ward))
    lines = ward.manager.send("GET", f"audit/?subject={ward.person.pk}&kind=view")["results"]
    assert [(line["action"], line["image"], line["who"]) for line in lines] == [
        (action, theirs.pk, reviewer.user.username) for action in ("view.picture", "view.points")
    ]


def test_withdrawing_again_erases_the_name_that_a_later_import_listed(ward):
    ward.manager.finish(withdraw(ward))
    ward.add(ward.files)
    assert in_tables({"name": NAME.encode()}) == {("projects.Job", "name")}
    call_command("withdraw", ward.project.slug, NAME)
    assert in_tables({"name": NAME.encode()}) == set()
