"""Two web servers and three workers on PostgreSQL, Redis and S3. No two share a folder."""

import io
import json
import random
import re
import zipfile
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from django.core.files.base import ContentFile
from prometheus_client.parser import text_string_to_metric_families

from acumark import synthetic
from acumark.client import Client
from projects.bucket import BucketStorage
from projects.outages import StorageUnavailable
from tests import services
from tests.library.test_pull import tree
from tests.live import Instance, Server
from tests.pictures import encoded
from tests.services import S3_KEYS, free_port, wait_for

SIZE = (400, 300)
WATCHER = {"Authorization": "Bearer for-the-monitor"}


@pytest.fixture(scope="module")
def endpoint():
    with services.s3() as address:
        yield address


def bucket_at(endpoint, folder):
    keys = dict(zip(("access_key", "secret_key"), S3_KEYS.values(), strict=True))
    return BucketStorage(bucket_name="acumark", location=folder, endpoint_url=endpoint, **keys)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, endpoint):
    folder = tmp_path_factory.mktemp("machines")
    with services.postgresql("acumark") as database, services.redis() as broker, ExitStack() as stack:
        shared = S3_KEYS | {
            "DATABASE_URL": f"postgres://acumark@127.0.0.1:{database}/acumark",
            "BROKER_URL": f"redis://127.0.0.1:{broker}/0",
            "STORAGE_URL": f"s3://acumark/lab?endpoint={endpoint}",
            "ACUMARK_SECRET_KEY": "one key for every machine of this test, and for nothing else",
            "ACUMARK_LOG": "json",
            "ACUMARK_METRICS_TOKEN": "for-the-monitor",
        }
        machines = [Instance(folder / f"machine{number}/home", **shared) for number in range(5)]
        # All at once, so that they also race to create the tables.
        workers = [stack.enter_context(machine.start("worker")) for machine in machines[2:]]
        webs = []
        for machine in machines[:2]:
            process = stack.enter_context(
                machine.start("serve", "--no-worker", "--port", port := free_port())
            )
            webs.append(Server(machine, process, f"http://127.0.0.1:{port}"))
        for web in webs:
            wait_for(lambda web=web: "is running" in web.process.log.read_text(), 180)
        wait_for(lambda: metrics(webs[0])["acumark_workers", ()] == 3)
        # The later of the two links to create the administrator has voided the other.
        webs.sort(key=lambda web: not web.client().get(web.setup_link).is_success)
        yield SimpleNamespace(webs=webs, workers=workers, machines=machines, shared=shared)


def metrics(web):
    families = text_string_to_metric_families(web.client().get("/metrics", headers=WATCHER).text)
    return {(s.name, tuple(s.labels.values())): s.value for family in families for s in family.samples}


def logged(process):
    return [json.loads(line) for line in process.log.read_text().splitlines() if line.startswith("{")]


def on(web, client):
    """The same log-in at another web server, as a load balancer would have it."""
    other = web.client()
    other.cookies = client.cookies
    return other


def upload_in_two_parts(project, second, hands):
    photos = {f"Zhang San {number:02}.jpg": encoded(hand.image) for number, hand in enumerate(hands)}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in list(photos)[18:]:
            archive.writestr(name, photos.pop(name))
        archive.writestr("copy.png", encoded(hands[-1].image, "PNG"))
        archive.writestr("broken.jpg", b"no photo")
    part = on(second, project.admin).post(
        f"{project.api}uploads/", files=[("files", one) for one in photos.items()]
    )
    return project.upload({"rest.zip": packed.getvalue()}, upload=part.json()["upload"])


def annotate(project, webs, hands):
    """The queue goes in the order of the names."""
    for shift, web in enumerate(webs):
        expert = on(web, project.member())
        for task, hand in zip(
            expert.call("POST", f"{project.api}queue/", count=5)["tasks"], hands, strict=False
        ):
            assert expert.get(task["preview_url"]).headers["Content-Type"] == "image/jpeg"
            points = [
                {"name": name, "x": hand.points[name][0] + shift, "y": hand.points[name][1]}
                for name in synthetic.ACUPOINTS
            ]
            expert.call("POST", f"/api/tasks/{task['id']}/submit/", points=points)


