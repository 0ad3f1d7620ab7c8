"""What an expert does with a task: save a draft, submit, correct or skip it."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark import rules
from acumark.errors import Conflict, Refusal
from acumark.points import ABSENT, Array, Origin, placed, to_bytes
from acumark.regions import Regions, to_json
from annotate import carrying, gold, marks, reach
from annotate.annotations import note_change, store_annotations
from annotate.models import Annotation, Draft, Note, Rater, Task, unpack
from annotate.queue import LEASE, lot
from annotate.regions import proposing
from projects.access import Can, Viewer
from projects.actions.images import count_inside, set_scale
from projects.actions.projects import change_settings
from projects.jobs import queueing
from projects.models import Image, Project, SchemeVersion, Target
from projects.models.projects import scheme_of
from projects.prepared import prepared, prepared_update

COMMENT = ""
"""Stands for the comment among the points' names in a draft's `edited`."""


@transaction.atomic
def save_draft(
    task: Task,
    points: Sequence[Any],
    comment: str,
    seconds: float,
    revision: int,
    scheme: int | None = None,
    edited: Mapping[str, int] | None = None,
    regions: Sequence[Any] = (),
) -> dict[str, Any] | None:
    """With `edited`, the stored draft keeps what is newer in it, and the merged draft is returned.

    A draft that arrives after its own submit is dropped.
    """
    stored = reach.lock(task)
    if revision != task.revision + 1 or task.state == Task.State.SKIPPED:
        return None
    version_id, array, drawn = _read(task, points, regions, scheme)
    names, region_names = scheme_of(version_id).names, scheme_of(version_id).region_names
    content = {"points": marks.to_marks(array, names), "comment": comment, "seconds": seconds}
    if region_names:
        content["regions"] = marks.region_marks(to_json(drawn), region_names)
    if edited is not None:
        content["edited"] = {
            name: edited[name] for name in (*names, *region_names, COMMENT) if name in edited
        }
        content = _merge(stored or {}, content)
    Draft(task=task, content=content).save(force_insert=stored is None)
    now = timezone.now()
    _renew(task.pk, now, now + LEASE)
    return None if edited is None else content


@prepared_update
def _renew(pk: UUID, now: datetime, until: datetime) -> tuple[QuerySet[Task], dict[str, Any]]:
    return Task.objects.filter(pk=pk, state=Task.State.OPEN, leased_until__gt=now), {"leased_until": until}


def _newer_in(draft: dict[str, Any], edited: Mapping[str, int]) -> dict[str, int]:
    return {name: time for name, time in draft.get("edited", {}).items() if time > edited.get(name, 0)}


def _merge(stored: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Each point and region, and the comment, as last edited. The editor merges by the same rule."""
    kept = _newer_in(stored, new["edited"])
    if not kept:
        return new
    merged = {
        kind: [mark for mark in stored.get(kind, ()) if mark["name"] in kept]
        + [mark for mark in new.get(kind, ()) if mark["name"] not in kept]
        for kind in ("points", "regions")
        if kind in stored or kind in new
    }
    return merged | {
        "comment": (stored if COMMENT in kept else new)["comment"],
        "seconds": max(stored["seconds"], new["seconds"]),
        "edited": new["edited"] | kept,
    }


@transaction.atomic
def submit(
    viewer: Viewer,
    task: Task,
    points: Sequence[Any],
    comment: str,
    seconds: float,
    revision: int,
    scheme: int | None = None,
    edited: Mapping[str, int] | None = None,
    box: list[float] | None = None,
    regions: Sequence[Any] = (),
) -> None:
    """Store the points and regions as that revision. Sending the same again changes nothing.

    `edited` and `box` say what the rater had before them, so that work on a stale view is refused.
    """
    version_id, array, drawn = _read(task, points, regions, scheme)
    array[:, 2] = np.maximum(array[:, 2], ABSENT)
    drawn = {name: drawn.get(name, []) for name in scheme_of(version_id).region_names}
    rings = to_json(drawn)
    draft = reach.lock(task)
    if task.practice:
        gold.judge(viewer, task, version_id, array, drawn)
        return
    stored = reach.revisions(task)
    if (same := stored.get(revision)) and (bytes(same.points), same.regions) == (to_bytes(array), rings):
        return
    if revision != len(stored) + 1:
        raise Conflict(
            _("This image was submitted already, with other points. Open it from your recent work.")
        )
    if viewer.sees_all_marks() or not reach.is_in_reach(viewer, task):
        raise Conflict(_("This image is closed to you, so its points can no longer change."))
    if edited is not None and _newer_in(draft or {}, edited):
        raise Conflict(_("You changed this image on another device meanwhile. Open it again to check it."))
    now = task.target.box
    if box is not None and now and now != box and not count_inside(_places(array, drawn), now):
        raise Conflict(_("The manager has moved this target's box away from your points. Open it again."))
    annotation = Annotation(
        target_id=task.target_id, rater_id=task.rater_id, round=task.round, revision=revision, regions=rings
    )
    annotation.scheme_version_id, annotation.points = version_id, to_bytes(array)
    annotation.origins, annotation.seconds = _origins(task, version_id, array, drawn), seconds or None
    if earlier := stored.get(revision - 1):
        annotation.seconds = earlier.seconds and earlier.seconds + seconds
        # A manager may have learnt from the reports where the other raters lie.
        informed = viewer.can(Can.REVIEW) and task.target.rater_count > 1
        annotation.blind = earlier.blind and task.request is None and not informed
    store_annotations([annotation])
    _finish(viewer.project, task, revision)
    if draft is not None:
        Draft.objects.filter(task=task).delete()
    _note(task, comment)
    if _rater_counts(task.target_id)[0] >= viewer.project.raters:
        queueing.leave(viewer.project, "refresh")  # found within seconds, with any submits that follow


