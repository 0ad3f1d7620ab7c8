"""The Celery side: one task that runs any job, and a watch over jobs that were lost."""

import logging
import threading

from celery import shared_task, signals
from django.db import DatabaseError, close_old_connections
from django.utils import translation

from projects.jobs import queueing, runner
from projects.jobs.kinds import kind
from projects.jobs.progress import Progress, stopping
from projects.models import Job

WATCH_SECONDS = 15

log = logging.getLogger(__name__)


@shared_task(name=queueing.TASK_NAME)
def run_job(job_id: int) -> None:
    job = runner.claim(job_id)
    if job is None:
        return
    runner.run(job, Progress(job.pk))
    if job.state == Job.State.DONE and (following := kind(job.kind).then):
        with translation.override(job.language):
            queueing.start(job.project, following)
    if not stopping.is_set():
        queueing.send_waiting(project=job.project, kind=job.kind)


@signals.worker_ready.connect
def start_watch(**_signal: object) -> None:
    threading.Thread(target=_watch, daemon=True).start()


@signals.worker_shutting_down.connect
def interrupt_jobs(**_signal: object) -> None:
    stopping.set()


def _watch() -> None:
    while not stopping.is_set():
        try:
            close_old_connections()
            queueing.bury_the_silent()
            queueing.send_waiting()
        except DatabaseError as error:
            log.warning("Cannot look for lost jobs: %s", error)
        stopping.wait(WATCH_SECONDS)
