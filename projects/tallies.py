"""Counts that each process keeps for as long as the database shows that they are right.

A change stamps what it touched, in its own transaction: work on a target stamps the target's block, and all that
the audit log calls a change stamps the whole project. Jobs stamp nothing as they go, so while one is active
nothing is kept.
"""

import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from django.db import transaction
from django.db.models import F, QuerySet

from projects.models import Job, Project, Stamp, Target
from projects.prepared import prepared, prepared_update

P = ParamSpec("P")
T = TypeVar("T")

BLOCK, WHOLE = 1000, -1
MOST_KEPT = 32
MOST_SINGLY = 20
"""With more blocks changed, one query for all is quicker than one for each."""
HARMLESS_JOBS = ["refresh", "consensus", "agreement", "export", "evaluate", "preview"]
"""They change nothing that is counted, or stamp it."""

Stamps = dict[int, int]


@transaction.atomic(savepoint=False)
def stamp_project(project_id: int) -> None:
    _stamp(project_id, WHOLE)


@transaction.atomic(savepoint=False)
def stamp_targets(target_ids: Iterable[int]) -> None:
    for project_id, block in _blocks(list(target_ids)):
        _stamp(project_id, block)


def kept(count: Callable[Concatenate[Project, P], T]) -> Callable[Concatenate[Project, P], T]:
    """For what no annotation changes. Callers share the result, so they must leave it as it is."""
    shelves = _shelves()

    @wraps(count)
    def result(project: Project, /, *arguments: Any, **options: Any) -> Any:
        shelf, stamps = shelves(_key(project, arguments, options)), _stamps(project, whole=True)
        entry = shelf.get("kept")
        if entry is None or stamps is None or entry[0] != stamps:
            entry = shelf["kept"] = stamps, count(project, *arguments, **options)
        return entry[1]

    return result


@dataclass(frozen=True)
class Part:
    """One block of targets, or all."""

    block: int | None

    def of(self, rows: QuerySet[Any], target: str = "pk") -> QuerySet[Any, dict[str, Any]]:
        """Those of the rows that belong to it, ready to be annotated with their counts by block."""
        if self.block is not None:
            first = self.block * BLOCK
            rows = rows.filter(**{f"{target}__gte": first, f"{target}__lt": first + BLOCK})
        return rows.values(block=F(target) / BLOCK)


def by_block(
    read: Callable[Concatenate[Project, Part, P], Mapping[int, T]],
) -> Callable[Concatenate[Project, P], list[T]]:
    """For what is known of each block of targets: after a submit, only its block is read again.

    Callers pass no Part, and get every block's value.
    """
    shelves = _shelves()

    @wraps(read)
    def values(project: Project, /, *arguments: Any, **options: Any) -> list[T]:
        shelf, now = shelves(_key(project, arguments, options)), _stamps(project)
        then, blocks = shelf.get("kept", (None, {}))
        changed = _changed(then, now)
        blocks = {} if changed is None else {block: blocks[block] for block in blocks.keys() - changed}
        for block in [None] if changed is None else changed:
            blocks |= read(project, Part(block), *arguments, **options)
        shelf["kept"] = now, blocks
        return list(blocks.values())

    return values


def summed(
    count: Callable[Concatenate[Project, Part, P], Iterable[Mapping[Any, Any]]],
) -> Callable[Concatenate[Project, P], Counter[Any]]:
    """`by_block` for sums. The function gives mappings of "block" and its counts; callers get the totals."""

    @by_block
    def counts(project: Project, part: Part, /, *arguments: Any, **options: Any) -> dict[int, Counter[Any]]:
        blocks: dict[int, Counter[Any]] = defaultdict(Counter)
        for row in count(project, part, *arguments, **options):
            blocks[row["block"]].update({key: value or 0 for key, value in row.items() if key != "block"})
        return blocks

    @wraps(count)
    def total(project: Project, /, *arguments: Any, **options: Any) -> Counter[Any]:
        sums: Counter[Any] = Counter()
        for block in counts(project, *arguments, **options):
            sums.update(block)
        return sums

    return total


def _changed(then: Stamps | None, now: Stamps | None) -> set[int] | None:
    """None for all."""
    if then is None or now is None:
        return None
    changed = {block for block, _value in then.items() ^ now.items()}
    return None if WHOLE in changed or len(changed) > MOST_SINGLY else changed


def _key(project: Project, arguments: tuple[Any, ...], options: Mapping[str, Any]) -> Hashable:
    # The request may have read the project before the stamps, so its settings are part of the key.
    return project.pk, project.salt, project.raters, project.scheme_version_id, arguments, *options.items()


def _shelves() -> Callable[[Hashable], dict[str, Any]]:
    """A place for each of the keys that were used last."""
    return lru_cache(MOST_KEPT)(lambda _key: {})


def _stamps(project: Project, whole: bool = False) -> Stamps | None:
    """They are read before the counts, which can then only be newer. None while a job may change anything."""
    if _busy(project):
        return None
    stamps: Stamps = {}
    for block, value in _stamp_rows(project, whole=whole):
        stamps[block] = stamps.get(block, 0) ^ value
    return stamps


def _stamp(project_id: int, block: int) -> None:
    """A transaction that finds the row locked adds another, so that nobody ever waits here."""
    if not _restamp(project_id, block, value := secrets.randbits(63)):
        Stamp.objects.create(project_id=project_id, block=block, value=value)


@prepared_update
def _restamp(project_id: int, block: int, value: int) -> tuple[QuerySet[Stamp], dict[str, Any]]:
    free = Stamp.objects.select_for_update(skip_locked=True).filter(project=project_id, block=block)
    return Stamp.objects.filter(pk__in=free.values("pk")[:1]), {"value": value}


@prepared
def _stamp_rows(project: Project, *, whole: bool) -> QuerySet[Stamp, tuple[int, int]]:
    stamps = Stamp.objects.filter(project=project).values_list("block", "value")
    return stamps.filter(block=WHOLE) if whole else stamps


@prepared
def _blocks(target_ids: list[int]) -> QuerySet[Target, tuple[int, int]]:
    """Work on one target changes the state of its image, and so of the image's other targets."""
    alike = Target.objects.filter(image__targets__id__in=target_ids)
    return alike.values_list("project", F("pk") / BLOCK).distinct()


@prepared
def _busy(project: Project) -> QuerySet[Job, int]:
    active = Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).exclude(
        kind__in=HARMLESS_JOBS
    )
    # Adding 0 keeps the database from the project's index, which leads through all its past jobs.
    return active.alias(of=F("project_id") + 0).filter(of=project).order_by().values_list("pk", flat=True)[:1]
