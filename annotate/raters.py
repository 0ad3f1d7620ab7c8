"""What a manager changes about a rater."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Case, Count, F, QuerySet, When
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from annotate.annotations import lock_targets, note_change
from annotate.models import Annotation, Rater, Task
from projects import audit, tallies
from projects.actions.checks import check
from projects.jobs import queueing
from projects.models import Project


def named(project: Project, names: Sequence[str]) -> list[Rater]:
    known = {rater.name.casefold(): rater for rater in Rater.objects.filter(project=project)}
    if unknown := [name for name in names if name.casefold() not in known]:
        raise Refusal(_("The project has no rater called “{name}”.").format(name=unknown[0]))
    return [known[name.casefold()] for name in names]


def with_counts(project: Project, raters: QuerySet[Rater]) -> QuerySet[Any]:
    counts = [When(pk=pk, then=count) for pk, count in _annotation_counts(project).items()]
    return raters.annotate(annotation_count=Case(*counts, default=0))


@tallies.summed
def _annotation_counts(project: Project, part: tallies.Part) -> Iterable[dict[Any, int]]:
    current = Annotation.objects.filter(target__project=project, current=True)
    rows = part.of(current, "target_id").annotate(count=Count("*"), by=F("rater_id"))
    return ({"block": row["block"], row["by"]: row["count"]} for row in rows)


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
