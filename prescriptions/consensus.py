"""Each case's majority, which is kept up to date as raters prescribe, and the raters' agreement."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet
from django.utils.translation import gettext as _

from acumark.errors import Conflict, Refusal
from acumark.prescriptions import lists, votes
from acumark.prescriptions.tables import Row
from prescriptions.models import COUNTING, Case, Majority, Prescription, packed, unpacked
from prescriptions.vocabulary import Meanings
from projects import audit
from projects.access import Viewer
from projects.bulk import batches, update_rows
from projects.jobs.progress import Progress
from projects.models import Project
from projects.templatetags.ui import percent


def states(project: Project) -> dict[str, Q]:
    enough = Q(raters__gte=project.raters)
    return {
        "settled": enough & Q(unsettled=False),
        "waiting": ~enough,
        "unsettled": enough & Q(unsettled=True),
        "disputed": enough & Q(iou__lt=1),
    }


def counts(project: Project) -> dict[str, int]:
    """`targets` are those with enough raters, as in a project of images."""
    by_state = {f"n_{name}": Count("raters", filter=state) for name, state in states(project).items()}
    found = Case.objects.filter(project=project).aggregate(**by_state)
    found = {name.removeprefix("n_"): count for name, count in found.items()}
    targets = found["settled"] + found["unsettled"]
    return found | {"targets": targets, "cases": targets + found["waiting"]}


def update(cases: Sequence[Case], keep_decisions: bool = False) -> None:
    """A new prescription voids a reviewer's decision, which was made without it. Lock the project first."""
    given, ids = defaultdict(list), [case.pk for case in cases]
    current = Prescription.objects.filter(COUNTING, case__in=ids).order_by("pk")
    for case_id, acupoints in current.values_list("case", "acupoints"):
        given[case_id].append(unpacked(acupoints))
    stored = Majority.objects.filter(case__in=ids)
    decided = set(stored.filter(decided=True).values_list("pk", flat=True)) if keep_decisions else set()
    rows = []
    for case in cases:
        found = votes.majority(given[case.pk])
        case.raters, case.iou = len(given[case.pk]), found.iou
        case.unsettled = bool(case.raters) and found.unsettled and case.pk not in decided
        if case.raters and case.pk not in decided:
            rows.append(Majority(case_id=case.pk, acupoints=packed(found.acupoints), tied=packed(found.tied)))
    stored.exclude(case__in=decided).delete()
    Majority.objects.bulk_create(rows)
    update_rows(cases, ["raters", "iou", "unsettled"])


def basis(case: Case) -> int:
    """It changes with every prescription."""
    return case.prescriptions.filter(COUNTING).aggregate(newest=Max("pk", default=0))["newest"]


@transaction.atomic
def decide(viewer: Viewer, case: Case, acupoints: lists.Listed, based_on: int) -> None:
    viewer.project.lock()
    if not viewer.visible(Majority).filter(case=case).exists():
        raise Refusal(_("A decision needs prescriptions that you can see."))
    if based_on != basis(case):
        raise Conflict(_("A rater has prescribed meanwhile. Look at the case again."))
    if not (chosen := lists.acupoints(acupoints)):
        raise Refusal(_("A prescription needs at least one acupoint."))
    Majority.objects.filter(case=case).update(acupoints=packed(chosen), tied=packed(()), decided=True)
    Case.objects.filter(pk=case.pk).update(unsettled=False)
    audit.record("decide.case", viewer.project, case=case.pk)


def settled(project: Project) -> QuerySet[Case]:
    return Case.objects.filter(states(project)["settled"], project=project)


def as_rows(cases: QuerySet[Case], meanings: Meanings) -> list[Row]:
    """With their consensus, in the order in which they came."""
    rows = cases.order_by("pk").values_list("name", "symptoms", "majority__acupoints", "disease", "source")
    return [
        Row(name, meanings(unpacked(symptoms)), unpacked(acupoints), disease, source)
        for name, symptoms, acupoints, disease, source in rows.iterator(5000)
    ]


def compute_consensus(project: Project, progress: Progress, method: str | None = None) -> dict[str, Any]:
    if method:
        raise Refusal(_("The consensus of prescriptions is always the majority."))
    ids = list(Case.objects.filter(project=project, raters__gt=1).order_by("pk").values_list("pk", flat=True))
    progress.begin(_("Counting the votes"), len(ids))
    for batch in batches(ids):
        with transaction.atomic():
            project.lock()
            update(list(Case.objects.filter(pk__in=batch).only("pk")), keep_decisions=True)
        progress.advance(len(batch))
    found = counts(project)
    message = _(
        "Settled: {settled}. Disputed: {disputed}. Without a majority: {unsettled}. Short of raters: {waiting}."
    )
    return found | {
        "cases": found["targets"],
        "to_review": found["unsettled"],
        "outcome": message.format(**found),
    }


def measure_agreement(project: Project, progress: Progress) -> dict[str, Any]:
    progress.begin(_("Comparing prescriptions"))
    report = votes.agreement(_by_rater(project))
    message = _("Cases compared: {cases}. Mean IoU: {iou}.")
    return report | {"outcome": message.format(cases=report["cases"], iou=percent(report["inter"]["mean"]))}


def _by_rater(project: Project) -> Iterator[dict[str, tuple[str, ...]]]:
    rows = Prescription.objects.filter(COUNTING, case__project=project, case__raters__gt=1).order_by("case")
    for _case, given in groupby(
        rows.values_list("case", "rater__name", "acupoints").iterator(5000), itemgetter(0)
    ):
        yield {rater: unpacked(acupoints) for _id, rater, acupoints in given}
