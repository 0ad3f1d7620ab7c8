"""Gold targets, on which a new expert practises before any of their work counts."""

from collections.abc import Iterable

import numpy as np
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark.errors import Conflict, Refusal
from acumark.points import UNASKED, Array, normalising_length, placed, to_bytes
from acumark.ratings import lengths
from acumark.regions import Regions, to_json
from annotate import consensus
from annotate.models import Annotation, Draft, Gold, Rater, Task, Trial
from annotate.regions import practice
from projects import audit
from projects.access import Can, Viewer
from projects.models import Image, Project, Target
from projects.models.projects import scheme_of

MISSED_SHARE = 0.1
"""Of the points and regions, this many may be placed where gold has none, or the reverse."""


def targets(project: Project) -> QuerySet[Target]:
    """Gold rests while one of its raters is excluded, or the scheme has none of its points and regions left."""
    names = set(project.scheme.all_names) if project.scheme_version_id else set()
    versions = Gold.objects.filter(scheme_version__project=project).values_list("scheme_version", flat=True)
    usable = [version for version in versions.distinct() if names & set(scheme_of(version).all_names)]
    doubted = Annotation.objects.filter(target=OuterRef("pk"), rater__excluded=True)
    return Target.objects.filter(~Exists(doubted), gold__scheme_version__in=usable, image__excluded=False)


@transaction.atomic
def set_gold(project: Project, images: Iterable[Image], gold: bool) -> None:
    for image in images:
        Gold.objects.filter(target__image=image).delete()
        audit.record("gold", project, image=image.pk, gold=gold)
        if not gold:
            continue
        consensus.update_targets(project, list(image.targets.values_list("pk", flat=True)))
        truths = consensus.of_project(project).filter(target__image=image, unsettled=False)
        if not truths:
            raise Refusal(_("{name} has no settled consensus to practise on.").format(name=image.name))
        for truth in truths:
            Gold.objects.create(
                target_id=truth.pk,
                scheme_version_id=truth.scheme_version_id,
                points=truth.points,
                regions=truth.regions,
            )


def passes(project: Project, rater: Rater) -> tuple[int, int]:
    """How many trials the rater has passed, and how many they need."""
    passed = Trial.objects.filter(task__rater=rater, passed=True).count()
    return passed, min(project.gold_passes, targets(project).count())


def update_standing(viewer: Viewer, rater: Rater) -> None:
    """Only an expert who is new to the project practises, and only if it has gold targets."""
    if rater.qualified:
        return
    is_known = viewer.can(Can.MANAGE) or (rater.qualified is None and rater.annotations.exists())
    passed, needed = passes(viewer.project, rater)
    rater.qualified = is_known or passed >= needed
    rater.save(update_fields=["qualified"])


def judge(viewer: Viewer, task: Task, version_id: int, points: Array, regions: Regions) -> None:
    """A trial has one try: its feedback shows the answer."""
    if earlier := Trial.objects.filter(task=task).first():
        if (bytes(earlier.points), earlier.regions) != (to_bytes(points), to_json(regions)):
            raise Conflict(_("A practice image has one try."))
        return
    Rater.objects.select_for_update(no_key=True).get(pk=task.rater_id)  # before the task: see `lock_targets`
    Task.objects.filter(pk=task.pk).update(
        state=Task.State.SUBMITTED, since=timezone.now(), leased_until=None
    )
    Draft.objects.filter(task=task).delete()
    scheme, image = scheme_of(version_id), task.target.image
    if gold := Gold.objects.filter(target__in=targets(viewer.project).filter(pk=task.target_id)).first():
        truth = gold.array(scheme)
        length = np.nan_to_num(
            normalising_length(truth[:, :2], scheme.normalising_pair), nan=np.hypot(image.width, image.height)
        )
        errors = lengths(points[:, :2] - truth[:, :2])[placed(points) & placed(truth)]
        error = float(errors.mean() / length) if len(errors) else None
        asked, outlines = truth[:, 2] != UNASKED, gold.outlines(scheme)
        verdict = practice.judge(viewer.project, regions, outlines)
        wrong = (placed(points) != placed(truth))[asked].sum() + len(verdict.missed)
        is_complete = wrong / max(asked.sum() + len(outlines), 1) <= MISSED_SHARE
        is_close = (error or 0) <= viewer.project.gold_tolerance_percent / 100 and verdict.is_close
        stored = {"scheme_version_id": version_id, "points": to_bytes(points), "truth": to_bytes(truth)}
        drawn = {"regions": to_json(regions), "true_regions": to_json(outlines)}
        Trial.objects.create(task=task, error=error, passed=bool(is_complete and is_close), **stored, **drawn)
    update_standing(viewer, task.rater)
