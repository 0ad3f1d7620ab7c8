"""One real server meets a job that crashes it, a job that hangs, and a full disk."""

import json
import resource
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.live import Instance
from tests.pictures import jpeg
from tests.server.lab import marks
from tests.services import wait_for
from tests.system.helpers import family, sql

SCHEME = {"points": ["LI4", "TE3", "TE5"]}
TRAPS = """
import os, resource, sys, time

def trap(event, arguments):
    if event == "open" and str(arguments[0]).endswith("poison.jpg"):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.abort()
    if event == "open" and str(arguments[0]).endswith("slow.jpg"):
        while not os.path.exists(f"{arguments[0]}.go"):
            time.sleep(0.05)

sys.addaudithook(trap)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its home is a small filesystem of its own, where this user may mount one."""
    folder = tmp_path_factory.mktemp("failures")
    (folder / "sitecustomize.py").write_text(TRAPS)
    (home := folder / "home").mkdir()
    with suppress(FileNotFoundError):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", home], capture_output=True)
    try:
        with Instance(home, PYTHONPATH=str(folder)).migrated().serve() as server:
            yield server
    finally:
        if home.is_mount():
            subprocess.run(["umount", "--lazy", home], check=True)


def import_from_disk(server, *files):
    """A worker's job, in a new project, that reads these paths. Gives its address."""
    project = server.project(SCHEME)
    for seed, file in enumerate(files):
        file.write_bytes(jpeg(seed))
    job = server.admin.post(f"{project.api}duplicates/")
    server.admin.finish(job)
    params = json.dumps({"paths": list(map(str, files))})
    change = f"kind = 'import', state = 'queued', attempts = 0, summary = null, params = '{params}'"
    sql(server.instance, f"update projects_job set {change} where id = {job.json()['id']}")
    return job.json()["url"]


def reaches(server, url, state):
    return wait_for(lambda: (job := server.admin.call("GET", url))["state"] == state and job, 180)


def test_a_poisoned_job_fails_alone_and_says_how(server, tmp_path):
    innocent = import_from_disk(server, tmp_path / "slow.jpg")
    reaches(server, innocent, "running")
    poisoned = import_from_disk(server, tmp_path / "poison.jpg")
    assert "died each time that it ran (Abort" in reaches(server, poisoned, "failed")["error"]
    (tmp_path / "slow.jpg.go").touch()
    assert reaches(server, innocent, "done")["result"]["images"] == 1
    assert sql(server.instance, "select attempts from projects_job where kind = 'import'") == [(2,), (3,)]
    assert server.process.log.read_text().count("The worker process stopped") == 1


def test_long_jobs_delay_no_consensus_and_a_cancelled_one_leaves_nothing(server, tmp_path):
    project, home = server.project(SCHEME, {"a.jpg": jpeg(1)}, raters=1), server.instance.home
    wait_for(
        lambda: not sql(server.instance, "select 1 from projects_job where state in ('queued', 'running')")
    )
    files = {file for file in (home / "files").rglob("*") if file.is_file()}
    jobs = []
    for _place in range(4):
        jobs.append(import_from_disk(server, tmp_path / "first.jpg", tmp_path / "slow.jpg"))
        reaches(server, jobs[-1], "running")
    waiting = server.admin.post(f"{project.api}duplicates/").json()["url"]

    expert = project.member()
    (task,) = expert.call("POST", f"{project.api}queue/", count=1)["tasks"]
    expert.call("POST", f"/api/tasks/{task['id']}/submit/", points=marks())
    wait_for(lambda: sql(server.instance, "select 1 from annotate_consensus"))
    assert server.admin.call("GET", waiting)["state"] == "queued"

    assert server.admin.call("POST", f"{waiting}cancel/")["state"] == "cancelled"
    assert all(server.admin.call("POST", f"{url}cancel/")["cancelling"] for url in jobs)
    for _beat in range(2):  # after which each has heard of it
        ((newest,),) = sql(server.instance, "select max(heartbeat) from projects_job")
        behind = f"select 1 from projects_job where state = 'running' and heartbeat <= '{newest}'"
        wait_for(lambda behind=behind: not sql(server.instance, behind))
    (tmp_path / "slow.jpg.go").touch()
    for url in jobs:
        reaches(server, url, "cancelled")
    assert {file for file in (home / "files").rglob("*") if file.is_file()} == files
    assert server.admin.job(f"{jobs[0]}retry/")["images"] == 2


@contextmanager
def no_room(server):
    if not server.instance.home.is_mount():
        with files_cannot_grow(family(server.process)):
            yield
        return
    filler = server.instance.home / "filler"
    with filler.open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(4096))
    yield
    filler.unlink()


@contextmanager
def files_cannot_grow(processes):
    def limit(size):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit(0)
    yield
    limit(resource.RLIM_INFINITY)


def test_a_full_disk_is_named_and_leaves_nothing_half_written(server):
    project, home = server.project(SCHEME, {"a.jpg": jpeg(1)}), server.instance.home
    expert = project.member()
    (task,) = expert.call("POST", f"{project.api}queue/", count=1)["tasks"]
    submit = f"/api/tasks/{task['id']}/submit/"
    wait_for(
        lambda: not sql(server.instance, "select 1 from projects_job where state in ('queued', 'running')")
    )
    sql(server.instance, "pragma wal_checkpoint(truncate)")  # or the log would have room inside it
    files, before = (
        set(home.rglob("*.partial")),
        sql(server.instance, "select count(*) from annotate_annotation"),
    )
    with no_room(server):
        submitted = expert.post(submit, json={"points": marks()})
        uploaded = server.admin.post(f"{project.api}imports/", files=[("files", ("b.jpg", jpeg(2)))])
        assert (uploaded.status_code, "disk is full" in uploaded.json()["detail"]) == (507, True)
        # Past a limit on a file's size, SQLite reports only that it could not write.
        assert submitted.status_code == (507 if home.is_mount() else 503)
        assert server.admin.get("/healthz").status_code == 200
        assert server.admin.get("/readyz").json()["checks"]["storage"] is False
    assert sql(server.instance, "select count(*) from annotate_annotation") == before
    assert sql(server.instance, "select count(*) from datasets_uploadedfile") == [(0,)]
    assert set(home.rglob("*.partial")) == files
    assert expert.call("POST", submit, points=marks()) == {"revision": 1}
    assert project.upload({"b.jpg": jpeg(2)})["images"] == 1
    assert sql(server.instance, "pragma integrity_check") == [("ok",)]
