"""The Celery side: one task that runs any job, and a watch over jobs that were lost."""

import logging
import os
import threading
import time
from pathlib import Path

from celery import shared_task, signals
from celery.worker import state
from django.db import Error, close_old_connections
from django.utils import translation

from projects.jobs import queueing, runner
from projects.jobs.kinds import kind
from projects.jobs.progress import Progress, stopping
from projects.models import Job
from projects.webhooks.delivering import keep_delivering

WATCH_SECONDS = 5

log = logging.getLogger(__name__)


@shared_task(name=queueing.TASK_NAME)
def run_job(job_id: int) -> None:
    job = None if stopping.is_set() else runner.claim(job_id)
    if job is None:
        return
    runner.run(job, Progress(job.pk))
    if job.state == Job.State.DONE and (following := kind(job.kind).then):
        with translation.override(job.language):
            queueing.start(job.project, following)
    if not stopping.is_set():
        queueing.send_waiting(project=job.project, kind=job.kind)


@signals.worker_shutting_down.connect
def interrupt_jobs(**_signal: object) -> None:
    stopping.set()


def watch(pulse: Path | None) -> None:
    threading.Thread(target=keep_delivering, daemon=True).start()
    _look_for_lost_jobs(pulse)
    while state.active_requests:
        time.sleep(0.05)
    os._exit(0)  # the jobs are back in their rows; Celery would idle through 5 s of time-outs


def _look_for_lost_jobs(pulse: Path | None) -> None:
    while not stopping.is_set():
        try:
            close_old_connections()
            queueing.bury_the_silent()
            # While messages wait for a free thread, more of them would only pile up.
            if len(state.reserved_requests) <= len(state.active_requests):
                queueing.send_waiting()
            if pulse:
                pulse.touch()
        except (Error, OSError) as error:
            log.warning("Cannot look for lost jobs: %s", error)
        stopping.wait(WATCH_SECONDS)
