"""Recording consent, and which images it keeps from which use."""

import hmac
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from acumark.errors import Conflict, Refusal
from projects import audit, tallies
from projects.actions.checks import check
from projects.jobs.kinds import kind
from projects.jobs.progress import Progress
from projects.models import HiddenImage, Image, Job, Project, Subject, Withdrawal

State = Subject.Consent
Scope = Subject.Scope
FIELDS = ["consent", "consent_scope", "consent_date", "consent_note"]
COPY_SET = "comparison__copy_set"


@transaction.atomic
def record_consent(project: Project, changes: Iterable[tuple[int, dict[str, Any]]]) -> int:
    """Set some of `FIELDS` for each subject's id. It gives the number of subjects for whom that was news."""
    project.lock()
    count, anyone_refused = 0, False
    for pk, values in changes:
        subject = project.subjects.filter(pk=pk, withdrawal=None).first()
        if subject is None:
            raise Conflict(_("This subject has been withdrawn."))
        before = [getattr(subject, name) for name in FIELDS]
        vars(subject).update(values)
        if subject.consent != State.GIVEN:
            subject.consent_scope = ""
        if before != [getattr(subject, name) for name in FIELDS]:
            check(subject, only=FIELDS)
            subject.save(update_fields=FIELDS)
            scope = subject.consent_scope or None
            audit.record("consent", project, subject=pk, consent=subject.consent, was=before[0], scope=scope)
            count, anyone_refused = count + 1, anyone_refused or subject.consent == State.REFUSED
    if anyone_refused:
        drop_live_exports(project)
    return count


def note_new_images(project: Project, subjects: Iterable[Subject | None]) -> None:
    """Images have been filed under these, which for someone who said no is like a new refusal."""
    if any(subject and subject.consent == State.REFUSED for subject in subjects):
        drop_live_exports(project)


def drop_live_exports(project: Project) -> None:
    for archive in project.exports.filter(release=None):
        archive.delete()
        transaction.on_commit(partial(default_storage.delete, archive.path))


def present(project: Project) -> QuerySet[Image]:
    """The images, without those of a subject who is being erased."""
    return project.images.exclude(pk__in=HiddenImage.objects.values("pk"))


def listed(subjects: QuerySet[Subject], q: str = "", consent: str = "") -> QuerySet[Any]:
    if q:
        subjects = subjects.filter(code__icontains=q)
    return subjects.filter(consent=consent) if consent else subjects


def with_image_counts(subjects: QuerySet[Subject]) -> QuerySet[Any]:
    own = Image.objects.filter(subject=OuterRef("pk")).values("subject")
    return subjects.annotate(image_count=Coalesce(Subquery(own.annotate(n=Count("*")).values("n")), 0))


def tally(subjects: QuerySet[Subject]) -> dict[str, int]:
    """Consent with no scope is consent for use in-house."""
    counts = dict.fromkeys([*Scope.values, State.REFUSED.value, State.UNKNOWN.value], 0)
    for state, scope, count in subjects.values_list("consent", "consent_scope").annotate(count=Count("*")):
        counts[(scope or Scope.INTERNAL.value) if state == State.GIVEN else state] += count
    return counts


def barred(project: Project, scope: str = Scope.INTERNAL, at: str = "") -> Q:
    """True for images, found at the path `at`, that may not be used within the scope.

    A no also covers the copies of that person's images, and look-alikes that are filed under nobody.
    """
    given = project.subjects.filter(consent=State.GIVEN)
    objecting = project.subjects.filter(consent=State.REFUSED)
    if scope == Scope.SHARED:
        objecting |= given.exclude(consent_scope=Scope.SHARED)
    theirs = Image.objects.filter(subject__in=objecting)
    copies = theirs.filter(**{f"{COPY_SET}__isnull": False}).values(COPY_SET)
    groups = theirs.exclude(copy_group=None).values("copy_group")
    found = (
        Q((f"{at}pk__in", theirs))
        | Q((f"{at}pk__in", Image.objects.filter(**{f"{COPY_SET}__in": copies})))
        | Q((f"{at}pk__in", Image.objects.filter(copy_group__in=groups).filter(subject=None)))
    )
    if scope == Scope.SHARED:
        found |= ~Q((f"{at}pk__in", Image.objects.filter(subject__in=given)))
    return found


def find_copies_of_refused(project: Project, progress: Progress) -> None:
    """Images that were never compared may be copies of those who said no."""
    if project.subjects.filter(consent=State.REFUSED).exists():
        try:
            kind("dedup").run(Job(project=project), progress)
        finally:
            tallies.stamp_project(project.pk)  # an export stamps nothing as it ends


class Standing(NamedTuple):
    """Who had said no when a job read its data."""

    refused: frozenset[int]
    withdrawals: int

    @staticmethod
    def of(project: Project) -> "Standing":
        refused = project.subjects.filter(consent=State.REFUSED).values_list("pk", flat=True)
        return Standing(frozenset(refused), project.withdrawals.count())

    def check(self, project: Project) -> None:
        now = Standing.of(project)
        if now.withdrawals > self.withdrawals or now.refused - self.refused:
            raise changed_meanwhile()


def changed_meanwhile() -> Conflict:
    return Conflict(
        _("A subject refused or withdrew consent while this ran, so nothing was kept. Start it again.")
    )


def digest(project: Project, text: str) -> str:
    """Recognises a code or a file's hash without holding it. It is unlike the pseudonyms in exports."""
    return hmac.new(project.salt.bytes, f"withdrawn\0{text.casefold()}".encode(), "sha256").hexdigest()


def find(project: Project, code: str) -> Subject:
    """`P01` and `p01` are one person, as in an import."""
    codes = project.subjects.values_list("code", "pk").iterator()
    if pk := {known.casefold(): pk for known, pk in codes}.get(code.strip().casefold()):
        return project.subjects.get(pk=pk)
    raise Refusal(_("The project has no subject “{code}”.").format(code=code[:100]))


def withdrawal_of(project: Project, code: str) -> Withdrawal | None:
    return project.withdrawals.filter(digest=digest(project, code.strip())).order_by("pk").last()


def number_of(project: Project, code: str) -> int:
    """The id under which the audit log knows a subject, who may have withdrawn."""
    try:
        return find(project, code).pk
    except Refusal:
        if withdrawal := withdrawal_of(project, code):
            return withdrawal.number
        raise
