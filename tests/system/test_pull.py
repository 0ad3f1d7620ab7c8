"""A model team's round against the real server and worker: token, pull, evaluate, and a webhook."""

import csv
from zipfile import ZipFile

import pytest

from acumark.client import Client, Denied, NotFound, verify
from tests.library.test_pull import tree
from tests.live import Instance
from tests.pictures import jpeg
from tests.receivers import listening
from tests.services import wait_for

POINTS = {"LI4": (20, 30), "TE3": (60, 60), "TE5": (100, 90)}


def add_photos(manager, folder, numbers):
    folder.mkdir()
    for number in numbers:
        (folder / f"手{number}.jpg").write_bytes(jpeg(number))
    rows = [f"手{number}.jpg,a,{name},{x},{y}" for number in numbers for name, (x, y) in POINTS.items()]
    (folder / "points.csv").write_text("\n".join(["image,rater,point,x,y", *rows]))
    imported = manager.upload(folder)
    assert (imported.images, imported.annotations, imported.skipped) == (len(numbers), len(numbers), [])


def test_a_model_teams_round(live, tmp_path):
    project, host = live.project({"points": list(POINTS)}, raters=1), live.instance
    manager = Client(project.url, live.admin.call("POST", f"{project.api}tokens/", role="manager")["token"])
    add_photos(manager, tmp_path / "first", range(10))
    with listening() as receiver:
        hook = host.json("webhook", receiver.url, "--project", project.slug, "--event", "release.ready")
        first = live.admin.job(f"{project.api}releases/")
        request = wait_for(lambda: receiver.requests)[0]
        assert verify(hook["secret"], request.headers, request.body).data["checksum"] == first["checksum"]
        live.admin.post("/webhooks/", data={"remove": hook["id"]})

    made = host.json("token", project.slug, "--scope", "pull,predict", "--days", 1)
    laptop, data = Instance(tmp_path / "no-home", ACUMARK_TOKEN=made["token"]), tmp_path / "data"
    options = ["--format", "yolo", "--resize", 64]
    pulled = laptop.json("pull", live.url + made["path"], data, *options)
    host.run("export", project.slug, tmp_path / "exported", "--opaque", *options)
    assert tree(data) == tree(tmp_path / "exported")
    assert (pulled["version"], pulled["files"], laptop.home.exists()) == (1, len(tree(data)) - 1, False)

    team = Client(project.url + "releases/", made["token"])
    add_photos(manager, tmp_path / "second", [10])
    second = live.admin.job(f"{project.api}releases/")
    assert [release.checksum for release in team.releases()] == [first["checksum"], second["checksum"]]
    assert second["checksum"] in team.card() and first["checksum"] in team.card(1)
    assert team.pull(data, format="yolo", resize=64).unchanged >= 20
    with ZipFile(team.export(tmp_path / "yolo.zip", format="yolo", resize=64)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == tree(data)

    team.pull(data, format="csv")
    truth = list(csv.DictReader((data / "points.csv").read_text("utf-8-sig").splitlines()))
    rows = [
        {"image": row["image"], "point": row["point"], "x": float(row["x"]) + 3, "y": float(row["y"]) + 4}
        for row in truth
    ]
    scored = team.evaluate(rows, "shifted")
    assert (scored.mean_error, scored.missing) == (pytest.approx(5), 0)
    assert [(row.name, row.rank) for row in team.leaderboard().results] == [("shifted", 1)]
    team.pull(data, format="csv", resize=64)
    scored = team.evaluate(data / "points.csv", origins=data / "acumark-origins.json")
    assert scored.mean_error == pytest.approx(0, abs=0.05)
    assert team.send_predictions(rows, "shifted").predictions == 11
    with pytest.raises(NotFound, match="no project “other”"):
        Client(f"{live.url}/projects/other", made["token"]).releases()

    host.run("token", project.slug, "--revoke", made["id"])
    with pytest.raises(Denied):
        team.releases()
    assert "revoked" in laptop.json("pull", project.url, data, status=1)["error"]
