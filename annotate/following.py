"""Points that follow by the scheme's rules from the landmarks that an expert places."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from acumark import rules
from acumark.errors import Conflict
from acumark.points import UNASKED, Array, blank, from_bytes, placed, to_bytes
from acumark.schemes import Scheme
from annotate import marks
from annotate.annotations import lock_targets
from annotate.models import Task
from projects.models.projects import scheme_of


def with_anchors(
    scheme: Scheme, anchors: list[str], proposal: Array | None
) -> tuple[list[str], Array | None]:
    """A task's anchors and proposal. Points follow unless a predictor has placed them itself."""
    if proposal is None or not anchors:
        return anchors, proposal
    derived = np.array([name in scheme.rules for name in scheme.names])
    if placed(proposal)[derived].any():
        return [], proposal
    return anchors, np.where(derived[:, None], blank(1, UNASKED), proposal)


@transaction.atomic
def follow(task: Task, points: Sequence[Any]) -> list[marks.Mark]:
    """The points that follow from these and are not among them. They become part of the task's proposal."""
    lock_targets([task.target_id])
    task.refresh_from_db(fields=["anchors", "proposal", "scheme_version"])
    if not task.anchors:  # one answer for every cause, so that it gives no repeat away
        raise Conflict(_("On this image no points follow by rule. Place each one yourself."))
    scheme, size = scheme_of(task.scheme_version_id), (task.target.image.width, task.target.image.height)
    own = marks.to_array(points, scheme, size)
    followed = rules.follow(scheme, own)
    given = placed(followed) & (own[:, 2] == UNASKED)
    followed[~((followed[:, :2] >= 0) & (followed[:, :2] <= size)).all(axis=1)] = blank(1)
    nothing = blank(len(own), UNASKED)
    if given.any():
        proposal = np.where(given[:, None], followed, from_bytes(task.proposal) if task.proposal else nothing)
        Task.objects.filter(pk=task.pk).update(proposal=to_bytes(proposal))
    return marks.to_marks(np.where(given[:, None], followed, nothing), scheme.names)