def _places(points: Array, regions: Regions) -> Array:
    return np.vstack([points[:, :2], *(ring for outline in regions.values() for ring in outline)])


@prepared
def _rater_counts(target_id: int) -> QuerySet[Target, int]:
    return Target.objects.filter(pk=target_id).values_list("rater_count", flat=True)


@transaction.atomic
def skip(task: Task, reason: str) -> None:
    """The target goes to someone else, and never back to this rater."""
    reach.lock(task)
    if task.state == Task.State.SUBMITTED and task.request is None:
        raise Conflict(_("This image was submitted already, so it cannot be skipped."))
    # To skip what a reviewer sent back is to stand by the earlier points.
    state = Task.State.SUBMITTED if task.revision else Task.State.SKIPPED
    Task.objects.filter(pk=task.pk).update(state=state, since=timezone.now(), leased_until=None)
    _note(task, reason)
    if task.revision:
        Draft.objects.filter(task=task).delete()
        note_change([task.target_id])
        queueing.start(task.target.project, "refresh")


@transaction.atomic
def measure_scale(viewer: Viewer, task: Task, mm_per_px: float, scope: str) -> None:
    """An expert may supply a missing scale. Changing one alters every figure, so that takes a manager."""
    image = Image.objects.select_for_update(no_key=True).get(pk=task.target.image_id)
    if scope == "project":
        viewer.require(Can.MANAGE)
        change_settings(viewer.project, mm_per_px=mm_per_px)
    elif image.mm_per_px and not viewer.can(Can.MANAGE):
        raise Conflict(_("This image has a scale already. Only a manager can change it."))
    # An image's own scale would hide the project's.
    set_scale(image, mm_per_px if scope == "image" else None)


def _read(
    task: Task, points: Sequence[Any], regions: Sequence[Any], scheme_number: int | None
) -> tuple[int, Array, Regions]:
    version_id = task.scheme_version_id
    if scheme_number is not None:
        version_id = next(iter(_versions(task.target.project_id, scheme_number)), 0)
        if not version_id:
            raise Refusal(_("The project has no scheme version {number}.").format(number=scheme_number))
    scheme, size = scheme_of(version_id), (task.target.image.width, task.target.image.height)
    return version_id, marks.to_array(points, scheme, size), marks.to_regions(regions, scheme, size)


@prepared
def _versions(project_id: int, number: int) -> QuerySet[SchemeVersion, int]:
    return SchemeVersion.objects.filter(project=project_id, number=number).values_list("pk", flat=True)


def _origins(task: Task, version_id: int, points: Array, regions: Regions) -> bytes:
    of_points = _point_origins(task, version_id, points)
    if not (of_points or task.proposed_regions):
        return b""
    return (of_points or bytes(len(points))) + proposing.origins(task.proposed_regions or {}, regions)


def _point_origins(task: Task, version_id: int, points: Array) -> bytes:
    if task.proposal is None and task.carried is None:
        return b""
    proposal = carried = carrying.as_array(task.carried, scheme_of(version_id))
    if task.proposal is not None:
        proposal = unpack(task.proposal, task.scheme_version_id, scheme_of(version_id))
    offered = [proposal, carried]
    if task.anchors:  # after an undo, the editor may hold an earlier answer than the one stored
        offered.append(rules.follow(scheme_of(version_id), points))
    untouched = (np.abs(points - np.array(offered))[..., :2] < 1e-3).all(axis=2).any(axis=0)
    choices = [Origin.ACCEPTED, Origin.MOVED]
    # A proposal with no points was erased with its locator, perhaps after the rater had seen it.
    otherwise = Origin.PLACED if task.anchors or placed(proposal).any() else Origin.MOVED
    return (
        np.select([untouched, placed(proposal) | placed(carried)], choices, otherwise)
        .astype(np.uint8)
        .tobytes()
    )


def _finish(project: Project, task: Task, revision: int) -> None:
    now = timezone.now()
    closes = now + timedelta(hours=project.repeat_gap_hours)
    _count_submit(task.rater_id, int(revision == 1))
    _close(task.pk, revision, now, closes, was_open=task.state == Task.State.OPEN)
    if revision > 1:
        return
    unassisted = (
        task.proposal is None and task.carried is None and not (task.anchors or task.proposed_regions)
    )
    if task.round == 1 and unassisted and lot(project, task.target_id) < project.repeat_percent:
        Task.objects.create(
            target_id=task.target_id,
            rater_id=task.rater_id,
            round=2,
            state=Task.State.WAITING,
            since=closes,
            scheme_version_id=task.scheme_version_id,
        )


@prepared_update
def _count_submit(rater_id: int, more: int) -> tuple[QuerySet[Rater], dict[str, Any]]:
    return Rater.objects.filter(pk=rater_id), {"submitted": F("submitted") + more}


@prepared_update
def _close(
    pk: UUID, revision: int, now: datetime, closes: datetime, *, was_open: bool
) -> tuple[QuerySet[Task], dict[str, Any]]:
    closing = {"state": Task.State.SUBMITTED, "since": now, "leased_until": closes}
    return Task.objects.filter(pk=pk), {"revision": revision, **(closing if was_open else {})}


def _note(task: Task, text: str) -> None:
    if text:
        Note.objects.update_or_create(task=task, defaults={"target_id": task.target_id, "text": text})
    elif task.revision:
        Note.objects.filter(task=task).delete()
