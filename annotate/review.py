"""What a reviewer does about a dispute."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark.consensus import Part
from acumark.errors import Conflict, Refusal
from acumark.points import ABSENT, OCCLUDED, VISIBLE, blank
from acumark.ratings import Flags, Index, lengths
from acumark.regions.outlines import read_rings, to_rings
from annotate import consensus, marks
from annotate.annotations import lock_targets, note_change
from annotate.merging import Merger
from annotate.models import Annotation, Consensus, Decision, Rater, Task
from projects import audit
from projects.access import Can, Viewer, may_annotate
from projects.models import Project, Target

UNDO = "undo"
STATES = {
    "open": Q(to_review=True),
    "sent_back": Q(sent_back=True),
    "decided": Q(
        to_review=False, sent_back=False, pk__in=Decision.objects.filter(current=True).values("target")
    ),
}


def worst_first(project: Project, state: str = "open") -> QuerySet[Consensus]:
    """Which points are disputed says nothing about where they lie, so this list needs no unblinding."""
    # With a join, the database would start from all the project's targets, and not from the few disputes.
    ours = Exists(project.targets.filter(pk=OuterRef("pk"), image__excluded=False))
    return Consensus.objects.filter(STATES[state], ours).order_by("-unsettled", "-severity", "pk")


@transaction.atomic
def decide(
    viewer: Viewer,
    target: Target,
    action: str,
    points: Sequence[str],
    basis: str,
    raters: Sequence[int] = (),
    mark: marks.Mark | None = None,
    rings: object = None,
) -> None:
    """Settle these points and regions, or with `undo` hand them back. Earlier decisions stay on record."""
    merger = _begin(viewer, target, points, raters, basis)
    target.decisions.filter(point__in=points, current=True).update(current=False)
    for name in dict.fromkeys(points) if action != UNDO else ():
        if name in merger.loaded.scheme.index:
            result = _point_result(merger, target, name, action, raters, mark)
        else:
            result = _region_result(merger, target, name, action, raters, rings)
        target.decisions.create(point=name, action=action, **result, basis=basis, user=viewer.user)
    audit.record("decide", viewer.project, image=target.image_id, decision=str(action), points=list(points))
    if action != UNDO:
        _recall(target)
    _end(viewer.project, target)


@transaction.atomic
def send_back(
    viewer: Viewer,
    target: Target,
    points: Sequence[str],
    basis: str,
    raters: Sequence[int] = (),
    note: str = "",
) -> None:
    """Ask these raters to look again at their own points, or with none, ask one more expert."""
    merger = _begin(viewer, target, points, raters, basis)
    if not raters:
        wanted = len(merger.rater_ids(target.pk)) + 1
        earlier = target.wanted_for if target.wanted_raters == wanted else []
        target.wanted_raters, target.wanted_for = wanted, sorted({*earlier, *points})
        target.save(update_fields=["wanted_raters", "wanted_for"])
    for rater in Rater.objects.filter(pk__in=raters):
        if not can_return_to(rater, target):
            raise Refusal(_("This rater cannot open the image here. Ask for one more opinion instead."))
        _reopen(merger, target, rater, {"points": list(points), "note": note})
    target.decisions.filter(point__in=points, current=True).update(current=False)
    audit.record("send-back", viewer.project, image=target.image_id, points=list(points), raters=list(raters))
    _end(viewer.project, target)


def can_return_to(rater: Rater, target: Target) -> bool:
    return rater.user is not None and may_annotate(rater.user, target)


def _begin(
    viewer: Viewer, target: Target, points: Sequence[str], raters: Sequence[int], basis: str
) -> Merger:
    viewer.require(Can.REVIEW)
    lock_targets([target.pk])
    merger = consensus.merge_targets(viewer.project, [target.pk])
    target.refresh_from_db(fields=["wanted_raters", "wanted_for"])
    if len(merger.rater_ids(target.pk)) < viewer.project.raters or merger.basis(target.pk) != basis:
        raise Conflict(_("The marks have changed since you opened this image. Look at them again."))
    if unknown := [name for name in points if name not in merger.loaded.scheme.all_names]:
        raise Refusal(_("The scheme has no point or region {name}.").format(name=unknown[0]))
    if not set(raters) <= set(merger.rater_ids(target.pk)):
        raise Refusal(_("This rater has not annotated this image."))
    return merger


def _end(project: Project, target: Target) -> None:
    note_change([target.pk])
    consensus.update_targets(project, [target.pk])


def _point_result(
    merger: Merger, target: Target, name: str, action: str, raters: Sequence[int], mark: marks.Mark | None
) -> dict[str, Any]:
    used: list[int] = []
    if action == Decision.Action.PLACE:
        size = target.image.width, target.image.height
        result = marks.to_array([{**(mark or {}), "name": name}], merger.loaded.scheme, size)
        x, y, visibility = result[merger.loaded.scheme.index[name]].tolist()
    else:
        (x, y, visibility), used = _from_marks(merger, target.pk, name, action, raters)
    place = {"x": x, "y": y} if visibility > ABSENT else {}
    return {"visibility": max(visibility, ABSENT), "raters": used, **place}


def _region_result(
    merger: Merger, target: Target, name: str, action: str, raters: Sequence[int], rings: object
) -> dict[str, Any]:
    everyone = np.array(merger.rater_ids(target.pk))
    if action == Decision.Action.PLACE:
        outline, used = read_rings(name, rings, (target.image.width, target.image.height)), []
    else:
        kept = (
            [True] * len(everyone)
            if action == Decision.Action.ACCEPT
            else _kept(everyone, action, raters).tolist()
        )
        outline, counted = merger.regions.of_some(merger.places[target.pk], name, kept)
        used = everyone[counted].tolist()
    return {"visibility": VISIBLE if outline else ABSENT, "raters": used, "rings": to_rings(outline)}


def _kept(everyone: Index, action: str, raters: Sequence[int]) -> Flags:
    kept = np.isin(everyone, raters, invert=action == Decision.Action.DROP)
    if not len(raters) or not kept.any():
        raise Refusal(_("Choose at least one rater, and leave at least one."))
    return kept


def _from_marks(
    merger: Merger, target_id: int, name: str, action: str, raters: Sequence[int]
) -> tuple[list[float], list[int]]:
    """The point that the action gives, and the raters whose marks make it up."""
    rows, column = merger.rows_of(target_id), merger.loaded.scheme.index[name]
    everyone = np.array(merger.rater_ids(target_id))
    if action == Decision.Action.ACCEPT:
        used = everyone[merger.merged.parts[rows, column] == Part.USED]
        return merger.merged.points[merger.places[target_id], column].tolist(), used.tolist()
    kept, flags = _kept(everyone, action, raters), merger.votes.visibility[rows, column]
    placed = kept & (flags > ABSENT)
    if not placed.any() or placed.sum() < (kept & (flags == ABSENT)).sum():
        return blank(1)[0].tolist(), everyone[kept & ~placed].tolist()
    visibility = VISIBLE if 2 * (flags[placed] == VISIBLE).sum() > placed.sum() else OCCLUDED
    return [*merger.votes.xy[rows, column][placed].mean(axis=0).tolist(), visibility], everyone[
        placed
    ].tolist()


def _reopen(merger: Merger, target: Target, rater: Rater, request: dict[str, Any]) -> None:
    scheme, place = merger.loaded.scheme, merger.places[target.pk]
    truth = merger.merged.points[place]

    def error(annotation: Annotation) -> tuple[float, float]:
        gap = merger.regions.gap(place, annotation.outlines(scheme), request["points"])
        return gap, float(np.nansum(lengths(annotation.array(scheme)[:, :2] - truth[:, :2])))

    worst = max(target.annotations.filter(rater=rater, current=True), key=error)
    # Having seen their first round again, they can no longer repeat it blind.
    target.tasks.filter(rater=rater, state=Task.State.WAITING).delete()
    if asked := target.tasks.filter(rater=rater, state=Task.State.OPEN, request__isnull=False).first():
        request["points"] = list(dict.fromkeys([*(asked.request or {})["points"], *request["points"]]))
    fields: dict[str, object] = {
        "state": Task.State.OPEN,
        "since": timezone.now(),
        "request": request,
        "revision": worst.revision,
    }
    fields |= {"scheme_version_id": merger.project.scheme_version_id, "proposal": None}
    fields["proposed_regions"] = None
    target.tasks.update_or_create(rater=rater, round=worst.round, defaults=fields)


def _recall(target: Target) -> None:
    """Stop waiting for a rater, or for a further opinion, once every point that they were asked about is decided."""
    decided = set(target.decisions.filter(current=True).values_list("point", flat=True))
    if decided >= set(target.wanted_for):
        Target.objects.filter(pk=target.pk).update(wanted_raters=0, wanted_for=[])
    for task in target.tasks.filter(state=Task.State.OPEN, request__isnull=False):
        if decided >= set((task.request or {})["points"]):
            Task.objects.filter(pk=task.pk).update(state=Task.State.SUBMITTED)
