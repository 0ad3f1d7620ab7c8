"""Entering and removing cases, and prescribing for them."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from acumark.errors import Conflict, Refusal
from acumark.formats import fields
from acumark.prescriptions import lists
from acumark.prescriptions.tables import MAX_SOURCE_LENGTH
from annotate.annotations import rater_of
from annotate.models import Rater
from prescriptions import consensus, files, vocabulary
from prescriptions.models import Case, Fitted, Prescription, Sight, packed, unpacked
from projects import audit
from projects.access import Can, Viewer, may_prescribe
from projects.actions.members import unblind
from projects.models import AuditEntry, Project

SPREAD = 16
"""Experts start at different ones of so many cases, so that few prescribe for the same one at once."""


@transaction.atomic
def add_case(
    viewer: Viewer,
    symptoms: lists.Listed,
    acupoints: lists.Listed = "",
    name: str = "",
    disease: str = "",
    source: str = "",
) -> Case:
    """Any acupoints are the user's own prescription."""
    project, words, points = viewer.project, lists.symptoms(symptoms), lists.acupoints(acupoints)
    project.lock()
    name = fields.name(name) or _free_name(project)
    if Case.objects.filter(project=project, name=name).exists():
        raise Conflict(_("A case called “{name}” exists already.").format(name=name))
    spelt = vocabulary.spelling(project, words)
    case = Case(project=project, name=name, symptoms=packed(spelt.values()), size=len(spelt))
    case.disease, case.source = fields.name(disease), fields.name(source, MAX_SOURCE_LENGTH)
    case.save()
    vocabulary.count(project, Counter(spelt.values()))
    audit.record("case", project, case=case.pk)
    if points:
        store([Prescription(case=case, rater=rater_of(project, viewer.user), acupoints=packed(points))])
    return case


@transaction.atomic
def remove_case(case: Case) -> None:
    """With its prescriptions, and the models that may repeat them. Releases that hold it stay as they are."""
    project, pk = case.project, case.pk
    project.lock()
    if first := case.prescriptions.order_by("pk").first():
        files.discard(Fitted.objects.filter(project=project, created__gte=first.created))
    if Case.objects.filter(pk=pk).delete()[0]:
        vocabulary.forget(project, unpacked(case.symptoms))
        audit.record("case.remove", project, case=pk)


@transaction.atomic
def prescribe(viewer: Viewer, case: Case, acupoints: lists.Listed) -> None:
    """Or correct one's own. The same again changes nothing."""
    if not (points := lists.acupoints(acupoints)):
        raise Refusal(_("A prescription needs at least one acupoint."))
    viewer.project.lock()
    if not is_open(viewer, case):
        raise PermissionDenied(
            _("You have seen others' prescriptions for this case, so you cannot prescribe.")
        )
    rater = rater_of(viewer.project, viewer.user)
    earlier = case.prescriptions.filter(rater=rater, current=True).first()
    if not earlier or set(unpacked(earlier.acupoints)) != set(points):
        store(
            [Prescription(case=case, rater=rater, acupoints=packed(points))], [earlier.pk] if earlier else []
        )
        audit.record("prescribe", viewer.project, case=case.pk)


def store(prescriptions: Sequence[Prescription], replaced: Sequence[int] = ()) -> None:
    """The project must be locked."""
    Prescription.objects.filter(pk__in=replaced).update(current=False)
    Prescription.objects.bulk_create(prescriptions)
    consensus.update(list({each.case_id: each.case for each in prescriptions}.values()))


@transaction.atomic
def reveal(viewer: Viewer, case: Case | None = None) -> None:
    """Show the user others' prescriptions for one case, or for all."""
    viewer.require(Can.MANAGE)
    if case is None:
        unblind(viewer.project, viewer.user)
    elif Sight.objects.get_or_create(case=case, user=viewer.user)[1]:
        audit.record("unblind", viewer.project, account=viewer.user.username, case=case.pk)


def is_open(viewer: Viewer, case: Case) -> bool:
    return (
        Can.ANNOTATE in viewer.rights
        and viewer.visible(Case).filter(may_prescribe(viewer), pk=case.pk).exists()
    )


def waiting_for(viewer: Viewer) -> QuerySet[Case]:
    """Those short of raters, and those whose tie one more rater would break."""
    own = Q(rater__user=viewer.user) | Q(rater__name__iexact=viewer.user.username)
    done = Exists(Prescription.objects.filter(own, case=OuterRef("pk")))
    wanted = Q(raters__lt=viewer.project.raters) | Q(unsettled=True)
    excluded = Exists(Rater.objects.filter(project=viewer.project, user=viewer.user, excluded=True))
    return viewer.visible(Case).filter(wanted, may_prescribe(viewer), ~done, ~excluded).order_by("pk")


def next_case(viewer: Viewer, after: int = 0) -> Case | None:
    """`after` is a case that the user has just done or passed over."""
    waiting = waiting_for(viewer)
    if after:
        return waiting.filter(pk__gt=after).first() or waiting.first()
    first = list(waiting[:SPREAD])
    return first[viewer.user.pk % len(first)] if first else None


def search(viewer: Viewer, q: str = "", symptom: str = "", state: str = "") -> QuerySet[Case]:
    """`q` is part of a name, a disease or a symptom. `symptom` is a whole one, and finds its synonyms too."""
    cases = viewer.visible(Case).filter(consensus.states(viewer.project).get(state, Q()))
    if q := q.strip():
        cases = cases.filter(Q(name__icontains=q) | Q(disease__icontains=q) | Q(symptoms__icontains=q))
    if symptom := symptom.strip():
        (meaning,) = vocabulary.standard(viewer.project, [symptom])
        cases = cases.filter(having(vocabulary.Meanings(viewer.project).words_for(meaning)))
    return cases


def having(words: Sequence[str]) -> Q:
    return Q(*(("symptoms__contains", packed([word])) for word in words), _connector=Q.OR)


def _free_name(project: Project) -> str:
    cases = Case.objects.filter(project=project)
    # Counted in the log, so that a case that was removed, and may be in a release, lends nobody its name.
    entered = AuditEntry.objects.filter(project=project, action="case").count()
    names = (f"case-{number}" for number in count(entered + 1))
    return next(name for name in names if not cases.filter(name=name).exists())
