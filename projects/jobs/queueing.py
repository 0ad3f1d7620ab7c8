"""Handing jobs to the workers, and again when a worker or a message was lost."""

import logging
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from projects.audit import jobs as audit_jobs
from projects.language import current_language
from projects.models import Job, Project, User
from projects.webhooks.events import announce

TASK_NAME = "acumark.run_job"
MAX_ATTEMPTS = 3
SILENCE = timedelta(seconds=45)
"""Longer than a heartbeat can wait for SQLite's lock."""

log = logging.getLogger(__name__)


def start(project: Project, kind: str, user: User | None = None, **params: object) -> Job:
    """Queue a job and tell the workers."""
    job, is_new = leave(project, kind, user, **params)
    if is_new:
        transaction.on_commit(partial(send, job.pk))
    return job


def leave(project: Project, kind: str, user: User | None = None, **params: object) -> tuple[Job, bool]:
    """Queue a job for a worker to find, whenever one runs. Asking again while it waits gives the same job."""
    waiting = project.jobs.filter(kind=kind, user=user, state=Job.State.QUEUED, inline=False)
    if job := next((job for job in waiting if job.params == params), None):
        return job, False
    with transaction.atomic(savepoint=False):
        job = project.jobs.create(kind=kind, params=params, user=user, language=current_language())
        if user:
            audit_jobs.started(job)
    return job, True


def send(job_id: int) -> None:
    try:
        import_string(settings.CELERY_APP).send_task(TASK_NAME, [job_id], retry=False)
    except Exception as error:  # each transport has errors of its own
        log.warning("The broker did not take job %s, which waits to be sent again: %s", job_id, error)


def bury_the_silent() -> None:
    """Queue again the jobs whose process died, or fail them if that keeps happening."""
    silent = Job.objects.filter(heartbeat__lt=timezone.now() - SILENCE)
    running, waiting = Q(state=Job.State.RUNNING), Q(state=Job.State.QUEUED)
    if not silent.filter(running | waiting).exists():
        return
    _fail(silent.filter(running | waiting, inline=True), _("The command was interrupted."))
    _fail(
        silent.filter(running, attempts__gte=MAX_ATTEMPTS),
        _("The worker died each time that it ran this job. Is memory short?"),
    )
    silent.filter(running).update(state=Job.State.QUEUED)


@transaction.atomic
def _fail(jobs: QuerySet[Job], error: str) -> None:
    for job in list(jobs):
        if jobs.filter(pk=job.pk).update(state=Job.State.FAILED, error=error):
            job.refresh_from_db()
            announce(job)


def send_waiting(**lookup: object) -> None:
    for job_id in (
        Job.objects.filter(state=Job.State.QUEUED, inline=False, **lookup).order_by("pk").values_list("pk")
    ):
        send(*job_id)
