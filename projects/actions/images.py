from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import TypedDict

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils.translation import gettext as _

from acumark.errors import Conflict, Refusal
from acumark.points import Array, from_bytes
from projects import audit, consent
from projects.actions.checks import check
from projects.actions.projects import refresh_later
from projects.bulk import BATCH, lock_rows
from projects.jobs import queueing
from projects.models import Image, Project, Slice, Subject, Target
from projects.models.projects import validate_scale

MAX_TARGETS = 50
MOST_LOGGED = 20


class TargetShape(TypedDict):
    id: int | None
    box: list[float] | None
    side: str


@dataclass(frozen=True)
class Exclusion:
    excluded: int
    annotated: int
    """How many of those have annotations."""

    def __str__(self) -> str:
        text = _("Images excluded: {count}.").format(count=self.excluded)
        if not self.annotated:
            return text
        warning = _(
            "Annotated among them: {count}. Their points are kept, but stay out of reports and releases."
        )
        return f"{text} {warning.format(count=self.annotated)}"


@transaction.atomic
def exclude(images: QuerySet[Image], as_copy: bool = False) -> Exclusion:
    """`set_excluded`, with a count of the work that it sets aside."""
    annotated = Exists(Target.objects.filter(image=OuterRef("pk"), rater_count__gt=0))
    with_work = images.filter(annotated, excluded=False).count()
    return Exclusion(set_excluded(images, True, as_copy), with_work)


def brought_back(count: int) -> str:
    return _("Images brought back: {count}.").format(count=count)


@transaction.atomic
def set_excluded(images: QuerySet[Image], excluded: bool, as_copy: bool = False) -> int:
    """Keep images out of the queue, the reports and new releases, or bring them back. Nothing is deleted."""
    if excluded and not as_copy:  # now a manager's own choice, which undoing the copies must leave alone
        images.filter(excluded_as_copy=True).update(excluded_as_copy=False)
    if not excluded and images.filter(Slice.withheld()).exists():
        images = images.exclude(Slice.withheld())
        if not images.exists():
            raise Refusal(_("This may show burned-in text. Let it in on the page “Burned-in text”."))
    _record("images.exclude" if excluded else "images.include", images.exclude(excluded=excluded))
    return images.exclude(excluded=excluded).update(excluded=excluded, excluded_as_copy=as_copy)


def _record(action: str, images: QuerySet[Image], named: bool = True, **details: object) -> None:
    """Before the change, which may take the images out of the query."""
    if rows := list(images.values_list("project", "pk")[: MOST_LOGGED + 1]):
        ids = [pk for _project, pk in rows]
        if named:
            details |= {"image": ids[0]} if len(ids) == 1 else {"ids": ids[:MOST_LOGGED]}
        audit.record(
            action, rows[0][0], count=images.count() if len(ids) > MOST_LOGGED else len(ids), **details
        )


def set_scale(image: Image, mm_per_px: float | None) -> None:
    set_scales(Image.objects.filter(pk=image.pk), mm_per_px)
    image.refresh_from_db()


@transaction.atomic
def set_scales(images: QuerySet[Image], mm_per_px: float | None) -> int:
    """None returns them to the project's scale."""
    try:
        if mm_per_px is not None:
            validate_scale(mm_per_px)
    except ValidationError as error:
        raise Refusal(error.messages[0]) from error
    # Unnamed: the editor sets scales too, and a manager must not learn from the log what their task was.
    _record("images.scale", images, named=False, mm_per_px=mm_per_px)
    # A tolerance in millimetres now means another distance on these images.
    annotated = Target.objects.filter(image__in=images, changes__gt=0)
    lock_rows(Target, annotated.values("pk"))
    if annotated.update(changes=F("changes") + 1):
        refresh_later(annotated[0].project)
    return images.update(mm_per_px_x=mm_per_px, mm_per_px_y=mm_per_px)


def set_subject(image: Image, code: str) -> None:
    set_subjects(image.project, Image.objects.filter(pk=image.pk), code)
    image.refresh_from_db()


@transaction.atomic
def set_subjects(project: Project, images: QuerySet[Image], code: str) -> int:
    code = code.strip()
    subject = subjects_for(project, [code])[code.casefold()] if code else None
    _record("images.subject", images, subject=subject and subject.pk)
    consent.note_new_images(project, [subject])
    for twin in ("as_clean__stickered__in", "as_stickered__clean_photo__in"):  # twins show one person
        Image.objects.filter(**{twin: images}).exclude(pk__in=images).update(subject=subject)
    return images.update(subject=subject)


