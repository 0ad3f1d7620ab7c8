"""Which target each expert gets next."""

import random
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from itertools import compress
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from acumark import rules
from acumark.locators.base import DOUBTFUL
from acumark.points import placed, to_bytes
from acumark.schemes import Scheme
from annotate import earlier, following, gold, predictions
from annotate.annotations import rater_of
from annotate.models import Annotation, Prediction, Rater, Task
from annotate.regions import proposing
from projects.access import Viewer
from projects.bulk import update_rows
from projects.models import Project, Target
from projects.prepared import prepared, prepared_update

LEASE = timedelta(minutes=30)
GOLDEN_RATIO = (1 + 5**0.5) / 2
REPEAT_CHANCE = 0.3
"""That the next task is a repeat, while one is due: they are spread among new work, not bunched."""

Stretch = tuple[str, ...]
"""Lookups that compare a target's id and priority with those of the rater's last."""


@transaction.atomic
def next_tasks(viewer: Viewer, count: int, exclude: Collection[UUID] = ()) -> tuple[list[Task], Rater]:
    """The user's open tasks, oldest first, topped up to `count`. Their leases are renewed."""
    project = viewer.project
    project.lock()
    rater = rater_of(project, viewer.user)
    if project.scheme_version_id is None or rater.excluded or viewer.sees_all_marks():
        return [], rater
    gold.update_standing(viewer, rater)
    now = timezone.now()
    still_open = _still_wanted(viewer, rater, project.raters, now, practice=not rater.qualified)
    held = [pk for pk in still_open if pk not in exclude][:count]
    hand_out = _hand_out if rater.qualified else _hand_out_practice
    new = hand_out(viewer, rater, count - len(held)) if len(held) < count else []
    if held:  # after the rater's row: see `lock_targets`
        _lease(held, now + LEASE)
    return _open_tasks(held + [task.pk for task in new]), rater


@prepared_update
def _lease(ids: list[UUID], until: datetime) -> tuple[QuerySet[Task], dict[str, Any]]:
    return Task.objects.filter(pk__in=ids, state=Task.State.OPEN), {"leased_until": until}


@prepared
def _open_tasks(ids: list[UUID]) -> QuerySet[Task]:
    """One may have been submitted meanwhile."""
    return with_details(Task.objects.filter(pk__in=ids, state=Task.State.OPEN)).order_by("since")


def with_details(tasks: QuerySet[Task]) -> QuerySet[Task]:
    related = tasks.select_related("target__image", "draft", "note")
    return related.annotate(scheme_number=F("scheme_version__number"), has_earlier=earlier.exists())


def refresh_unstarted(viewer: Viewer, begun: Collection[UUID]) -> None:
    """Give the tasks that are not begun the newest scheme and proposals. Only the client knows of unsent work."""
    undrafted = viewer.visible(Task).filter(state=Task.State.OPEN, draft=None, revision=0)
    tasks = list(undrafted.exclude(pk__in=begun))
    _prepare(viewer.project, tasks)
    update_rows(tasks, ["scheme_version", "predictor", "proposal", "proposed_regions", "doubtful", "anchors"])


def _blind(viewer: Viewer, rater: Rater) -> QuerySet[Task]:
    return Task.objects.filter(
        ~viewer.has_seen("target"), rater=rater, target__image__excluded=False, target__image__as_clean=None
    )


@prepared
def _still_wanted(
    viewer: Viewer, rater: Rater, raters: int, now: datetime, *, practice: bool
) -> QuerySet[Task, UUID]:
    """Once its lease has run out, a task comes back only if it was begun or nobody has taken its place."""
    imported = Annotation.objects.filter(target=OuterRef("target"), rater=rater, round=OuterRef("round"))
    has_room = Q(target__rater_count__lt=Greatest("target__wanted_raters", raters) - _leases("target", now))
    wanted = Q(leased_until__gt=now) | Q(draft__isnull=False) | Q(round__gt=1) | has_room
    always = Q(request__isnull=False) | Q(practice=True)
    tasks = _blind(viewer, rater).filter(state=Task.State.OPEN, practice=practice)
    return tasks.filter(always | (wanted & ~Exists(imported))).order_by("since").values_list("pk", flat=True)


def _leases(target_field: str, now: datetime) -> Coalesce:
    first_go = Task.objects.filter(target=OuterRef(target_field), state=Task.State.OPEN, round=1, revision=0)
    held = first_go.filter(leased_until__gt=now)
    return Coalesce(Subquery(held.values("target").annotate(count=Count("pk")).values("count")), 0)


def lot(project: Project, target_id: int) -> float:
    """A number from 0 to 100 that decides whether a target is repeated, and whether it gets a proposal.

    Steps of the golden ratio spread it evenly, so that even a small project gets its shares.
    """
    return (project.salt.int % 1000 / 1000 + target_id * GOLDEN_RATIO) % 1 * 100


def unassisted_percent(project: Project) -> int:
    return max(project.unassisted_percent, project.repeat_percent)


def may_be_helped(project: Project, task: Task) -> bool:
    return task.round == 1 and lot(project, task.target_id) >= unassisted_percent(project)


