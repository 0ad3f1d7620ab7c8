"""Makes a small home with a row in every model, and a backup of it, for every later version to open.

python -m tests.homes.generate [FILE]      by default tests/homes/VERSION.tar.xz

The pictures are random blotches and the raters are simulated. Its passwords and keys guard nothing.
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
import uuid
from importlib.metadata import version
from pathlib import Path

import django

from tests.live import PASSWORD
from tests.pictures import jpeg

IMAGES, RATED = 9, range(6)
SIZE = (160, 120)
TOTP_SECRET = "SIMULATED" + "A" * 23


def study():
    """From the import to two releases. Returns the lab and its manager."""
    from acumark import schemes
    from projects.actions.projects import create_project
    from tests.server.lab import Lab, marks, table

    settings = {
        "raters": 2,
        "gold_passes": 1,
        "repeat_percent": 0,
        "unassisted_percent": 0,
        "mm_per_px": 0.25,
    }
    lab = Lab(Path(), ("LI4", "TE3", "TE5"), keep_learning=False, licence="CC0 1.0", **settings)
    create_project("空", "An empty project", schemes.load("forearm"))
    manager = lab.member("manager", "manager")
    people = table(
        "image,subject,sex,age", [(f"{n}.jpg", f"受试者{n}", "fm"[n % 2], 30 + n) for n in range(IMAGES)]
    )
    photos = {f"{number}.jpg": jpeg(number, SIZE, quality=50) for number in range(IMAGES)}
    lab.add(photos | {"copy of 8.jpg": jpeg(8, SIZE, quality=40), "subjects.csv": people})
    manager.send("POST", "unblind/", 204, target=None)
    lab.add_points(RATED, {"simulated-A": 0, "simulated-B": 1.375})
    guesses = [(f"{n}.jpg", mark["name"], mark["x"], mark["y"]) for n in range(IMAGES) for mark in marks(2)]
    lab.add({"guesses.csv": table("image,point,x,y", guesses)}, model="outside")
    # Numbers that PostgreSQL's JSON would alter.
    lab.project.targets.filter(image__name="2.jpg").update(box=[-0.0, 1e-7, *SIZE])
    lab.project.jobs.create(kind="dedup", state="failed", params={"threshold": 1.5e22}, language="en")
    lab.run("release", split="50/20/30")
    review(lab, manager)
    for kind, params in [
        ("agreement", {}),
        ("release", {"split": "50/20/30"}),
        ("train", {"locator": "mean-shape"}),
        ("preannotate", {"locator": "mean-shape"}),
        ("evaluate", {"model": "outside", "split": "test"}),
        ("export", {"format": "csv"}),
    ]:
        lab.run(kind, **params)
    return lab, manager


def review(lab, manager):
    target = lab.project.targets.get(image__name="1.jpg")
    basis = manager.send("GET", f"review/{target.pk}/")["basis"]
    mark = {"x": 21.5, "y": 29.25, "visibility": 2}
    manager.send(
        "POST", f"review/{target.pk}/decisions/", action="place", points=["LI4"], basis=basis, mark=mark
    )


def work(lab, manager):
    """An expert practises, submits, corrects, and leaves a draft. Returns their account."""
    from tests.server.lab import marks

    manager.send("PUT", f"images/{lab.project.images.get(name='0.jpg').pk}/gold/", gold=True)
    expert = lab.member("expert", "simulated-C")
    expert.submit(*expert.tasks())
    done, begun = expert.tasks(2)
    expert.submit(done, comment='疤痕 🙂 "quoted"\tand\\more\n')
    expert.submit(done, marks(0.1), revision=2, comment="Corrected")
    expert.send("PUT", f"/api/tasks/{begun['id']}/draft/", 204, points=marks()[:1])
    return expert.user


def withdrawals():
    """A project with a revoked release, its successor, and a withdrawal whose job has yet to run."""
    from datasets.withdrawing.hiding import withdraw
    from tests.server.lab import Lab, table

    lab = Lab(Path(), ("LI4", "TE3", "TE5"), raters=1, keep_learning=False)
    people = table("image,subject", [(f"{number}.jpg", f"W{number}") for number in range(3)])
    photos = {f"{number}.jpg": jpeg(20 + number, SIZE, quality=50) for number in range(3)}
    lab.add(photos | {"subjects.csv": people})
    lab.add_points(range(2), {"simulated-A": 0})
    lab.run("release")
    withdraw(subject=lab.project.subjects.get(code="W0"), confirmation="W0")
    lab.work_off()
    lab.run("release")
    withdraw(subject=lab.project.subjects.get(code="W2"), confirmation="W2")


def medical():
    """Two slices of an invented CT, one of them held back."""
    from tests.scans import dicom
    from tests.server.lab import Lab

    lab = Lab(Path(), ("LI4", "TE3", "TE5"))
    lab.add({"1.dcm": dicom(1), "2.dcm": dicom(2, BurnedInAnnotation="YES")})


def carried():
    """Sticker twins, and an expert's points carried over to the subject's next photo."""
    from tests.server.lab import Lab, table
    from tests.twins import PLACES, as_marks, shot

    lab = Lab(Path(), list(PLACES), raters=1, repeat_percent=0, unassisted_percent=0, keep_learning=False)
    photos = {"a_stickers.jpg": shot(stickers=True), "a.jpg": shot((3, 2)), "b.jpg": shot((-4, 1))}
    lab.add(photos | {"subjects.csv": table("image,subject", [(name, "T1") for name in photos])})
    expert = lab.member()
    first, second = expert.tasks(2)
    expert.submit(first, as_marks())
    expert.send("POST", f"/api/tasks/{second['id']}/carry/")
    lab.run("twins")


def mapped():
    """A released photo with depth and temperature, the project's camera, and a map that waits for its photo."""
    from tests import scenes
    from tests.server.lab import Lab

    lab, depth = Lab(Path(), ("LI4", "TE3", "TE5"), raters=1), scenes.depth_png(scenes.plane((20, 15)))
    lab.add({"camera.json": scenes.camera_json(coeffs=[-0.1, 1e-7, -0.0, 0, 0])})
    maps = {
        "0_depth.png": depth,
        "late_depth.png": depth,
        "0.tif": scenes.centikelvin(scenes.temperatures((8, 6))),
    }
    lab.add({"0.jpg": jpeg(40, scenes.SIZE, quality=50)} | maps, thermal_unit="K", thermal_scale=0.01)
    lab.add_points([0], {"simulated-A": 0})
    lab.run("release")


