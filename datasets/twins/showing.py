"""A pair as its page and the API show it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from annotate import twins
from annotate.models import Carry
from projects.models import Project, Twin


def summary(project: Project) -> dict[str, int]:
    count = project.twins.count()
    return {"all": count, "held": twins.listed(project, "held").count()} if count else {}


def described(project: Project, pairs: Sequence[Twin]) -> list[dict[str, Any]]:
    """They come with their images."""
    carries = defaultdict(list)
    for carry in twins.current(project).filter(twin__in=[twin.pk for twin in pairs]).order_by("pk"):
        carries[carry.twin_id].append(carry)
    return [_one(twin, carries[twin.pk]) for twin in pairs]


def _one(twin: Twin, carries: Sequence[Carry]) -> dict[str, Any]:
    states = {carry.state for carry in carries}
    state = "waiting" if twin.clean_photo_id else "single"
    if states:
        state = "carried" if states <= {*Carry.RELEASED} else "held"
    return {
        "stickered": twin.pk,
        "stickered_name": twin.stickered.name,
        "clean": twin.clean_photo_id,
        "clean_name": twin.clean_photo and twin.clean_photo.name,
        "state": state,
        "failed": Carry.State.FAILED in states,
        "doubtful": [name for one in carries if one.state == Carry.State.DOUBTFUL for name in one.doubtful],
    }
