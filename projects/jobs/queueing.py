"""Handing jobs to the workers: for the first time, after a process was lost, or when someone asks again."""

import logging
import time
from functools import partial

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from acumark.errors import Conflict
from projects.audit import jobs as audit_jobs
from projects.jobs import kinds, presence
from projects.language import current_language
from projects.models import Chunk, Job, Project, User, Worker
from projects.prepared import prepared
from projects.webhooks.events import announce

TASK_NAME = "acumark.run_job"
MAX_ATTEMPTS = 3
MAX_WORKER_DEATHS = 8
"""More, since a worker that dies as a whole says little about any one of its jobs."""
BROKER_REST_SECONDS = 10
"""After a failure, so that a broker that hangs holds up one request, not each."""

log = logging.getLogger(__name__)
_broker_rests_until = 0.0


def start(project: Project, kind: str, user: User | None = None, **params: object) -> Job:
    """Queue a job and tell the workers."""
    job, is_new = leave(project, kind, user, **params)
    if is_new:
        transaction.on_commit(partial(send, job.pk))
    return job


def leave(project: Project, kind: str, user: User | None = None, **params: object) -> tuple[Job, bool]:
    """Queue a job for a worker to find, whenever one runs. Asking again while it waits gives the same job."""
    form = {"has_user": user is not None, "has_params": bool(params), "lock": connection.in_atomic_block}
    waiting = _waiting(project, kind, user.pk if user else 0, **form)
    if job := next((job for job in waiting if job.params == params), None):
        return job, False
    with transaction.atomic(savepoint=False):
        job = project.jobs.create(kind=kind, params=params, user=user, language=current_language())
        if user:
            audit_jobs.started(job)
    return job, True


@prepared
def _waiting(
    project: Project, kind: str, user_id: int, *, has_user: bool, has_params: bool, lock: bool
) -> QuerySet[Job]:
    waiting = Job.objects.filter(project=project, kind=kind, state=Job.State.QUEUED, inline=False)
    waiting = waiting.filter(user=user_id if has_user else None)
    if not lock:
        return waiting
    # Or a worker could begin it before this transaction commits, and miss the change that it is asked for.
    waiting = waiting.select_for_update(skip_locked=True, no_key=True)
    return waiting if has_params else waiting.filter(params={})[:1]  # leave the others to other submits


def send(job_id: int) -> None:
    global _broker_rests_until
    if time.monotonic() < _broker_rests_until:
        return
    try:
        import_string(settings.CELERY_APP).send_task(TASK_NAME, [job_id], retry=False)
    except Exception as error:  # each transport has errors of its own
        _broker_rests_until = time.monotonic() + BROKER_REST_SECONDS
        log.warning("The broker did not take job %s. Workers will find it in the database: %s", job_id, error)


@transaction.atomic
def cancel(job: Job) -> None:
    """A job that runs stops at its next report, and keeps its place until it has."""
    if not kinds.kind(job.kind).cancellable:
        raise Conflict(_("A job of this kind has to finish, so it cannot be cancelled."))
    row = Job.objects.filter(pk=job.pk)
    if not (
        end(row.filter(state=Job.State.QUEUED), Job.State.CANCELLED, cancelled())
        or row.filter(state=Job.State.RUNNING).update(cancelling=True)
        or row.filter(state=Job.State.CANCELLED).exists()
    ):
        raise Conflict(_("This job has ended already."))
    job.refresh_from_db()


def retry(job: Job, inline: bool = False) -> None:
    """With `inline`, the caller is a command, and will run it."""
    if job.params.get("erased"):
        raise Conflict(_("This job's details were erased when a subject withdrew. Start it anew."))
    if job.inline and not inline:
        raise Conflict(_("A command ran this job, with files of its own. Run the command again."))
    if job.unfinished and (check := kinds.kind(job.kind).check_retry):
        import_string(check)(job)
    unfinished = Job.objects.filter(pk=job.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    afresh = {"attempts": 0, "cancelling": False, "error": "", "step": "", "done": 0, "total": 0}
    runner = presence.me() if inline else ""
    if not unfinished.update(
        state=Job.State.QUEUED, inline=inline, runner=runner, heartbeat=timezone.now(), **afresh
    ):
        raise Conflict(_("Only a job that failed or was cancelled can be tried again."))
    job.refresh_from_db()
    if not inline:
        transaction.on_commit(partial(send, job.pk))


def bury_the_silent() -> bool:
    """Queue again the jobs whose process died, or fail them if that keeps happening. True if there were any."""
    with presence.settling_the_lost() as is_lost:
        in_hand = Q(state=Job.State.RUNNING) | Q(state=Job.State.QUEUED, inline=True)
        lost = Job.objects.filter(in_hand, is_lost)
        if found := lost.exists():
            end(lost.filter(inline=True), Job.State.FAILED, _("The command was interrupted."))
            cause = _("The worker died each time that it ran this job. Is memory short?")
            after_death(lost, MAX_WORKER_DEATHS, cause)
        if gone := list(Worker.objects.filter(is_lost).values_list("pk", flat=True)):
            Chunk.objects.filter(is_lost, state=Chunk.State.RUNNING).update(state=Chunk.State.RETURNED)
            Worker.objects.filter(is_lost, pk__in=gone).delete()
    return found


@transaction.atomic
def after_death(jobs: QuerySet[Job], most_attempts: int, cause: str) -> None:
    ids = list(jobs.select_for_update(no_key=True).order_by("pk").values_list("pk", flat=True))
    dead = Job.objects.filter(pk__in=ids, state=Job.State.RUNNING)
    for job in dead.only("kind"):
        log.warning("The process of job %s (%s) died", job.pk, job.kind, extra={"job_id": job.pk})
    end(dead.filter(cancelling=True), Job.State.CANCELLED, cancelled())
    end(dead.filter(attempts__gte=most_attempts), Job.State.FAILED, cause)
    dead.update(state=Job.State.QUEUED, heartbeat=timezone.now())
    Chunk.objects.filter(job__in=ids).delete()


@transaction.atomic
def end(jobs: QuerySet[Job], state: str, error: str) -> int:
    count = 0
    for job in list(jobs.all()):
        if jobs.filter(pk=job.pk).update(state=state, error=error, heartbeat=timezone.now()):
            job.chunks.all().delete()
            job.refresh_from_db()
            announce(job)
            count += 1
    return count


def cancelled() -> str:
    return _("The job was cancelled.")
