import fcntl
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection, transaction
from django.db.utils import ConnectionHandler
from django.utils import timezone

from datasets import duplicates
from datasets.models import UploadedFile
from projects.jobs import lanes, presence, queueing, runner, turns
from projects.jobs.progress import Progress
from projects.jobs.worker import run_job
from projects.management.base import run_here
from projects.models import Job
from projects.outages import StorageUnavailable
from tests.pictures import jpeg


def test_a_refusal_shows_on_the_page_in_the_language_of_whoever_asked(lab):
    manager = lab.member("manager")
    assert "nothing to learn from" in manager.finish(manager.send("POST", "locators/", 202))["error"]
    assert "nothing to learn from" in manager.get(lab.url + "locators/").text
    manager.cookies["django_language"] = "zh-hans"
    assert "标注" in manager.finish(manager.send("POST", "locators/", 202))["error"]


def test_a_crash_fails_the_job_and_is_logged(lab, caplog):
    job = queueing.start(lab.project, "consensus", unknown=1)
    run_job(job.pk)
    job.refresh_from_db()
    assert (job.state, "TypeError" in job.error, "crashed" in caplog.text) == ("failed", True, True)


def test_one_job_of_a_kind_runs_at_a_time_and_a_second_click_adds_none(lab):
    first = queueing.start(lab.project, "dedup")
    assert queueing.start(lab.project, "dedup") == first
    assert runner.claim(first.pk)
    assert not runner.claim(first.pk)
    assert not runner.claim(queueing.start(lab.project, "dedup").pk)
    assert runner.claim(queueing.start(lab.project, "consensus").pk)


def test_a_job_whose_worker_died_runs_again_but_not_for_ever(lab):
    job, states = queueing.start(lab.project, "dedup"), []
    for _attempt in range(queueing.MAX_WORKER_DEATHS):
        runner.claim(job.pk)
        Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=5))
        queueing.bury_the_silent()
        states.append(Job.objects.get().state)
    assert states == ["queued"] * (queueing.MAX_WORKER_DEATHS - 1) + ["failed"]


def test_a_release_job_that_runs_twice_makes_one_release(new_lab):
    lab = new_lab(raters=1)
    lab.add_images(1)
    lab.add_points([0], {"a": 0})
    job = queueing.start(lab.project, "release")
    for _attempt in range(2):
        Job.objects.filter(pk=job.pk).update(state="queued")
        runner.run(runner.claim(job.pk), Progress(job.pk))
    assert Job.objects.get(pk=job.pk).result["version"] == lab.project.releases.get().version == 1


def test_a_death_on_this_machine_is_known_at_once(lab):
    name = f"{presence.me()[:8]}-another"
    hold = "import fcntl, sys; fcntl.flock(file := open(sys.argv[1], 'w'), fcntl.LOCK_EX); print(flush=True); input()"
    command = [sys.executable, "-S", "-c", hold, settings.HOME / "run" / name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        killed = lab.project.jobs.create(kind="dedup", state="running", inline=True, runner=name)
        elsewhere = lab.project.jobs.create(kind="export", state="running", runner="another-machine")
        assert not queueing.bury_the_silent()
        process.kill()
    assert run_here(lab.project, "dedup").state == "done"
    assert [Job.objects.get(pk=job.pk).state for job in (killed, elsewhere)] == ["failed", "running"]


def test_an_attempt_that_was_given_up_for_dead_does_not_end_the_next(lab):
    first = runner.claim(queueing.start(lab.project, "dedup").pk)
    Job.objects.update(state="queued")
    runner.claim(first.pk)
    runner.run(first, Progress(first.pk))
    assert Job.objects.values_list("state", "attempts").get() == ("running", 2)


def test_a_job_is_cancelled_and_tried_again_from_the_page_the_api_and_the_command(lab, capsys):
    manager, page = lab.member("manager"), lab.url + "jobs/"
    job = manager.send("POST", "duplicates/", 202)
    change = f"{page}{job['id']}/change/"
    manager.send("POST", f"{job['url']}retry/", 409)
    assert 'name="cancel"' in manager.get(page).text
    assert manager.post(change, {"cancel": ""}, HTTP_REFERER="https://elsewhere.example/").url == page
    assert manager.finish(job)["state"] == "cancelled"
    assert 'name="retry"' in manager.get(page).text
    manager.post(change, {"retry": ""})
    assert manager.send("POST", f"{job['url']}cancel/")["state"] == "cancelled"
    assert manager.send("POST", f"{job['url']}retry/", 202)["state"] == "queued"

    def command(*arguments):
        call_command("jobs", *map(str, arguments), "--json")
        return json.loads(capsys.readouterr().out)

    assert command("--cancel", job["id"])["state"] == "cancelled"
    assert [row["id"] for row in command(lab.project.slug, "--state", "cancelled")["jobs"]] == [job["id"]]
    assert command("--retry", job["id"])["result"]["groups"] == []
    manager.send("POST", f"{job['url']}cancel/", 409)


def test_a_job_is_not_tried_again_without_its_files(lab):
    manager = lab.member("manager")
    job = manager.post(lab.api + "imports/", {"files": SimpleUploadedFile("a.jpg", jpeg(1))}).json()
    manager.send("POST", f"{job['url']}cancel/")
    UploadedFile.objects.all().delete()
    assert "Send them again" in manager.send("POST", f"{job['url']}retry/", 409)["detail"]
    by_command = lab.project.jobs.create(kind="export", state="failed", inline=True, params={"folder": "x"})
    assert "Run the command again" in manager.send("POST", f"jobs/{by_command.pk}/retry/", 409)["detail"]


def test_a_job_that_meets_an_outage_rests_and_then_runs_again_but_not_for_ever(lab, monkeypatch):
    def fail(*_arguments):
        raise StorageUnavailable

    monkeypatch.setattr(duplicates, "compare_new_images", fail)
    job, states = queueing.start(lab.project, "dedup"), []
    for _attempt in range(queueing.MAX_ATTEMPTS):
        runner.run(runner.claim(job.pk), Progress(job.pk))
        lanes.run(job.pk)  # too soon
        states.append(Job.objects.values_list("state", "attempts").get())
    assert states == [("queued", 1), ("queued", 2), ("failed", 3)]
    assert "cannot reach its file storage" in Job.objects.get().error


@pytest.mark.django_db(transaction=True)
def test_a_waiting_job_does_not_begin_before_the_change_that_it_is_asked_for_is_committed(lab):
    def claim():
        try:
            return runner.claim(job.pk)
        finally:
            connection.close()

    job, _is_new = queueing.leave(lab.project, "refresh")
    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            assert queueing.leave(lab.project, "refresh") == (job, False)
            assert wait([claimed := pool.submit(claim)], timeout=0.5).not_done
        assert claimed.result() == job


def test_a_long_job_lets_whoever_waits_for_sqlite_go_first(monkeypatch):
    def write(is_long):
        own = ConnectionHandler({"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
        with turns.giving_way(is_long):
            own["default"].cursor().execute("BEGIN IMMEDIATE")

    monkeypatch.setattr(turns, "LONGEST_PAUSE", 60)
    fcntl.flock(waiter := os.open(settings.HOME / "database", os.O_RDONLY), fcntl.LOCK_SH)
    with ThreadPoolExecutor(2) as pool:
        long = pool.submit(write, True)
        pool.submit(write, False).result()
        has_waited = wait([long], timeout=0.3).not_done
        os.close(waiter)
        assert has_waited and long.result() is None
