from datetime import timedelta

from django.utils import timezone

from projects.jobs import queueing, runner
from projects.jobs.worker import run_job
from projects.models import Job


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
    for _attempt in range(queueing.MAX_ATTEMPTS):
        runner.claim(job.pk)
        Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=5))
        queueing.bury_the_silent()
        states.append(Job.objects.get().state)
    assert states == ["queued", "queued", "failed"]


def test_a_release_job_that_runs_twice_makes_one_release(new_lab):
    lab = new_lab(raters=1)
    lab.add_images(1)
    lab.add_points([0], {"a": 0})
    job = queueing.start(lab.project, "release")
    for _attempt in range(2):
        Job.objects.filter(pk=job.pk).update(state="queued")
        run_job(job.pk)
    assert Job.objects.get(pk=job.pk).result["version"] == lab.project.releases.get().version == 1
