"""How much a worker runs at once. Routine jobs have a lane of their own, so no long job delays a consensus."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from projects.jobs import apart, chunks, kinds, runner
from projects.jobs.progress import Progress, stopping
from projects.models import Job

QUICK_JOBS = 2
GATHERING = timedelta(seconds=0.5)
"""A routine job with no message waits so long, so that one run serves a burst of submits."""
AFTER_OUTAGE = timedelta(seconds=15)

log = logging.getLogger(__name__)
wake = threading.Event()
"""Set when there may be work for a free place."""


class Lane:
    def __init__(self, places: int) -> None:
        self.places, self.busy, self._lock = places, 0, threading.Lock()

    @property
    def has_room(self) -> bool:
        return self.busy < self.places and not stopping.is_set()

    def enter(self, claim: Callable[[], Callable[[], None] | None]) -> Callable[[], None] | None:
        """If there is room and `claim` gives some work: a function that does it, and frees its place."""
        with self._lock:
            if not self.has_room or (work := claim()) is None:
                return None
            self.busy += 1
        return partial(self._do, work)

    def _do(self, work: Callable[[], None]) -> None:
        try:
            work()
        finally:
            with self._lock:
                self.busy -= 1
            wake.set()


long, quick, helping = Lane(4), Lane(QUICK_JOBS), Lane(1)
"""A chunk uses all the cores itself."""


def is_idle() -> bool:
    return not (long.busy or quick.busy or helping.busy)


def run(job_id: int) -> None:
    """Run it in this thread if it can begin now. Otherwise it stays in its row, for whoever is free first."""
    for pk, name in _ready().filter(pk=job_id).values_list("pk", "kind"):
        if work := _lane(name).enter(partial(_claim_job, pk)):
            work()
    wake.set()


def fill() -> None:
    """Begin whatever waits and has room, without a message from the broker."""
    routine = Q(kind__in=kinds.routine())
    gathered = Q(created__lt=timezone.now() - GATHERING)
    for lane, its_own in ((quick, routine & gathered), (long, ~routine)):
        if lane.has_room:
            for pk in list(_ready().filter(its_own).order_by("pk").values_list("pk", flat=True)[:20]):
                _in_background(lane.enter(partial(_claim_job, pk)))
    _in_background(helping.enter(_claim_chunk))


def _lane(name: str) -> Lane:
    return quick if name in kinds.routine() else long


def _ready() -> QuerySet[Job]:
    running = Job.objects.filter(project=OuterRef("project"), kind=OuterRef("kind"), state=Job.State.RUNNING)
    rested = Q(error="") | Q(heartbeat__lt=timezone.now() - AFTER_OUTAGE)
    return Job.objects.filter(~Exists(running), rested, state=Job.State.QUEUED, inline=False)


def _claim_job(job_id: int) -> Callable[[], None] | None:
    if not _ready().filter(pk=job_id).exists() or (job := runner.claim(job_id)) is None:
        return None
    return partial(apart.run, job) if job.attempts > 1 else partial(runner.run, job, Progress(job.pk))


def _claim_chunk() -> Callable[[], None] | None:
    chunk = chunks.claim()
    return partial(chunks.run, chunk) if chunk else None


@contextmanager
def surviving(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # whatever it was, the worker must outlive it
        log.warning("Cannot %s", what, exc_info=error)
        connection.close()


def _in_background(work: Callable[[], None] | None) -> None:
    def do(work: Callable[[], None]) -> None:
        with surviving("store how a job ended"):
            work()
        connection.close()

    if work:
        threading.Thread(target=do, args=[work], daemon=True).start()
