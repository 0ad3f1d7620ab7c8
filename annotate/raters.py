"""What a manager changes about a rater."""

from typing import Any

from django.db import transaction
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotate.annotations import lock_targets, note_change
from annotate.models import Annotation, Rater, Task
from projects import audit
from projects.actions.checks import check
from projects.jobs import queueing


def with_counts(raters: QuerySet[Rater]) -> QuerySet[Any]:
    own = Annotation.objects.filter(rater=OuterRef("pk"), current=True).values("rater")
    return raters.annotate(
        annotation_count=Coalesce(Subquery(own.annotate(count=Count("*")).values("count")), 0)
    )


@transaction.atomic
def change_rater(
    rater: Rater, group: str | None = None, excluded: bool | None = None, qualified: bool = False
) -> None:
    """Excluding takes their marks out of agreement and consensus, and hands their targets to others."""
    was_excluded = rater.excluded
    rater.group = rater.group if group is None else group.strip().lower()
    rater.excluded = was_excluded if excluded is None else excluded
    rater.qualified = qualified or rater.qualified
    check(rater)
    annotated = rater.annotations.values_list("target", flat=True)
    if rater.excluded != was_excluded:
        lock_targets(annotated)
    rater.save(update_fields=["group", "excluded", "qualified"])
    audit.record(
        "rater", rater.project_id, rater=rater.name, excluded=rater.excluded, qualified=rater.qualified
    )
    if rater.excluded != was_excluded:
        rater.tasks.filter(state=Task.State.OPEN).update(leased_until=None)
        note_change(annotated)
        queueing.start(rater.project, "refresh")
