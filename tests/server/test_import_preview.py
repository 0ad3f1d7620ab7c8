import base64
import json

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from datasets.models import UploadedFile
from projects.models import AuditEntry, Job
from tests import foreign
from tests.pictures import jpeg
from tests.server.imported import counts, stored

BACK = ("GV14", "BL13_L", "BL13_R")
SHAPES = [
    foreign.point(*mark) for mark in (("feishu", 120, 62), ("feishu", 80, 60), ("neck", 100, 30), ("x", 5, 5))
]
FILES = {"a.jpg": jpeg(1), "bad.jpg": b"x", "a.json": foreign.labelme(shapes=SHAPES)}


def parts(files):
    return [
        SimpleUploadedFile(name, data.encode() if isinstance(data, str) else data)
        for name, data in files.items()
    ]


def send(member, files, **fields):
    answer = member.post(member.lab.api + "imports/", {"files": parts(files), **fields})
    assert answer.status_code == 202, answer.content
    return member.finish(answer.json())


def row_counts():
    return {model: model.objects.count() for model in apps.get_models() if model not in (Job, AuditEntry)}


@pytest.mark.parametrize("scheme", [BACK, None])
def test_a_dry_run_stores_nothing_and_foretells_the_import(new_lab, scheme):
    lab = new_lab(scheme)
    embedded = foreign.labelme({"GV14": (1, 2)}, image="b.jpg", imageData=base64.b64encode(jpeg(2)).decode())
    files = FILES | {"copy.jpg": jpeg(1), "b.json": embedded, "s.csv": "image,subject\nb.jpg,P1\ngone.jpg,P2"}
    files |= {
        "c.jpg": jpeg(3),
        "c.json": foreign.coco({"GV14": (9, 9)}, {"GV14": (99, 99)}, image="c.jpg", names=BACK),
    }
    files["v.mp4"] = foreign.video(lab.folder / "v.mp4")
    paths, before = [str(lab.new_folder(files))], row_counts()
    stored_files = set(default_storage.base_location.rglob("*"))
    preview = lab.run("preview", paths=paths, facing="back")
    assert (row_counts(), set(default_storage.base_location.rglob("*"))) == (before, stored_files)
    result = lab.run("import", paths=paths, facing="back")
    assert (result["images"], result["annotations"], result["targets"]) == (6, 4, 1)
    assert {key: preview[key] for key in result} == result | {"dry_run": True}


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ({"facing": "back"}, [80, 60, 2]),
        ({"facing": "front"}, [120, 62, 2]),
        ({"facing": "back", "head": "down"}, [120, 62, 2]),
        ({"facing": "back", "head": "left"}, [0, 0, 0]),
        ({}, [0, 0, 0]),
    ],
)
def test_a_side_is_never_guessed(new_lab, options, left):
    lab = new_lab(BACK)
    result = lab.add(FILES, mapping={"NECK": "dazhui", "x": ""}, **options)
    assert stored(lab)["a.jpg", "1", "unnamed"][:2] == [[100, 30, 2], left]
    assert len(result["skipped"]) == (1 if left[2] else 2)


def test_the_command(new_lab, capsys):
    lab = new_lab(BACK)
    folder, names = lab.new_folder(FILES), lab.new_folder({"names.csv": "neck,GV14"}) / "names.csv"

    def run(*options):
        with pytest.raises(SystemExit, match="3"):
            call_command("import", lab.project.slug, str(folder), *options)
        return capsys.readouterr().out

    assert "feishu -> BL13_L / BL13_R (2)\n  neck -> unknown (1)" in run("--dry-run")
    assert not lab.project.images.exists()
    assert counts(json.loads(run("--map", str(names), "--map", "x=", "--facing", "back", "--json"))) == (
        1,
        1,
        0,
        1,
    )
    assert stored(lab)["a.jpg", "1", "unnamed"] == [[100, 30, 2], [80, 60, 2], [120, 62, 2]]


def test_the_api_previews_and_then_imports_the_same_upload(new_lab):
    manager = new_lab(BACK).member("manager")
    preview = send(manager, FILES, dry_run=True)["result"]
    assert [(row["name"], row["state"]) for row in preview["names"]] == [
        ("feishu", "pair"),
        ("neck", "unknown"),
        ("x", "unknown"),
    ]
    choices = {"upload": preview["upload"], "facing": "back"}
    assert "XX9" in manager.send("POST", "imports/", 400, map=["neck=XX9"], **choices)["detail"]
    started = manager.send("POST", "imports/", 202, map=["neck=GV14", "x="], **choices)
    assert manager.send("POST", "imports/", 202, **choices)["id"] == started["id"]
    manager.send("DELETE", f"uploads/{preview['upload']}/", 409)
    assert counts(manager.finish(started)["result"]) == (1, 1, 0, 1)
    assert not UploadedFile.objects.exists()


def test_a_preview_belongs_to_its_sender_and_can_be_discarded(new_lab):
    lab = new_lab(BACK)
    manager, team = lab.member("manager"), lab.member("model_team")
    job = send(manager, FILES, preview=True)
    page, upload = f"{lab.url}jobs/{job['id']}/preview/", job["result"]["upload"]
    assert page in manager.get(lab.url + "images/").text
    assert team.get(page).status_code == 404
    team.send("POST", "imports/", 400, upload=upload, model="net")
    team.send("DELETE", f"uploads/{upload}/", 400)
    paths = list(UploadedFile.objects.values_list("path", flat=True))
    manager.send("DELETE", f"uploads/{upload}/", 204)
    assert page not in manager.get(lab.url + "images/").text
    assert (len(paths), any(map(default_storage.exists, paths)), lab.project.images.exists()) == (
        3,
        False,
        False,
    )


def test_a_model_teams_preview_leads_to_predictions_alone(new_lab):
    lab = new_lab(BACK)
    lab.add({"a.jpg": jpeg(1)})
    team = lab.member("model_team")
    embedded = foreign.labelme({"GV14": (1, 2)}, image="b.jpg", imageData=base64.b64encode(jpeg(2)).decode())
    own = foreign.labelme(shapes=SHAPES, image=f"{lab.project.images.get().sha256[:20]}.jpg")
    job = send(
        team, FILES | {"a.json": own, "b.json": embedded}, preview=True, model="net", subjects="{subject}"
    )
    team.post(f"{lab.url}jobs/{job['id']}/preview/", {"import": "", "facing": "back", "rater": "wang"})
    team.finish(job)
    assert counts(lab.project.jobs.filter(kind="import").first().result)[:3] == (0, 0, 1)
    assert (lab.project.images.count(), lab.project.subjects.count(), stored(lab)) == (1, 0, {})


@pytest.mark.parametrize("more", [{}, {"s.csv": "image,subject\na.jpg,P1"}])
def test_photos_need_no_preview(lab, more):
    send(lab.member("manager"), {"a.jpg": jpeg(1)} | more, preview=True)
    assert (lab.project.images.count(), lab.project.subjects.count()) == (1, len(more))


def test_files_that_a_retry_sends_again_count_once(lab):
    manager = lab.member("manager")
    files = {"a.jpg": jpeg(1), "bad.jpg": b"x", "a.json": foreign.coco(foreign.HAND)}
    upload = manager.post(lab.api + "uploads/", {"files": parts(files)}).json()["upload"]
    result = send(manager, files, upload=upload)["result"]
    assert counts(result) == (1, 1, 0, 1)
    assert (result["formats"], "×" in result["skipped"][0]["cause"]) == ({"COCO": 1}, False)