def test_the_loop_runs_with_no_shared_disk(cluster, endpoint, tmp_path):
    first, second = cluster.webs
    assert second.client().get("/readyz").json()["status"] == "ok"
    project = first.project({"points": list(synthetic.ACUPOINTS)}, raters=2, keep_learning=False)
    admin, hands = project.admin, [synthetic.hand(person, size=SIZE) for person in range(24)]
    imported = upload_in_two_parts(project, second, hands)
    assert (imported["images"], [skip["file"] for skip in imported["skipped"]]) == (25, ["broken.jpg"])
    groups = on(second, admin).job(f"{project.api}duplicates/")["groups"]
    assert any({"Zhang San 23.jpg", "copy.png"} <= set(group) for group in groups)

    annotate(project, cluster.webs, hands)
    assert admin.job(f"{project.api}consensus/")["targets"] == 5
    assert admin.job(f"{project.api}locators/", locator="sift")["locator"] == "sift"
    started = admin.post(f"{project.api}preannotate/", json={"locator": "sift"})
    proposed = admin.finish(started)
    assert (proposed["predicted"] + proposed["failed"], proposed["skipped"]) == (20, [])
    assert proposed["predicted"] >= 10
    of_it = [
        [line for line in logged(one) if line.get("job_id") == started.json()["id"]]
        for one in cluster.workers
    ]
    assert sum(map(bool, of_it)) >= 2
    assert 0 < sum(line.get("items", 0) for lines in of_it for line in lines) <= 20

    assert admin.job(f"{project.api}releases/", split="40/20/40")["version"] == 1
    token = admin.call("POST", f"{project.api}tokens/")["token"]
    team = Client(f"{second.url}/projects/{project.slug}/", token)
    assert team.pull(tmp_path / "pulled", format="csv").version == 1
    with zipfile.ZipFile(Client(project.url, token).export(tmp_path / "all.zip", format="csv")) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == tree(tmp_path / "pulled")
    assert team.evaluate(tmp_path / "pulled/points.csv").mean_error == pytest.approx(0, abs=0.01)

    homes = [machine.home / name for machine in cluster.machines for name in ("files", "database", "broker")]
    assert [file for folder in homes for file in folder.iterdir()] == []
    bucket = bucket_at(endpoint, "lab")
    assert bucket.listdir("projects/1/uploads") == bucket.listdir("projects/1/evaluations") == ([], [])

    counted = [metrics(web) for web in cluster.webs]
    assert [each["acumark_submits_total", ()] for each in counted] == [5, 5]
    assert [each["acumark_jobs", ("release", "done")] for each in counted] == [1, 1]
    lines = [
        line for process in (first.process, second.process, *cluster.workers) for line in logged(process)
    ]
    submits = [line for line in lines if line.get("route", "").endswith("/submit/")]
    assert len({line["request_id"] for line in submits}) == 10
    assert len({line["user_id"] for line in submits}) == 2
    assert not re.search(rf"Zhang|{project.slug}|/join/\w|{token}", json.dumps(lines))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"ACUMARK_SECRET_KEY": ""}, "needs ACUMARK_SECRET_KEY"),
        ({"ACUMARK_SECRET_KEY": "another"}, "has another secret key"),
    ],
)
def test_a_machine_without_the_shared_key_does_not_start(cluster, tmp_path, change, cause):
    assert cause in Instance(tmp_path / "home", **cluster.shared | change).run("worker", status=1).stderr


def test_a_stored_file_reads_like_any_other_and_only_what_is_read_is_fetched(endpoint, monkeypatch):
    bucket, chance = bucket_at(endpoint, "reading"), random.Random(0)
    data = chance.randbytes(9_000_000)  # so large that it is sent in parts
    bucket.save("large", ContentFile(data))
    bucket.save("empty", ContentFile(b""))
    assert (bucket.open("large").read(), bucket.open("empty").read()) == (data, b"")

    request, fetched = bucket.request, []
    monkeypatch.setattr(
        bucket, "request", lambda *args, **more: fetched.append(one := request(*args, **more)) or one
    )
    with bucket.open("large") as file:
        file.seek(-100, io.SEEK_END)
        assert (file.size, file.read(1000), file.tell()) == (len(data), data[-100:], len(data))
        assert sum(answer["ContentLength"] for answer in fetched) < 200_000
        plain = io.BytesIO(data)
        for _read in range(60):
            at = chance.choice([file.tell(), max(file.tell() - 9, 0), chance.randrange(len(data) + 9)])
            count = chance.choice([0, 1, 5000, 300_000])
            assert (file.seek(at), file.read(count)) == (plain.seek(at), plain.read(count))
    with pytest.raises(FileNotFoundError):
        bucket.open("absent")


def test_a_missing_bucket_is_an_outage_and_not_a_missing_file(endpoint):
    bucket = bucket_at(endpoint, "")
    bucket.bucket_name = "absent"
    with pytest.raises(StorageUnavailable):
        bucket.open("anything")
