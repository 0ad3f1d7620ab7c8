"""Sharing a long job among the workers.

The job offers its next few chunks as rows, and works on them too. So it never waits for a worker that is not
there, and alone it writes no rows at all. A chunk is a call of `function(project, progress, **params)`, which
must be safe to run twice, takes and returns JSON, and counts its items with `progress.advance`.
"""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone, translation
from django.utils.module_loading import import_string

from projects.bulk import batches
from projects.jobs import presence, queueing, runner, turns
from projects.jobs.progress import Interrupted, Progress
from projects.models import Chunk, Job, Project
from projects.serving import logs

PER_WORKER = 3
"""Chunks on offer, so that none runs dry while the job itself is busy with one."""

Params = dict[str, Any]

log = logging.getLogger(__name__)


def helpers(progress: Progress) -> int:
    """How many workers could help. A command uses its machine's cores itself."""
    inline = Job.objects.filter(pk=progress.job_id or 0).values_list("inline", flat=True).first()
    return 0 if inline is None else presence.other_workers(on_this_machine=not inline).count()


def split(ids: Sequence[int], progress: Progress, least: int, most: int) -> list[list[int]]:
    """Into chunks that are worth sending, and enough of them to keep every worker busy."""
    count = helpers(progress)
    size = math.ceil(len(ids) / (PER_WORKER * (count + 1))) if count else most
    return list(batches(ids, min(max(size, least), most)))


def spread(
    project: Project,
    progress: Progress,
    function: Callable[..., Any],
    tasks: Iterable[Params],
    here: Callable[..., Any] | None = None,
) -> Generator[Any, None, None]:
    """Each task's result, in order. `here(**params)` stands in for `function` where the job has a short cut."""
    here = here or partial(function, project, progress)
    tasks = iter(tasks)
    for task in tasks:
        count = helpers(progress)
        if following := list(islice(tasks, 1 if count else 0)):
            offers = _Offers(progress, f"{function.__module__}.{function.__name__}", here)
            yield from offers.results([task, *following], tasks, count)
        else:
            yield here(**task)


class _Offers:
    def __init__(self, progress: Progress, function: str, here: Callable[..., Any]) -> None:
        self.progress, self.function, self.here = progress, function, here
        self.job_id = progress.job_id or 0
        self.order: deque[int] = deque()
        self.open: dict[int, Params] = {}
        self.finished: dict[int, Any] = {}

    def results(self, first: list[Params], rest: Iterator[Params], helpers: int) -> Iterator[Any]:
        room = PER_WORKER * (helpers + 1)
        try:
            self._offer([*first, *islice(rest, room - len(first))])
            for _helper in range(helpers):
                queueing.send(self.job_id)
            while self.order:
                if self.order[0] in self.finished:
                    yield self.finished.pop(self.order.popleft())
                    self._offer(islice(rest, 1))
                elif not (self._collect() or self._work()):
                    self.progress.advance(0)
                    time.sleep(0.05)
        finally:
            self._rows().delete()  # which stops the workers that are at them

    def _rows(self) -> QuerySet[Chunk]:
        return Chunk.objects.filter(pk__in=list(self.open))

    def _offer(self, tasks: Iterable[Params]) -> None:
        rows = [Chunk(job_id=self.job_id, function=self.function, params=task) for task in tasks]
        for row in Chunk.objects.bulk_create(rows):
            self.order.append(row.pk)
            self.open[row.pk] = row.params

    def _collect(self) -> bool:
        done = list(self._rows().filter(state=Chunk.State.DONE).values_list("pk", "result", "done"))
        for pk, result, count in done:
            Chunk.objects.filter(pk=pk).delete()
            self.finished[pk] = result
            del self.open[pk]
            self.progress.advance(count)
        return bool(done)

    def _work(self) -> bool:
        """Take back the first chunk that no living worker has."""
        in_other_hands = Q(state=Chunk.State.DONE) | (Q(state=Chunk.State.RUNNING) & ~presence.lost())
        taken = set(self._rows().filter(in_other_hands).values_list("pk", flat=True))
        if (pk := next((pk for pk in self.open if pk not in taken), None)) is None:
            return False
        row = Chunk.objects.filter(pk=pk)
        if row.exclude(in_other_hands).delete()[0] or not row.exists():
            self.finished[pk] = self.here(**self.open.pop(pk))
        return True


def claim() -> Chunk | None:
    """The oldest chunk that another process has on offer."""
    offered = Chunk.objects.filter(state=Chunk.State.OFFERED)
    wanted = offered.filter(job__state=Job.State.RUNNING, job__cancelling=False)
    for chunk in wanted.exclude(job__runner=presence.me()).select_related("job__project").order_by("pk")[:5]:
        taken = {"state": Chunk.State.RUNNING, "runner": presence.me(), "heartbeat": timezone.now()}
        if offered.filter(pk=chunk.pk).update(**taken):
            return chunk
    return None


def run(chunk: Chunk) -> None:
    """A chunk that fails goes back to its job, which meets the error itself if it was not this machine's."""
    row, job, progress = Chunk.objects.filter(pk=chunk.pk), chunk.job, Progress()

    def beat() -> None:
        if not row.filter(job__cancelling=False).update(heartbeat=timezone.now()):
            progress.halt = Interrupted

    with (
        logs.context(job_id=job.pk, kind=job.kind, chunk_id=chunk.pk),
        translation.override(job.language),
        turns.giving_way(),
        runner.beating(beat),
    ):
        try:
            result = import_string(chunk.function)(job.project, progress, **chunk.params)
            row.update(state=Chunk.State.DONE, result=result, done=progress.done)
            log.info("Chunk done", extra={"items": progress.done})
        except Exception as error:
            if not isinstance(error, Interrupted):
                log.warning("A chunk goes back to job %s", job.pk, exc_info=error)
            row.update(state=Chunk.State.RETURNED)
