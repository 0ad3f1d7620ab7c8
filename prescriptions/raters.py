"""The raters of a project of prescriptions, and excluding one."""

from typing import Any

from django.db import transaction
from django.db.models import Case as Choice
from django.db.models import Count, QuerySet, Value, When

from annotate.models import Rater
from prescriptions import consensus
from prescriptions.models import Case, Prescription
from projects import audit
from projects.bulk import batches


def with_counts(raters: QuerySet[Rater]) -> QuerySet[Any]:
    """Under the name that the count has in a project of images."""
    given = Prescription.objects.filter(rater__in=raters, current=True).values_list("rater")
    counts = (When(pk=pk, then=Value(count)) for pk, count in given.annotate(count=Count("*")))
    return raters.annotate(annotation_count=Choice(*counts, default=0)).order_by("name")


@transaction.atomic
def set_excluded(rater: Rater, excluded: bool) -> None:
    """Their prescriptions stay, and count for nothing. Decisions stay too, so that it can be undone in full."""
    rater.project.lock()
    if not Rater.objects.filter(pk=rater.pk, excluded=not excluded).update(excluded=excluded):
        return
    audit.record("rater", rater.project, rater=rater.name, excluded=excluded)
    theirs = Prescription.objects.filter(rater=rater, current=True).values_list("case", flat=True)
    for batch in batches(list(theirs)):
        consensus.update(list(Case.objects.filter(pk__in=batch).only("pk")), keep_decisions=True)
