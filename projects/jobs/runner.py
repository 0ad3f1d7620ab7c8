"""Running one job, the same way in a worker and in a command."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects.jobs.kinds import kind, summarise
from projects.jobs.progress import Interrupted, Progress
from projects.models import Job
from projects.webhooks.events import announce

BEAT_SECONDS = 0.7

log = logging.getLogger(__name__)


def claim(job_id: int) -> Job | None:
    """Take a waiting job, unless someone else has, or another of its kind is running in the project."""
    waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    with suppress(IntegrityError), transaction.atomic():
        if waiting.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, heartbeat=timezone.now()):
            return Job.objects.select_related("project").get(pk=job_id)
    return None


def run(job: Job, progress: Progress) -> None:
    """Run a claimed job and store how it ended."""
    # If this attempt was given up for dead, it must not write over the next one.
    this_attempt = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts)
    with translation.override(job.language), _heartbeat(this_attempt, progress):
        ending: dict[str, object] = {"state": Job.State.FAILED, "error": _("The command was interrupted.")}
        try:
            ending = _attempt(job, progress)
        finally:
            with transaction.atomic():
                is_ours = this_attempt.update(**ending, heartbeat=timezone.now())
                job.refresh_from_db()
                if is_ours:
                    announce(job)
    if job.state == Job.State.DONE and kind(job.kind).routine:
        Job.objects.filter(pk=job.pk).delete()


def _attempt(job: Job, progress: Progress) -> dict[str, object]:
    try:
        result = kind(job.kind).run(job, progress)
    except Interrupted:
        return {"state": Job.State.QUEUED, "attempts": job.attempts - 1}
    except Refusal as refusal:
        error = str(refusal)
    except OSError as failure:
        error = _("A file could not be read or written: {detail}").format(detail=failure)
    except Exception as failure:
        log.exception("Job %s (%s) crashed", job.pk, job.kind)
        error = _("A fault in Acumark stopped the job ({detail}). The server's log has more.")
        error = error.format(detail=type(failure).__name__)
    else:
        return {"state": Job.State.DONE, "result": result, "summary": summarise(result)}
    return {"state": Job.State.FAILED, "error": error}


@contextmanager
def _heartbeat(row: QuerySet[Job], progress: Progress) -> Iterator[None]:
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(BEAT_SECONDS):
            with suppress(DatabaseError):  # busy now; the next beat will do
                row.update(
                    heartbeat=timezone.now(), step=progress.step, done=progress.done, total=progress.total
                )
        connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
