"""Running one job, the same way in a worker and in a command."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from django.db import DataError, Error, IntegrityError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects import outages
from projects.jobs import presence, queueing, turns
from projects.jobs.kinds import kind, summarise
from projects.jobs.progress import Cancelled, Interrupted, Progress, stopping
from projects.models import Job, Project
from projects.serving import logs
from projects.webhooks.events import announce

BEAT_SECONDS = 0.7

Ending = dict[str, object]

log = logging.getLogger(__name__)


def claim(job_id: int) -> Job | None:
    """Take a waiting job, unless someone else has, or another of its kind is running in the project."""
    waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    taken = {"state": Job.State.RUNNING, "runner": presence.me(), "error": "", "step": ""}
    with suppress(IntegrityError), transaction.atomic():
        if waiting.update(**taken, attempts=F("attempts") + 1, heartbeat=timezone.now()):
            return Job.objects.select_related("project").get(pk=job_id)
    return None


def this_attempt(job: Job) -> QuerySet[Job]:
    """If an attempt was given up for dead, it must not write over the next one."""
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, runner=job.runner, attempts=job.attempts)


def run(job: Job, progress: Progress) -> None:
    """Run a claimed job and store how it ended."""
    row, began = this_attempt(job), time.monotonic()
    with (
        logs.context(job_id=job.pk, kind=job.kind, project_id=job.project_id, user_id=job.user_id),
        translation.override(job.language),
        turns.giving_way(not kind(job.kind).routine),
        beating(partial(_beat, row, progress)),
    ):
        ending: Ending = {"state": Job.State.FAILED, "error": _("The command was interrupted.")}
        try:
            ending = _attempt(job, progress)
        finally:
            try:
                _keep_trying(job, partial(_store, job, row, ending))
            except (DataError, TypeError) as failure:  # a result that the database cannot hold
                _keep_trying(job, partial(_store, job, row, _failed(job, failure)))
        log.info("Job ended", extra={"state": job.state, "seconds": round(time.monotonic() - began, 3)})


def _attempt(job: Job, progress: Progress) -> Ending:
    try:
        result = kind(job.kind).run(job, progress)
    except Interrupted:
        return {"state": Job.State.QUEUED, "attempts": job.attempts - 1}
    except Cancelled:
        curves = progress.listed(progress.curves)
        return {"state": Job.State.CANCELLED, "error": queueing.cancelled(), "curves": curves}
    except Exception as failure:
        return _failed(job, failure)
    return {"state": Job.State.DONE, "result": result, "summary": summarise(result)}


def _failed(job: Job, failure: Exception) -> Ending:
    if isinstance(failure, Refusal):
        error = str(failure)
    elif outage := outages.behind(failure):
        log.warning("Job %s (%s) met an outage", job.pk, job.kind, exc_info=failure)
        if not (outage.is_full or job.inline or job.attempts >= queueing.MAX_ATTEMPTS):
            return {"state": Job.State.QUEUED, "error": outage.message}
        error = outage.message
    elif isinstance(failure, OSError):
        error = _("A file could not be read or written: {detail}").format(detail=failure)
    else:
        log.error("Job %s (%s) crashed", job.pk, job.kind, exc_info=failure)
        error = _("A fault in Acumark stopped the job ({detail}). The server's log has more.")
        error = error.format(detail=type(failure).__name__)
    return {"state": Job.State.FAILED, "error": error}


def _keep_trying(job: Job, store: Callable[[], None]) -> None:
    """A worker holds the result until the database is back, or has room."""
    while True:
        try:
            return store()
        except Error as error:
            if job.inline or not outages.behind(error) or stopping.wait(1):
                raise
            connection.close()


@transaction.atomic
def _store(job: Job, row: QuerySet[Job], ending: Ending) -> None:
    """With the job that follows, so that no death comes between the two."""
    if ending["state"] == Job.State.QUEUED and row.filter(cancelling=True).exists():
        ending = {"state": Job.State.CANCELLED, "error": queueing.cancelled()}
    is_ours = row.update(**ending, heartbeat=timezone.now())
    with suppress(Job.DoesNotExist):  # deleted meanwhile
        job.refresh_from_db()
    if not is_ours:
        return
    announce(job)
    if job.state != Job.State.DONE:
        return
    if (following := kind(job.kind).then) and job.project.kind == Project.Kind.IMAGES:
        (queueing.leave if job.inline else queueing.start)(job.project, following)
    if kind(job.kind).routine:  # and earlier failures, whose work it has done
        ended = [Job.State.DONE, Job.State.FAILED, Job.State.CANCELLED]
        Job.objects.filter(project=job.project_id, kind=job.kind, state__in=ended).delete()


def _beat(row: QuerySet[Job], progress: Progress) -> None:
    now = {"step": progress.step, "done": progress.done, "total": progress.total}
    row.update(heartbeat=timezone.now(), curves=progress.listed(progress.curves), **now)
    cancelling = row.values_list("cancelling", flat=True).first()
    if cancelling is not False:
        progress.halt = Cancelled if cancelling else Interrupted


@contextmanager
def beating(beat: Callable[[], object]) -> Iterator[None]:
    ended = threading.Event()

    def keep_beating() -> None:
        while not ended.wait(BEAT_SECONDS):
            try:
                beat()
            except Error:  # busy or away; the next beat connects again
                connection.close()
        connection.close()

    if not connection.in_atomic_block:  # else no other connection can see the row
        threading.Thread(target=keep_beating, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