def _hand_out(viewer: Viewer, rater: Rater, count: int) -> list[Task]:
    now = timezone.now()
    due = _due_repeats(viewer, rater, now, count=count)
    mixed_in = min(len(due), sum(random.random() < REPEAT_CHANCE for _slot in range(count)))
    fresh = [Task(target_id=pk, rater=rater) for pk in _free_targets(viewer, rater, count - mixed_in)]
    repeats = due[: count - len(fresh)]
    tasks = [*fresh]
    for repeat in repeats:
        tasks.insert(random.randint(0, len(tasks)), repeat)
    for place, task in enumerate(tasks):
        task.state, task.since = Task.State.OPEN, now + timedelta(microseconds=place)
        task.leased_until = now + LEASE
    _prepare(viewer.project, tasks)
    Task.objects.bulk_create(fresh)
    update_rows(repeats, ["state", "since", "leased_until", "scheme_version"])
    return tasks


@prepared
def _due_repeats(viewer: Viewer, rater: Rater, now: datetime, *, count: int) -> QuerySet[Task]:
    return _blind(viewer, rater).filter(state=Task.State.WAITING, since__lte=now).order_by("since")[:count]


def _hand_out_practice(viewer: Viewer, rater: Rater, count: int) -> list[Task]:
    tried = Task.objects.filter(target=OuterRef("pk"), rater=rater)
    untried = gold.targets(viewer.project).filter(~Exists(tried), ~viewer.has_seen("pk")).order_by("?")
    until = timezone.now() + LEASE
    tasks = [
        Task(target=target, rater=rater, round=0, practice=True, since=timezone.now(), leased_until=until)
        for target in untried[:count]
    ]
    _prepare(viewer.project, tasks)
    return Task.objects.bulk_create(tasks)


def _free_targets(viewer: Viewer, rater: Rater, count: int) -> list[int]:
    project, now = viewer.project, timezone.now()
    values = rater, project.raters, now, rater.cursor, rater.cursor_priority or 0
    found: list[tuple[int, int]] = []
    for stretch in _stretches(project, rater):
        if missing := count - len(found):
            found += _free(viewer, *values, stretch=stretch, ranked=project.uncertain_first, count=missing)
    if found:
        _move_cursor(rater.pk, *found[-1], ranked=project.uncertain_first)
    return [pk for pk, _priority in found]


def _stretches(project: Project, rater: Rater) -> list[Stretch]:
    """Every target, as ranges of an index.

    Going on from the last target keeps the queue flat. Earlier ones that came free are found at the end.
    """
    if not project.uncertain_first:
        return [("pk__gt",), ("pk__lte",)]
    if rater.cursor_priority is None:
        return [()]
    return [("priority", "pk__gt"), ("priority__lt",), ("priority__gt",), ("priority", "pk__lte")]


@prepared
def _free(
    viewer: Viewer, rater: Rater, raters: int, now: datetime, cursor: int, priority: int,
    *, stretch: Stretch, ranked: bool, count: int,
) -> QuerySet[Target, tuple[int, int]]:  # fmt: skip
    free = Target.objects.filter(
        ~Exists(Task.objects.filter(target=OuterRef("pk"), rater=rater)),
        ~Exists(Annotation.objects.filter(target=OuterRef("pk"), rater=rater)),
        ~viewer.has_seen("pk"),
        Q(rater_count__lt=Greatest("wanted_raters", raters)),
        rater_count__lt=Greatest("wanted_raters", raters) - _leases("pk", now),
        project=viewer.project,
        image__excluded=False,
        image__as_clean=None,
        **{lookup: cursor if lookup.startswith("pk") else priority for lookup in stretch},
    )
    return free.order_by(*(["-priority", "pk"] if ranked else ["pk"])).values_list("pk", "priority")[:count]


@prepared_update
def _move_cursor(
    pk: int, last: int, priority: int, *, ranked: bool
) -> tuple[QuerySet[Rater], dict[str, Any]]:
    return Rater.objects.filter(pk=pk), {"cursor": last, "cursor_priority": priority if ranked else None}


def _prepare(project: Project, tasks: Sequence[Task]) -> None:
    """Repeats get no help, which would measure the locator. Nor does some new work, among which they hide."""
    helped = {task.target_id for task in tasks if may_be_helped(project, task)}
    proposals = predictions.proposals_for(project, helped) if helped else {}
    anchors = rules.anchors(project.scheme) if helped else []
    for task in tasks:
        task.scheme_version_id = project.scheme_version_id or task.scheme_version_id
        if task.round == 1 and task.target_id in helped:
            _help(task, project.scheme, proposals.get(task.target_id), anchors)
        else:
            _help(task, project.scheme, None, [])


def _help(task: Task, scheme: Scheme, prediction: Prediction | None, anchors: list[str]) -> None:
    task.anchors, points = following.with_anchors(
        scheme, anchors, prediction.array(scheme) if prediction else None
    )
    task.predictor_id, task.proposal, task.doubtful = None, None, []
    task.proposed_regions = proposing.to_propose(prediction.outlines(scheme)) if prediction else None
    if prediction and task.proposed_regions:
        task.predictor_id = prediction.predictor_id
    # A model of regions alone says nothing of the points.
    if prediction and points is not None and (prediction.regions is None or placed(points).any()):
        task.predictor_id, task.proposal = prediction.predictor_id, to_bytes(points)
        confidence = prediction.confidence or {}
        proposed = compress(scheme.names, placed(points))
        task.doubtful = [name for name in proposed if confidence.get(name, 1) < DOUBTFUL]
