"""The first step of a withdrawal: one transaction, after which nobody sees the person."""

from collections import Counter

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.points import UNASKED, blank, to_bytes
from annotate import locating
from annotate.annotations import lock_targets
from annotate.models import Annotation, Limits, Preannotation, Predictor, Report, Task
from datasets.models import Evaluation, ExpertError
from datasets.withdrawing import reach, traces
from projects import audit, consent
from projects.actions.images import set_excluded
from projects.bulk import BATCH
from projects.jobs import queueing
from projects.models import (
    BarredFile,
    Companion,
    HiddenImage,
    Image,
    Job,
    Project,
    Subject,
    Target,
    User,
    Withdrawal,
)
from projects.models.projects import scheme_of


@transaction.atomic
def withdraw(subject: Subject, confirmation: str, user: User | None = None) -> Job:
    """`confirmation` is the subject's code again. It gives the job that erases the rest."""
    if confirmation.strip().casefold() != subject.code.casefold():
        raise Refusal(_("Nothing was withdrawn: the confirmation is not this subject's code."))
    project = subject.project
    project.lock()
    known_by = {"number": subject.pk, "digest": consent.digest(project, subject.code)}
    withdrawal, is_new = project.withdrawals.get_or_create(subject=subject, defaults=known_by)
    if is_new:
        Subject.objects.filter(pk=subject.pk).update(consent=consent.State.REFUSED, consent_scope="")
        hide(withdrawal, subject)
        drop_derived(project)
        traces.scrub_jobs(project)
        audit.record("withdraw", project, subject=subject.pk, **withdrawal.counts)
    return resume(project, user)


def resume(project: Project, user: User | None = None) -> Job:
    return queueing.start(project, "withdraw", user)


def hide(withdrawal: Withdrawal, subject: Subject) -> int:
    """Take all that is known of them from view, and give the number of images that were new to it.

    Only the images' own rows and files remain. The caller holds the project's lock.
    """
    project, images = withdrawal.project, reach.images_of(subject)
    new = dict(images.exclude(pk__in=HiddenImage.objects.values("pk")).values_list("pk", "sha256"))
    targets = Target.objects.filter(image__in=images)
    lock_targets(targets.values_list("pk", flat=True))
    counts = Counter(withdrawal.counts)
    counts.update(
        images=len(new),
        annotations=Annotation.objects.filter(target__in=targets, current=True).count(),
        locators=_drop_locators(project, reach.locators_of(subject, images)),
        releases=_revoke(subject, images),
    )
    HiddenImage.objects.bulk_create((HiddenImage(pk=pk, withdrawal=withdrawal) for pk in new), BATCH)
    maps = Companion.objects.filter(image__in=images).exclude(source="").values_list("source", flat=True)
    barred = (
        BarredFile(project=project, digest=consent.digest(project, sha256))
        for sha256 in {*new.values(), *maps}
    )
    BarredFile.objects.bulk_create(barred, BATCH, ignore_conflicts=True)
    for pk in new:  # the log knows who viewed an image, and soon only this says whose it was
        audit.record("withdraw.image", project, subject=subject.pk, image=pk)
    targets.delete()
    project.twins.filter(stickered__in=HiddenImage.objects.values("pk")).delete()
    project.twins.filter(clean_photo__in=HiddenImage.objects.values("pk")).update(clean_photo=None)
    # A refusal kept these out of releases by their likeness, which goes with the person's images.
    set_excluded(reach.look_alikes_of(images), True)
    images.update(excluded=True, excluded_as_copy=False, copy_group=None)
    withdrawal.counts = dict(counts)
    withdrawal.save(update_fields=["counts"])
    return len(new)


def drop_derived(project: Project) -> None:
    """What was computed from everyone at once. Their files go with the other orphans."""
    project.exports.filter(Q(release=None) | Q(release__revoked__isnull=False)).delete()
    for scores in (Evaluation, ExpertError):
        scores.objects.filter(release__project=project, release__revoked__isnull=False).delete()
    Report.objects.filter(project=project).delete()
    Limits.objects.filter(project=project).delete()
    project.checkpoints.all().delete()


def _revoke(subject: Subject, images: QuerySet[Image]) -> int:
    """The others' items stay, since they are the memory of each subject's fold."""
    project, holding = subject.project, reach.releases_of(subject, images)
    for version in holding.values_list("version", flat=True):
        audit.record("release.revoke", project, subject=subject.pk, version=version)
    count = holding.update(revoked=timezone.now())
    reach.items_of(subject, images).delete()
    names = set(images.values_list("name", flat=True))
    for release in project.releases.all():
        if names.intersection(linking := release.facts["linking"]):
            release.facts["linking"] = [traces.ERASED if name in names else name for name in linking]
            release.save(update_fields=["facts"])
    return count


def _drop_locators(project: Project, locators: QuerySet[Predictor]) -> int:
    ids = list(locators.values_list("pk", flat=True))
    if not ids:
        return 0
    tasks = Task.objects.filter(predictor__in=ids)
    # An empty proposal, and not none, so that work which began from it still counts as assisted.
    for version in set(tasks.values_list("scheme_version", flat=True)):
        nothing = to_bytes(blank(len(scheme_of(version).names), UNASKED))
        tasks.filter(scheme_version=version).update(proposal=nothing, doubtful=[])
    Preannotation.objects.filter(shown__in=ids).update(pinned=False)
    if locating.standing(project).locator_id in ids:
        locating.note(project, learned_from=0)
    for predictor in Predictor.objects.filter(pk__in=ids):
        locating.note_deletion(project, predictor)
    Predictor.objects.filter(pk__in=ids).delete()
    return len(ids)
