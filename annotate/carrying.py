"""Carrying an expert's own points from their last image of a subject to the image before them."""

import numpy as np
from django.utils.translation import gettext as _

from acumark import registration
from acumark.errors import Conflict
from acumark.locators.base import DOUBTFUL
from acumark.points import UNASKED, Array, blank, placed
from acumark.schemes import Scheme
from annotate import earlier, limbs, marks, queue
from annotate.crops import Crop
from annotate.models import Annotation, Task
from projects.models import Project, Target
from projects.models.projects import scheme_of

TRIES = 3
"""Of the subject's images, newest first: the very last may show the other hand, or another view."""


def is_offered(project: Project, task: Task) -> bool:
    """Only where a proposal could be too, so that repeats still hide among the new work that gets no help.

    The task comes from `queue.with_details`.
    """
    is_fresh = task.state == Task.State.OPEN and not task.revision and not task.practice
    has_points = bool(scheme_of(task.scheme_version_id).names)
    return vars(task)["has_earlier"] and is_fresh and has_points and queue.may_be_helped(project, task)


def carry_over(project: Project, task: Task) -> list[marks.Mark]:
    """The points that lie in the image, each with `doubtful`. From now on they count as proposed."""
    row = Task.objects.filter(pk=task.pk)
    if not any(is_offered(project, now) for now in queue.with_details(row)):
        # One answer for every cause, so that it gives no repeat away.
        raise Conflict(_("On this image no points can be carried over. Place each one yourself."))
    scheme = scheme_of(task.scheme_version_id)
    for source in earlier.annotations(task)[:TRIES]:
        if carried := _carried(source, task.target, scheme):
            row.filter(revision=0).update(carried=carried)
            return carried
    raise Conflict(_("This photo does not match your earlier ones of this subject. Nothing was placed."))


def as_array(carried: list[marks.Mark] | None, scheme: Scheme) -> Array:
    """In the order of any version of the scheme."""
    points = blank(len(scheme.names), UNASKED)
    for mark in carried or ():
        if (row := scheme.index.get(mark["name"])) is not None:
            points[row] = mark["x"], mark["y"], mark["visibility"]
    return points


def _carried(source: Annotation, target: Target, scheme: Scheme) -> list[marks.Mark]:
    there, here = Crop.of(source.target), Crop.of(target)
    points = there.into(source.array(scheme))
    stickers = points[:, :2] if hasattr(source.target.image, "as_stickered") else None
    try:
        found = registration.carry(limbs.pixels(there), limbs.pixels(here), points[:, :2], stickers=stickers)
    except limbs.Unreadable:
        return []
    if found is None:
        return []
    inside = placed(points) & ((found.xy >= 0) & (found.xy <= here.size)).all(axis=1)
    moved = here.back(np.column_stack([found.xy, np.where(inside, points[:, 2], UNASKED)])).round(2)
    doubts = (found.confidence[inside] < DOUBTFUL).tolist()
    named = marks.to_marks(moved, scheme.names)
    return [mark | {"doubtful": doubt} for mark, doubt in zip(named, doubts, strict=True)]