def outlined():
    """Regions that were proposed, drawn, decided, practised on and released."""
    from tests.live import NO_CHANCE
    from tests.outlined import coco
    from tests.outlines import box
    from tests.server.lab import Lab

    lab = Lab(Path(), {"regions": ["lobe"]}, raters=1, gold_passes=1, **NO_CHANCE)
    lab.add({"ear.jpg": jpeg(30, quality=50)})
    lab.add({"model.json": coco(("lobe", box(9, 10)), image="ear.jpg")}, model="outliner")
    manager, target = lab.member("manager"), lab.project.targets.get()

    def draw(left):
        expert, regions = lab.member(), [{"name": "lobe", "rings": box(left, 10)}]
        expert.send("POST", f"/api/tasks/{expert.tasks()[0]['id']}/submit/", points=[], regions=regions)

    draw(10.25)
    manager.send("POST", "unblind/", 204, target=None)
    decision = {"action": "place", "points": ["lobe"], "rings": box(11, 10)}
    basis = manager.send("GET", f"review/{target.pk}/")["basis"]
    manager.send("POST", f"review/{target.pk}/decisions/", basis=basis, **decision)
    manager.send("PUT", f"images/{target.image_id}/gold/", gold=True)
    draw(12)
    lab.run("release")


def prescriptions():
    """Made-up cases with a synonym, a decided tie, a release and a model."""
    from tests.server.lab import Lab, table

    lab = Lab(Path(), None, kind="prescriptions")
    rows = [
        (f"病例{n}", f"symptom {n};头痛", "LI4;阿是穴", "made up", "nowhere", "simulated-A") for n in range(4)
    ]
    rows.append(("病例0", "", "LI4;ST36", "", "", "simulated-B"))
    lab.add({"cases.csv": table("case,symptoms,acupoints,disease,source,rater", rows)})
    manager = lab.member("manager")
    manager.send("POST", "symptoms/", 204, names=["头痛"], into="headache")
    url = f"cases/{manager.send('GET', 'cases/?state=unsettled')['results'][0]['id']}/"
    manager.post(lab.url + url, {"unblind": "case"})
    manager.send("PUT", f"{url}decision/", 204, acupoints=["LI4"], basis=manager.send("GET", url)["basis"])
    lab.run("release")
    lab.run("fit", name="most-frequent")


