"""What a manager does with twins: pair them, part them, and decide on those that are held back."""

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from acumark.errors import Conflict, Refusal
from annotate import twins
from annotate.models import Carry
from projects import audit, consent
from projects.access import Viewer
from projects.actions.images import set_excluded, set_subjects
from projects.jobs import queueing
from projects.models import Image, Project, Twin


def named(project: Project, name: str) -> Image:
    """By its path below the imported folder, or by a bare file name that only one image has."""
    images, name = consent.present(project), name.strip()
    for condition in (Q(name=name), Q(names__name=name), Q(name__endswith=f"/{name}")):
        if len(found := images.filter(condition).distinct()[:2]) == 1:
            return found[0]
        if found:
            raise Refusal(_("Several images are called “{name}”. Give its folder too.").format(name=name))
    raise Refusal(_("The project has no image called “{name}”.").format(name=name[:200]))


@transaction.atomic
def pair(project: Project, stickered: Image, clean: Image | None) -> bool:
    """With no clean twin, the photo is only kept out of releases. It gives False if that was so already."""
    project.lock()
    old = Twin.objects.filter(stickered=stickered).first()
    if old and (clean is None or old.clean_photo_id == clean.pk):
        return False
    _check(stickered, clean, old)
    Twin.objects.update_or_create(stickered=stickered, defaults={"project": project, "clean_photo": clean})
    both = project.images.filter(pk__in=[stickered.pk, (clean or stickered).pk])
    _share_subject(project, stickered, clean)
    set_excluded(both.filter(excluded_as_copy=True), False)
    audit.record("images.twins", project, ids=sorted(both.values_list("pk", flat=True)))
    consent.drop_live_exports(project)
    return True


def share_subjects(project: Project) -> None:
    """A subject table may name only one of the two."""
    halves = Q(stickered__subject=None) ^ Q(clean_photo__subject=None)
    for twin in project.twins.filter(halves, clean_photo__isnull=False).select_related(
        "stickered", "clean_photo"
    ):
        _share_subject(project, twin.stickered, twin.clean_photo)


def _share_subject(project: Project, stickered: Image, clean: Image | None) -> None:
    if clean and clean.subject_id != stickered.subject_id and (subject := stickered.subject or clean.subject):
        set_subjects(project, project.images.filter(pk=stickered.pk), subject.code)


def _check(stickered: Image, clean: Image | None, old: Twin | None) -> None:
    if clean == stickered:
        raise Refusal(_("“{name}” cannot be its own twin.").format(name=stickered.name))
    taken = (
        [stickered]
        if (old and old.clean_photo_id) or Twin.objects.filter(clean_photo=stickered).exists()
        else []
    )
    if clean and Twin.objects.filter(Q(clean_photo=clean) | Q(stickered=clean)).exists():
        taken.append(clean)
    if taken:
        raise Conflict(_("“{name}” is a twin already. Undo that pair first.").format(name=taken[0].name))
    if clean and len({stickered.subject_id, clean.subject_id} - {None}) > 1:
        message = _("“{first}” and “{second}” are filed under different subjects, so they cannot be twins.")
        raise Refusal(message.format(first=stickered.name, second=clean.name))


def follow_up(project: Project) -> None:
    """After a change by hand: the groups of copies may differ, and what follows that search carries the points."""
    queueing.start(project, "dedup")


def twin_of(image: Image) -> Twin:
    if twin := Twin.objects.filter(Q(stickered=image) | Q(clean_photo=image)).first():
        return twin
    raise Refusal(_("“{name}” is no twin.").format(name=image.name))


@transaction.atomic
def part(twin: Twin, keep_out: bool = False) -> None:
    """Both become ordinary images. With `keep_out` only the clean one does, so that experts annotate it."""
    twin.project.lock()
    audit.record("images.twins.part", twin.project, ids=[pk for pk in (twin.pk, twin.clean_photo_id) if pk])
    row = Twin.objects.filter(pk=twin.pk)
    twin.carries.all().delete()
    if keep_out:
        row.update(clean_photo=None)
    else:
        row.delete()


@transaction.atomic
def approve(twin: Twin, viewer: Viewer | None = None) -> None:
    """Let the doubtful points stand, until the consensus that they came from changes."""
    twin.project.lock()
    doubtful = twins.current(twin.project).filter(twin=twin, state=Carry.State.DOUBTFUL)
    for carry in doubtful if viewer else ():
        assert viewer is not None
        viewer.require_sight(carry.source)
    if not Carry.objects.filter(pk__in=doubtful).update(state=Carry.State.APPROVED):
        raise Conflict(_("“{name}” has no doubtful points to approve.").format(name=twin.stickered.name))
    audit.record("images.twins.approve", twin.project, ids=[twin.pk, twin.clean_photo_id])


def decide(twin: Twin, decision: str, viewer: Viewer | None = None) -> str:
    """One of `DECISIONS`. It gives the outcome in words."""
    if decision == "approve":
        approve(twin, viewer)
        return _("The carried points are approved.")
    part(twin, keep_out=decision == "annotate")
    if decision == "annotate":
        return _("Experts will annotate the clean photo. The stickered one stays out of releases.")
    return _("The photos are ordinary images again.")


DECISIONS = ("approve", "annotate", "undo")
