"""Which target each expert gets next."""

import random
from collections.abc import Collection, Sequence
from datetime import timedelta
from itertools import compress
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from acumark import rules
from acumark.locators.base import DOUBTFUL
from acumark.points import placed, to_bytes
from acumark.schemes import Scheme
from annotate import following, gold, predictions
from annotate.annotations import rater_of
from annotate.models import Annotation, Prediction, Rater, Task
from projects.access import Viewer
from projects.models import Project, Target

LEASE = timedelta(minutes=30)
GOLDEN_RATIO = (1 + 5**0.5) / 2
REPEAT_CHANCE = 0.3
"""That the next task is a repeat, while one is due: they are spread among new work, not bunched."""


@transaction.atomic
def next_tasks(viewer: Viewer, count: int, exclude: Collection[UUID] = ()) -> tuple[list[Task], Rater]:
    """The user's open tasks, oldest first, topped up to `count`. Their leases are renewed."""
    project = viewer.project
    project.lock()
    rater = rater_of(project, viewer.user)
    if project.scheme_version_id is None or rater.excluded or viewer.sees_all_marks():
        return [], rater
    gold.update_standing(viewer, rater)
    ids = list(_still_wanted(viewer, rater).exclude(pk__in=exclude).values_list("pk", flat=True)[:count])
    if len(ids) < count:
        hand_out = _hand_out if rater.qualified else _hand_out_practice
        ids += [task.pk for task in hand_out(viewer, rater, count - len(ids))]
    tasks = Task.objects.filter(pk__in=ids, state=Task.State.OPEN)  # one may have been submitted meanwhile
    tasks.update(leased_until=timezone.now() + LEASE)
    return list(with_details(tasks).order_by("since")), rater


def with_details(tasks: QuerySet[Task]) -> QuerySet[Task]:
    related = tasks.select_related("target__image", "draft", "note")
    return related.annotate(scheme_number=F("scheme_version__number"))


def refresh_unstarted(viewer: Viewer, begun: Collection[UUID]) -> None:
    """Give the tasks that are not begun the newest scheme and proposals. Only the client knows of unsent work."""
    undrafted = viewer.visible(Task).filter(state=Task.State.OPEN, draft=None, revision=0)
    tasks = list(undrafted.exclude(pk__in=begun))
    _prepare(viewer.project, tasks)
    Task.objects.bulk_update(tasks, ["scheme_version", "predictor", "proposal", "doubtful", "anchors"])


def _blind(viewer: Viewer, rater: Rater) -> QuerySet[Task]:
    return Task.objects.filter(~viewer.has_seen("target"), rater=rater, target__image__excluded=False)


def _still_wanted(viewer: Viewer, rater: Rater) -> QuerySet[Task]:
    """Once its lease has run out, a task comes back only if it was begun or nobody has taken its place."""
    imported = Annotation.objects.filter(target=OuterRef("target"), rater=rater, round=OuterRef("round"))
    has_room = Q(
        target__rater_count__lt=Greatest("target__wanted_raters", viewer.project.raters) - _leases("target")
    )
    wanted = Q(leased_until__gt=timezone.now()) | Q(draft__isnull=False) | Q(round__gt=1) | has_room
    always = Q(request__isnull=False) | Q(practice=True)
    tasks = _blind(viewer, rater).filter(state=Task.State.OPEN, practice=not rater.qualified)
    return tasks.filter(always | (wanted & ~Exists(imported))).order_by("since")


def _leases(target_field: str) -> Coalesce:
    first_go = Task.objects.filter(target=OuterRef(target_field), state=Task.State.OPEN, round=1, revision=0)
    held = first_go.filter(leased_until__gt=timezone.now())
    return Coalesce(Subquery(held.values("target").annotate(count=Count("pk")).values("count")), 0)


def lot(project: Project, target_id: int) -> float:
    """A number from 0 to 100 that decides whether a target is repeated, and whether it gets a proposal.

    Steps of the golden ratio spread it evenly, so that even a small project gets its shares.
    """
    return (project.salt.int % 1000 / 1000 + target_id * GOLDEN_RATIO) % 1 * 100