@transaction.atomic
def subjects_for(project: Project, codes: Iterable[str]) -> dict[str, Subject]:
    """The project's subjects by folded code, with any new ones added. `P01` and `p01` are one person."""
    project.lock()
    subjects = {subject.code.casefold(): subject for subject in project.subjects.all()}
    withdrawn = set(project.withdrawals.values_list("digest", flat=True))
    for code in codes:
        subject = subjects.setdefault(code.casefold(), Subject(project=project, code=code))
        if withdrawn and subject.pk is None and consent.digest(project, code) in withdrawn:
            subject.consent, subject.consent_note = (
                Subject.Consent.REFUSED,
                _("This code was withdrawn earlier."),
            )
    Subject.objects.bulk_create([subject for subject in subjects.values() if subject.pk is None], BATCH)
    return subjects


@transaction.atomic
def set_targets(image: Image, shapes: Sequence[TargetShape]) -> None:
    """Make the image's targets exactly these. Those without an id are new."""
    if not 1 <= len(shapes) <= MAX_TARGETS:
        raise Refusal(_("An image has from 1 to {limit} targets.").format(limit=MAX_TARGETS))
    if len(shapes) > 1 and not all(shape["box"] for shape in shapes):
        raise Refusal(_("Where an image has several targets, each needs a box."))
    existing = {target.pk: target for target in image.targets.select_for_update()}
    shapes = _follow_points(list(existing.values()), shapes)
    taken = {target.label for target in existing.values()}
    labels = (label for label in map(str, count(1)) if label not in taken)
    for shape in shapes:
        if shape["id"] is None:
            target = Target(project_id=image.project_id, image=image, label=next(labels))
        elif shape["id"] in existing:
            target = existing.pop(shape["id"])
        else:
            raise Conflict(_("The image's targets have changed. Reload the page."))
        box = _inside(shape["box"], image)
        if target.pk and box != target.box:
            _locate_again(target)
        target.box, target.side = box, shape["side"]
        check(target)
        target.save()
    if any(target.annotated for target in existing.values()):
        raise Refusal(_("A target that has annotations cannot be removed."))
    image.targets.filter(pk__in=existing).delete()
    audit.record("images.targets", image.project_id, image=image.pk, targets=len(shapes))


def _locate_again(target: Target) -> None:
    """What a locator made of a target no longer holds once its box has changed."""
    dropped = target.declines.all().delete()[0] + target.predictions.exclude(predictor__file="").delete()[0]
    if dropped and target.project.keep_learning:
        queueing.start(target.project, "preannotate", automatic=True)


def count_inside(points: Array, box: Sequence[float]) -> int:
    offsets = points[:, :2] - box[:2]
    return int(((offsets >= 0) & (offsets <= box[2:])).all(axis=1).sum())


def _follow_points(targets: list[Target], shapes: Sequence[TargetShape]) -> Sequence[TargetShape]:
    """When a whole image is split up, the work done on it goes with the box that holds most of its points."""
    if len(targets) != 1 or targets[0].box or {shape["id"] for shape in shapes} != {targets[0].pk, None}:
        return shapes
    (whole,) = targets
    drafts = whole.tasks.begun().values_list("draft__content", flat=True)
    drafted = [(mark["x"], mark["y"]) for draft in drafts for mark in draft["points"]]
    stored = list(whole.annotations.filter(current=True).values_list("points", "regions"))
    outlines = [mark["rings"] for draft in drafts for mark in draft.get("regions", ())]
    outlines += [rings for _points, regions in stored for rings in (regions or {}).values()]
    places = [drafted, *(from_bytes(row)[:, :2] for row, _regions in stored), *chain(*outlines)]
    points = np.vstack([np.array(some, float).reshape(-1, 2) for some in places])
    best = max(shapes, key=lambda shape: (count_inside(points, shape["box"] or []), shape["id"] is not None))
    return [{**shape, "id": whole.pk if shape is best else None} for shape in shapes]


def _inside(box: list[float] | None, image: Image) -> list[float] | None:
    if box is None:
        return None
    x, y, width, height = box
    left, top = max(x, 0), max(y, 0)
    width, height = min(x + width, image.width) - left, min(y + height, image.height) - top
    if not (width >= 4 and height >= 4):
        raise Refusal(_("A box must cover at least 4 × 4 pixels of the image."))
    return [left, top, width, height]
