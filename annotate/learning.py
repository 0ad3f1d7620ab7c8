"""What follows by itself once a project has a locator: retraining as labels grow, proposals for new images."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Max

from annotate import consensus, locating, training, twins
from annotate.models import Preannotation
from projects import tallies
from projects.jobs import queueing
from projects.jobs.progress import Progress
from projects.models import Project

FIRST_STEP = 5


def refresh(project: Project, progress: Progress) -> dict[str, Any]:
    """The routine job that follows a finished target, an import or a change of settings."""
    result = consensus.refresh_consensus(project, progress)
    twins.carry_later(project)
    now = locating.standing(project)
    if project.keep_learning and now.locator:
        _catch_up(project, now)
    return result


def settled_count(project: Project) -> int:
    return _settled(project)["count"] + _settled_twins(project)["count"]


@tallies.summed
def _settled(project: Project, part: tallies.Part) -> Iterable[dict[str, Any]]:
    return part.of(training.settled(project)).annotate(count=Count("pk"))


@tallies.summed
def _settled_twins(project: Project, part: tallies.Part) -> Iterable[dict[str, Any]]:
    return part.of(training.settled_twins(project), "source_id").annotate(count=Count("pk"))


def next_step(learned_from: int) -> int:
    """The number of settled targets at which to train again: 5, 10, 20, 40 and so on."""
    return FIRST_STEP << (learned_from // FIRST_STEP).bit_length()


def _catch_up(project: Project, now: Preannotation) -> None:
    """Each is noted as it is queued, so that a job that fails is not queued again after every submit."""
    last = project.targets.filter(pk__gt=now.last_target).aggregate(last=Max("pk"))["last"]
    if last:
        locating.note(project, last_target=last)
        locating.propose_later(project)
    count = settled_count(project)
    if count >= next_step(now.learned_from):
        locating.note(project, learned_from=count)
        queueing.start(project, "train", automatic=True)