def unassisted_percent(project: Project) -> int:
    return max(project.unassisted_percent, project.repeat_percent)


def _hand_out(viewer: Viewer, rater: Rater, count: int) -> list[Task]:
    now = timezone.now()
    due = list(
        _blind(viewer, rater).filter(state=Task.State.WAITING, since__lte=now).order_by("since")[:count]
    )
    mixed_in = min(len(due), sum(random.random() < REPEAT_CHANCE for _slot in range(count)))
    fresh = [Task(target_id=pk, rater=rater) for pk in _free_targets(viewer, rater, count - mixed_in)]
    repeats = due[: count - len(fresh)]
    tasks = [*fresh]
    for repeat in repeats:
        tasks.insert(random.randint(0, len(tasks)), repeat)
    for place, task in enumerate(tasks):
        task.state, task.since = Task.State.OPEN, now + timedelta(microseconds=place)
    _prepare(viewer.project, tasks)
    Task.objects.bulk_create(fresh)
    Task.objects.bulk_update(repeats, ["state", "since", "scheme_version"])
    return tasks


def _hand_out_practice(viewer: Viewer, rater: Rater, count: int) -> list[Task]:
    tried = Task.objects.filter(target=OuterRef("pk"), rater=rater)
    untried = gold.targets(viewer.project).filter(~Exists(tried), ~viewer.has_seen("pk")).order_by("?")
    tasks = [
        Task(target=target, rater=rater, round=0, practice=True, since=timezone.now())
        for target in untried[:count]
    ]
    _prepare(viewer.project, tasks)
    return Task.objects.bulk_create(tasks)


def _free_targets(viewer: Viewer, rater: Rater, count: int) -> list[int]:
    project = viewer.project
    free = Target.objects.filter(
        ~Exists(Task.objects.filter(target=OuterRef("pk"), rater=rater)),
        ~Exists(Annotation.objects.filter(target=OuterRef("pk"), rater=rater)),
        ~viewer.has_seen("pk"),
        Q(rater_count__lt=Greatest("wanted_raters", project.raters)),
        rater_count__lt=Greatest("wanted_raters", project.raters) - _leases("pk"),
        project=project,
        image__excluded=False,
    )
    order = ["-priority", "pk"] if project.uncertain_first else ["pk"]
    found: list[tuple[int, int]] = []
    for stretch in _stretches(project, rater):
        if len(found) < count:
            found += free.filter(stretch).order_by(*order).values_list("pk", "priority")[: count - len(found)]
    if found:
        last, priority = found[-1]
        Rater.objects.filter(pk=rater.pk).update(
            cursor=last, cursor_priority=priority if project.uncertain_first else None
        )
    return [pk for pk, _priority in found]


def _stretches(project: Project, rater: Rater) -> list[Q]:
    """Every target, as ranges of an index.

    Going on from the last target keeps the queue flat. Earlier ones that came free are found at the end.
    """
    later, earlier, priority = Q(pk__gt=rater.cursor), Q(pk__lte=rater.cursor), rater.cursor_priority
    if not project.uncertain_first:
        return [later, earlier]
    if priority is None:
        return [Q()]
    level = Q(priority=priority)
    return [level & later, Q(priority__lt=priority), Q(priority__gt=priority), level & earlier]


def _prepare(project: Project, tasks: Sequence[Task]) -> None:
    """Repeats get no help, which would measure the locator. Nor does some new work, among which they hide."""
    unassisted = unassisted_percent(project)
    helped = {
        task.target_id for task in tasks if task.round == 1 and lot(project, task.target_id) >= unassisted
    }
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
    if prediction and points is not None:
        task.predictor_id, task.proposal = prediction.predictor_id, to_bytes(points)
        confidence = prediction.confidence or {}
        proposed = compress(scheme.names, placed(points))
        task.doubtful = [name for name in proposed if confidence.get(name, 1) < DOUBTFUL]
