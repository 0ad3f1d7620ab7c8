"""What a withdrawal reaches, and what it cannot."""

from typing import Any

from django.conf import settings
from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

from annotate.models import Annotation, Predictor
from datasets.changelog import listed
from datasets.models import Comparison, Release, ReleaseItem, UploadedFile
from projects.access import Can, Viewer
from projects.models import Companion, Image, Project, Role, Subject, Twin


def images_of(subject: Subject) -> QuerySet[Image]:
    """Theirs, and copies and twins of those under any subject or none. Look-alikes are other photos."""
    sets = Comparison.objects.filter(image__subject=subject, copy_set__isnull=False).values("copy_set")
    copies = Comparison.objects.filter(copy_set__in=sets).values("pk")
    pairs = Twin.objects.filter(project=subject.project_id, clean_photo__isnull=False)
    stickered = pairs.filter(Q(clean_photo__subject=subject) | Q(clean_photo__in=copies)).values("pk")
    clean = pairs.filter(Q(stickered__subject=subject) | Q(stickered__in=copies)).values("clean_photo")
    ids = subject.images.values("pk").union(copies, stickered, clean, *_thermal_partners(subject))
    return Image.objects.filter(pk__in=ids)


def _thermal_partners(subject: Subject) -> tuple[QuerySet[Any, Any], QuerySet[Any, Any]]:
    """A thermal file that came before its photo is both an image and that photo's map."""
    maps = Companion.objects.filter(image__project=subject.project, kind=Companion.Kind.THERMAL, current=True)
    alone = subject.project.images.filter(sha256__in=maps.filter(image__subject=subject).values("source"))
    return alone.values("pk"), maps.filter(source__in=subject.images.values("sha256")).values("image")


def look_alikes_of(images: QuerySet[Image]) -> QuerySet[Image]:
    """Other photos, filed under nobody, that may show the same person."""
    groups = images.exclude(copy_group=None).values("copy_group")
    return Image.objects.filter(copy_group__in=groups, subject=None).exclude(pk__in=images)


def items_of(subject: Subject, images: QuerySet[Image]) -> QuerySet[ReleaseItem]:
    """Also those that were released under their code, and have been filed under another since."""
    ids = ReleaseItem.objects.values("pk")
    by_code = ids.filter(subject=subject.code, release__project=subject.project)
    return ReleaseItem.objects.filter(pk__in=ids.filter(image__in=images).union(by_code))


def releases_of(subject: Subject, images: QuerySet[Image]) -> QuerySet[Release]:
    return Release.objects.filter(pk__in=items_of(subject, images).values("release"), revoked=None)


def locators_of(subject: Subject, images: QuerySet[Image]) -> QuerySet[Predictor]:
    by_target = Predictor.trained_on.through.objects.filter(target__image__in=images).values("predictor")
    by_subject = Predictor.subjects.through.objects.filter(subject=subject).values("predictor")
    return Predictor.objects.filter(Q(pk__in=by_target) | Q(pk__in=by_subject)).exclude(file="")


def outline(subject: Subject, viewer: Viewer | None = None) -> dict[str, Any]:
    """For the confirmation. The viewer learns the names of only those other projects that they manage."""
    project, images = subject.project, images_of(subject)
    elsewhere = _elsewhere(subject, images, viewer)
    return {
        "images": images.count(),
        "copies": sorted(images.exclude(subject=subject).values_list("name", flat=True)),
        "several_targets": images.annotate(count=Count("targets")).filter(count__gt=1).count(),
        "annotations": Annotation.objects.filter(target__image__in=images, current=True).count(),
        "releases": sorted(releases_of(subject, images).values_list("version", flat=True)),
        "locators": locators_of(subject, images).count(),
        "uploads": UploadedFile.objects.filter(project=project).count(),
        "look_alikes": sorted(look_alikes_of(images).values_list("name", flat=True)),
        "other_projects": sorted(slug for slug in elsewhere if slug),
        "unnamed_projects": elsewhere.count(""),
        "kept_backups": len(list((settings.HOME / "kept").glob("before-restore-*"))),
    }


def _elsewhere(subject: Subject, images: QuerySet[Image], viewer: Viewer | None) -> list[str]:
    """Projects with the same code or the same bytes. One that the viewer does not manage has an empty name."""
    found = []
    for other in Project.objects.exclude(pk=subject.project_id):
        is_open = viewer is None or _manages(viewer, other)
        same_bytes = other.images.filter(sha256__in=images.values("sha256"))
        if same_bytes.exists() or (is_open and other.subjects.filter(code__iexact=subject.code).exists()):
            found.append(other.slug if is_open else "")
    return found


def _manages(viewer: Viewer, project: Project) -> bool:
    user = viewer.user
    if not viewer.can(Can.MANAGE) or (user.token and user.token.project_id):
        return False
    return user.is_superuser or user.memberships.filter(project=project, role=Role.MANAGER).exists()


def what_goes(found: dict[str, Any]) -> list[str]:
    when = {
        "copies": _("Copies among them that are filed under another subject, or none: {copies}."),
        "several_targets": _(
            "Images with several targets, which go whole, whoever else they show: {several_targets}."
        ),
        "releases": _(
            "The releases with these numbers are revoked, and lose their exports and scores: {releases}."
        ),
        "locators": _("Locators that learned from them, with their proposals: {locators}."),
        "uploads": _("Uploaded files that wait for an import, whoever they show: {uploads}."),
    }
    return [
        _("Images, with their names and previews: {images}. Annotations: {annotations}.").format(**found),
        *_sentences(when, found),
        _(
            "Prepared exports of live sources, the details of earlier jobs, and database copies from upgrades."
        ),
    ]


def what_stays(found: dict[str, Any]) -> list[str]:
    when = {
        "look_alikes": _(
            "Look-alikes with no subject are excluded, not erased. "
            "If one shows this person, file it under them first: {look_alikes}."
        ),
        "other_projects": _(
            "Other projects with this code or these photos. Withdraw there too: {other_projects}."
        ),
        "unnamed_projects": _(
            "Projects of others that hold these photos: {unnamed_projects}. Tell an administrator."
        ),
        "kept_backups": _("Backups that restores left in the home's folder “kept”: {kept_backups}."),
    }
    return [
        *_sentences(when, found),
        _("Backups, downloaded exports, and the folders that you imported from."),
    ]


def _sentences(when: dict[str, str], found: dict[str, Any]) -> list[str]:
    shown = {
        key: listed(list(map(str, value))) if isinstance(value, list) else value
        for key, value in found.items()
    }
    return [text.format(**shown) for key, text in when.items() if found[key]]
