"""Storing raters and their annotations, from the editor and from files alike."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotate.models import Annotation, Rater
from projects import tallies
from projects.bulk import batches, lock_rows
from projects.models import Project, Target, User
from projects.prepared import prepared, prepared_update


@transaction.atomic
def raters_named(project: Project, names: Iterable[str]) -> dict[str, Rater]:
    """The project's raters by folded name, with any new ones added."""
    project.lock()
    raters = {rater.name.casefold(): rater for rater in Rater.objects.filter(project=project)}
    for name in names:
        if name.casefold() not in raters:
            raters[name.casefold()] = Rater.objects.create(project=project, name=name)
    return raters


def rater_of(project: Project, user: User) -> Rater:
    """A user whose name stands in imported files is that rater, and so is not counted twice."""
    if found := _raters(project, user):
        return found[0]
    rater = raters_named(project, [user.username])[user.username.casefold()]
    rater.user = user
    rater.save(update_fields=["user"])
    return rater


@prepared
def _raters(project: Project, user: User) -> QuerySet[Rater]:
    return Rater.objects.filter(project=project, user=user)


def lock_targets(target_ids: Iterable[int]) -> None:
    """Annotations of one target are stored in turn, so that its count of raters is right.

    Locks are taken in one order, or PostgreSQL deadlocks: targets by id, then the rater, then their tasks.
    """
    lock_rows(Target, target_ids)


def store_annotations(annotations: Sequence[Annotation]) -> None:
    """Add the rows and retire the revisions that they follow. The caller has locked their targets."""
    for new in annotations:
        if new.revision > 1:
            earlier = Annotation.objects.filter(target=new.target_id, rater=new.rater_id, round=new.round)
            earlier.update(current=False, **({"blind": False} if new.blind else {}))
    Annotation.objects.bulk_create(annotations)
    note_change(new.target_id for new in annotations)


def note_change(target_ids: Iterable[int]) -> None:
    """Count the targets' raters again, and mark their consensus as out of date."""
    for ids in batches(sorted(set(target_ids))):
        _count_raters(ids)
        tallies.stamp_targets(ids)


@prepared_update
def _count_raters(ids: list[int]) -> tuple[QuerySet[Target], dict[str, Any]]:
    raters = Annotation.objects.filter(target=OuterRef("pk"), rater__excluded=False).values("target")
    count = Subquery(raters.annotate(count=Count("rater", distinct=True)).values("count"))
    return Target.objects.filter(pk__in=ids), {"rater_count": Coalesce(count, 0), "changes": F("changes") + 1}
