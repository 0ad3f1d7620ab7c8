"""Finding an expert's own tasks."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone

from annotate.annotations import lock_targets
from annotate.models import Annotation, Rater, Task
from annotate.queue import with_details
from projects.access import Viewer
from projects.prepared import prepared

RECENT = 20


def own_task(viewer: Viewer, pk: UUID) -> Task:
    if found := _own_tasks(viewer, pk):
        return found[0]
    raise Http404


@prepared
def _own_tasks(viewer: Viewer, pk: UUID) -> QuerySet[Task]:
    return (
        viewer.visible(Task).select_related("target__image").exclude(state=Task.State.WAITING).filter(pk=pk)
    )


def _in_reach(viewer: Viewer, now: datetime) -> QuerySet[Task]:
    """The tasks that the user can still open. A submit closes before its hidden repeat can be due."""
    recent = Q(state=Task.State.SUBMITTED, leased_until__gt=now)
    return viewer.visible(Task).filter(Q(state=Task.State.OPEN) | recent, ~viewer.has_seen("target"))


def is_in_reach(viewer: Viewer, task: Task) -> bool:
    return bool(_reachable(viewer, task.pk, timezone.now()))


@prepared
def _reachable(viewer: Viewer, pk: UUID, now: datetime) -> QuerySet[Task, int]:
    return _in_reach(viewer, now).filter(pk=pk).values_list("revision", flat=True)


def recent_tasks(viewer: Viewer) -> list[Task]:
    if viewer.sees_all_marks():
        return []
    # By the rater's id, or the database would go through the project's targets.
    raters = list(Rater.objects.filter(project=viewer.project, user=viewer.user))
    submitted = _in_reach(viewer, timezone.now()).filter(rater__in=raters, state=Task.State.SUBMITTED)
    return list(with_details(submitted).order_by("-since")[:RECENT])


def revisions(task: Task) -> dict[int, Annotation]:
    return {row.revision: row for row in _annotations(task.target_id, task.rater_id, task.round)}


@prepared
def _annotations(target_id: int, rater_id: int, round: int) -> QuerySet[Annotation]:
    return Annotation.objects.filter(target=target_id, rater=rater_id, round=round)


def lock(task: Task) -> dict[str, Any] | None:
    """Lock its target, bring what may have changed up to date, and give its draft."""
    lock_targets([task.target_id])
    if not (found := _standing(task.pk)):
        raise Http404
    task.state, task.revision, task.request, task.proposal, task.proposed_regions, draft = found[0]
    return draft


@prepared
def _standing(pk: UUID) -> QuerySet[Task, tuple[str, int, Any, Any, Any, dict[str, Any] | None]]:
    return Task.objects.filter(pk=pk).values_list(
        "state", "revision", "request", "proposal", "proposed_regions", "draft__content"
    )