def loose_ends(lab, manager):
    """What no ordinary run leaves behind, or only one that downloads a model or calls an address."""
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.utils import timezone

    from annotate.models import Decline
    from datasets import uploads
    from datasets.duplicates.threshold import set_threshold
    from datasets.models import ItemLandmarks, ReleaseItem
    from projects.access import Viewer
    from projects.actions import members
    from projects.jobs.courses import Shelf
    from projects.models import Webhook
    from projects.webhooks.events import message

    project = lab.project
    set_threshold(project, 0.9)
    members.invite(project, "expert", manager.user)
    Shelf(project, "key")["stage"] = b"checkpoint"
    viewer = Viewer.enter(manager.user, pk=project.pk)
    uploads.receive(viewer, [SimpleUploadedFile("waiting.csv", b"image,subject\n")])
    Decline.objects.create(
        target=project.targets.first(), predictor=project.predictors.get(name="mean-shape")
    )
    ItemLandmarks.objects.create(item=ReleaseItem.objects.first(), body="hand", points=b"")
    webhook = Webhook.objects.create(url="https://receiver.invalid/", secret=uuid.uuid4().hex, events=[])
    message(webhook, "job.finished", {}, timezone.now()).save()
    project.jobs.create(kind="agreement", state="running", attempts=1, language="en")
    project.jobs.create(kind="consensus", state="running", attempts=1, language="en", cancelling=True)
    project.jobs.create(kind="dedup", state="running", attempts=1, language="en", inline=True)


def secure(user):
    """A second factor, single sign-on, and a password reset that waits."""
    from allauth.mfa.totp.internal.auth import TOTP
    from allauth.socialaccount.models import SocialAccount
    from django.utils import timezone

    from projects.models import Failure, PasswordReset

    TOTP.activate(user, TOTP_SECRET)
    SocialAccount.objects.create(user=user, provider="oidc", uid="simulated")
    PasswordReset.objects.create(user=user, secret_hash=uuid.uuid4().hex, expires=timezone.now())
    Failure.objects.create(key="simulated", expires=timezone.now())


def fill():
    from django.db import connection

    from datasets.backups.making import make_backup
    from projects.actions.tokens import create_project_token
    from projects.jobs.progress import Progress
    from projects.serving.schema import migrate_if_needed
    from tests.homes import probe

    migrate_if_needed()
    lab, manager = study()
    secure(work(lab, manager))
    prescriptions()
    medical()
    mapped()
    outlined()
    carried()
    withdrawals()  # last, so that its job stays waiting
    loose_ends(lab, manager)
    manager.user.set_password(PASSWORD)
    manager.user.save()
    token = create_project_token(lab.project).secret
    make_backup(Path("backup.tar"), Progress())
    rows = probe.rows()
    facts = {"project": lab.project.slug, "username": "manager", "password": PASSWORD, "token": token}
    facts["totp_secret"] = TOTP_SECRET
    with probe.rolled_back():
        facts["releases"] = probe.exported_releases()
    Path("expected.json").write_text(json.dumps(facts, indent=1))
    Path("rows.json").write_text(json.dumps(rows))
    connection.cursor().execute("VACUUM")
    connection.close()


def anonymous(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def main():
    default = Path(__file__).with_name(f"{version('acumark')}.tar.xz")
    file = Path(sys.argv[1]).absolute() if sys.argv[1:] else default
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # so that jobs record relative paths
        for name in (
            "DATABASE_URL",
            "BROKER_URL",
            "ACUMARK_SECRET_KEY",
            "ACUMARK_LANGUAGE",
            "ACUMARK_PUBLIC_URL",
        ):
            os.environ.pop(name, None)
        os.environ.update(
            ACUMARK_HOME="home", ACUMARK_HOSTS="testserver", DJANGO_SETTINGS_MODULE="config.settings"
        )
        django.setup()
        fill()
        shutil.rmtree("home/broker")
        with tarfile.open(file, "w:xz") as packed:
            for name in ("home", "backup.tar", "expected.json", "rows.json"):
                packed.add(name, filter=anonymous)
    print(f"{file}: {file.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
