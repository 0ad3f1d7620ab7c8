"""What stands in for stickered photos: their consensus, carried to their clean twins."""

from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from acumark.points import from_bytes, normalising_length
from annotate import consensus
from annotate.models import Carry, Consensus
from projects import consent, tallies
from projects.jobs import queueing
from projects.jobs.progress import Progress
from projects.models import Image, Project, Target, Twin

NO_STICKERS = Q(target__image__as_stickered=None)
"""For rows that belong to a target."""


def current(project: Project) -> QuerySet[Carry]:
    """Those of a consensus as it stands now, and whose clean twin has none of its own."""
    return Carry.objects.filter(
        twin__project=project,
        target__image=F("twin__clean_photo"),
        source__consensus__unsettled=False,
        basis=F("source__consensus__points"),
        merged=F("source__merged"),
        target__side=F("source__side"),
        source__image__excluded=False,
        target__image__excluded=False,
        target__consensus=None,
    )


def released(project: Project) -> QuerySet[Carry]:
    """Those that are ground truth. A no to either photo is a no to both."""
    rows = current(project).filter(state__in=Carry.RELEASED)
    return rows.exclude(consent.barred(project, at="source__image__"))


def due(project: Project) -> QuerySet[Consensus]:
    """What has yet to be carried."""
    rows = Consensus.objects.filter(
        ~Exists(current(project).filter(source=OuterRef("pk"))),
        ~Exists(Consensus.objects.filter(target__image=OuterRef("target__image__as_stickered__clean_photo"))),
        target__image__as_stickered__project=project,
        target__image__as_stickered__clean_photo__excluded=False,
    )
    return rows.filter(unsettled=False, target__image__excluded=False)


def carry_later(project: Project) -> None:
    if project.twins.exists() and due(project).exists():
        queueing.start(project, "twins")


def carry_all(project: Project, progress: Progress) -> dict[str, Any]:
    """The job."""
    consensus.refresh_consensus(project, progress)
    return {"new": catch_up(project, progress), **counts(project)}


def catch_up(project: Project, progress: Progress) -> int:
    """For callers that have brought the consensus up to date. It gives the number of targets carried."""
    ids = list(due(project).order_by("pk").values_list("pk", flat=True)) if project.twins.exists() else []
    if not ids:
        return 0
    from annotate import twin_registration  # OpenCV is slow to load

    for pk in progress.track(ids, _("Carrying points to the clean twins"), len(ids)):
        for truth in due(project).filter(pk=pk).select_related("target__image__as_stickered__clean_photo"):
            twin = truth.target.image.as_stickered
            _store(project, twin, *twin_registration.carried(twin, truth))
    tallies.stamp_project(project.pk)  # an export may carry too, and stamps nothing as it ends
    return len(ids)


@transaction.atomic
def _store(project: Project, twin: Twin, carry: Carry, box: list[float] | None) -> None:
    project.lock()
    source = carry.source
    if not Twin.objects.filter(
        pk=twin.pk, clean_photo=twin.clean_photo_id, stickered__targets=source
    ).exists():
        return  # parted or withdrawn meanwhile
    shape = {"project": project, "box": box, "side": source.side}
    carry.target = Target.objects.update_or_create(
        image=twin.clean_photo, label=source.label, defaults=shape
    )[0]
    _follow(twin, carry)
    old = Carry.objects.filter(Q(source=source) | Q(target=carry.target))
    if any(_is_same(one, carry) for one in old.filter(state=Carry.State.APPROVED)):
        carry.state = Carry.State.APPROVED
    old.delete()
    carry.save(force_insert=True)


def _follow(twin: Twin, carry: Carry) -> None:
    """The clean photo has no targets but its twin's, and takes a scale that only that one has."""
    labels = twin.stickered.targets.values("label")
    Target.objects.filter(image=twin.clean_photo_id, changes=0).exclude(label__in=labels).delete()
    both = np.array([from_bytes(carry.basis)[:, :2], from_bytes(carry.points)[:, :2]])
    before, after = (
        normalising_length(np.where(np.isnan(both).any(axis=0), np.nan, both)) if both.size else (0, 0)
    )
    if (x := twin.stickered.mm_per_px_x) and before > 0 and after > 0:
        x, y = (float(one * before / after) for one in (x, twin.stickered.mm_per_px_y or x))
        Image.objects.filter(pk=twin.clean_photo_id or 0, mm_per_px_x=None).update(
            mm_per_px_x=x, mm_per_px_y=y
        )


def _is_same(one: Carry, other: Carry) -> bool:
    scheme = other.scheme_version.scheme
    same_points = np.allclose(one.array(scheme), other.array(scheme), atol=0.01, equal_nan=True)
    return same_points and one.regions == other.regions


def listed(project: Project, state: str = "") -> QuerySet[Twin]:
    """All, or those in one of the `STATES`."""
    own = current(project).filter(twin=OuterRef("pk"))
    held, carried = Exists(own.exclude(state__in=Carry.RELEASED)), Exists(own)
    conditions = {
        "held": Q(held),
        "carried": Q(carried, ~held),
        "waiting": Q(~carried, clean_photo__isnull=False),
        "single": Q(clean_photo=None),
    }
    return project.twins.filter(conditions.get(state, Q())).order_by("pk")


STATES = ("held", "carried", "waiting", "single")
"""Held back for a manager; ground truth; not annotated or not carried yet; with no clean twin."""


def counts(project: Project) -> dict[str, int]:
    return {state: listed(project, state).count() for state in STATES}
