"""Keeping the stored consensus up to date: in full, or for the targets that changed. No annotation is altered."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from django.utils.translation import gettext as _

from acumark.consensus import Method
from annotate import ratings
from annotate.annotations import lock_targets
from annotate.merging import Merger
from annotate.models import Annotation, Consensus, Limits
from annotate.regions import reading
from projects import tallies
from projects.bulk import batches
from projects.jobs.progress import Progress
from projects.models import Project, Target

SETTLED_AFTER = 50
"""Targets that were rated more than once. Until then, each new one moves the guard's limits noticeably."""
SAMPLE = 10_000
"""With more targets, the limits are measured on so many, and targets are merged batch by batch, to save memory."""
FLAGS = ("disputed", "unsettled", "to_review", "sent_back")
FIELDS = [field.attname for field in Consensus._meta.concrete_fields if not field.primary_key]


class FullRun(NamedTuple):
    loaded: ratings.Loaded
    """What the limits were measured on."""
    waiting: int


def of_project(project: Project) -> QuerySet[Consensus]:
    return Consensus.objects.filter(target__project=project, target__image__excluded=False)


def counts(project: Project) -> dict[str, int]:
    found = _counts(project)
    return {"targets": found["targets"], **{flag: found[f"_{flag}"] for flag in FLAGS}}


@tallies.summed
def _counts(project: Project, part: tallies.Part) -> Iterable[dict[str, Any]]:
    flagged = {f"_{flag}": Count("pk", filter=Q((flag, True))) for flag in FLAGS}
    return part.of(of_project(project)).annotate(targets=Count("pk"), **flagged)


def compute_consensus(project: Project, progress: Progress, method: str | None = None) -> dict[str, Any]:
    """Measure the guard's limits and merge every target afresh. A `method` becomes the project's."""
    if method:
        project.consensus_method = Method(method).value
        project.save(update_fields=["consensus_method"])
    waiting = merge_afresh(project, progress).waiting
    return counts(project) | {"waiting": waiting, "method": project.consensus_method}


def merge_afresh(project: Project, progress: Progress) -> FullRun:
    progress.begin(_("Reading annotations"))
    # Read first: a target that changes from here on is left to the update that follows its change.
    changes = dict(_annotated(project).order_by("pk").values_list("pk", "changes"))
    sample = _sample(project) if len(changes) > SAMPLE else None
    merger = Merger(project, ratings.load(project, sample))
    sizes = [_tally(merger)] if sample is None else []
    progress.begin(_("Averaging the raters"), len(changes))
    for ids in _batches(project, changes):
        part = merger
        if sample is not None:
            part = Merger(project, ratings.load(project, ids), merger.usual)
            sizes.append(_tally(part))
        part.prepare(ids)
        _store(part, {pk: changes[pk] for pk in ids})
        progress.advance(len(ids))
    compared, waiting = np.sum(sizes, axis=0).tolist()
    named = zip(project.scheme.all_names, merger.usual.tolist(), strict=True)
    shares = {name: share for name, share in named if not np.isnan(share)}
    stored = {"shares": shares, "settings": _settings(project), "based_on": compared, "updates": 0}
    Limits.objects.update_or_create(project=project, defaults=stored)
    return FullRun(merger.loaded, waiting)


def _batches(project: Project, target_ids: Iterable[int]) -> Iterable[list[int]]:
    """Outlines take longer to merge and to store, and submits wait while a batch is stored."""
    return batches(target_ids, reading.AT_ONCE) if project.scheme.regions else batches(target_ids)


def _tally(merger: Merger) -> tuple[int, int]:
    """How many targets were rated more than once, and how many are short of raters."""
    compared = np.bincount(merger.loaded.ratings.target) > 1
    return int(compared.sum()), int((merger.votes.sizes() < merger.project.raters).sum())


def _sample(project: Project) -> list[int]:
    """Evenly spread over the targets that were rated more than once."""
    counted = Annotation.objects.filter(target__in=_annotated(project), current=True, rater__excluded=False)
    several = counted.values("target").annotate(count=Count("pk")).filter(count__gt=1)
    ids = list(several.order_by("target").values_list("target", flat=True))
    return reading.evenly(ids, SAMPLE)


def refresh_consensus(project: Project, progress: Progress) -> dict[str, Any]:
    """Merge the targets that changed. The limits are measured again each time that their basis has doubled."""
    if project.scheme_version_id is None:
        return {}
    ids, limits = list(_stale(project).values_list("pk", flat=True)), _limits(project)
    if limits is None:
        return compute_consensus(project, progress)
    updates = limits.updates + sum(_count_compared(batch) for batch in batches(ids))
    if updates > (limits.based_on if limits.based_on >= SETTLED_AFTER else 0):
        return compute_consensus(project, progress)
    for batch in _batches(project, ids):
        update_targets(project, batch)
    Limits.objects.filter(project=project).update(updates=updates)
    return {}


def _count_compared(target_ids: Sequence[int]) -> int:
    annotations = Annotation.objects.filter(target__in=target_ids, current=True).values("target")
    return annotations.annotate(count=Count("pk")).filter(count__gt=1).count()


def is_outdated(project: Project) -> bool:
    if project.scheme_version_id is None:
        return False
    return _stale(project).exists() or (_limits(project) is None and _annotated(project).exists())


@transaction.atomic
def update_targets(project: Project, target_ids: Sequence[int]) -> None:
    """Merge these targets under the stored limits, at a cost that does not depend on the project's size."""
    lock_targets(target_ids)
    merger = merge_targets(project, target_ids)
    merger.prepare(target_ids)
    _store(merger, dict(Target.objects.filter(pk__in=target_ids).values_list("pk", "changes")))


def merge_targets(project: Project, target_ids: Sequence[int]) -> Merger:
    """Callers hold locks, so this never starts a full run: limits of earlier settings serve until the next."""
    shares = Limits.objects.filter(project=project).values_list("shares", flat=True).first()
    if shares is None:
        usual = Merger(project, ratings.load(project)).usual
    else:
        usual = np.array([shares.get(name, np.nan) for name in project.scheme.all_names])
    return Merger(project, ratings.load(project, target_ids), usual)


def _annotated(project: Project) -> QuerySet[Target]:
    return project.targets.filter(changes__gt=0, image__excluded=False)


def _stale(project: Project) -> QuerySet[Target]:
    return project.targets.filter(changes__gt=F("merged"), image__excluded=False)


def _settings(project: Project) -> list[object]:
    return [project.scheme_version_id, project.raters, project.consensus_method, project.mm_per_px]


def _limits(project: Project) -> Limits | None:
    limits = Limits.objects.filter(project=project).first()
    return limits if limits and limits.settings == _settings(project) else None


@transaction.atomic
def _store(merger: Merger, changes: Mapping[int, int]) -> None:
    lock_targets(changes)
    now = Target.objects.filter(pk__in=changes).values_list("pk", "changes")
    ids = [pk for pk, count in now if count == changes[pk]]
    rows = merger.rows(ids)
    stored = {pk: values for pk, *values in Consensus.objects.filter(pk__in=ids).values_list("pk", *FIELDS)}
    changed = [row for row in rows if stored.pop(row.pk, None) != [getattr(row, field) for field in FIELDS]]
    Consensus.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["target"], update_fields=FIELDS
    )
    if stored:  # what is left has too few raters now
        Consensus.objects.filter(pk__in=stored).delete()
    tallies.stamp_targets([*stored, *(row.pk for row in changed)])
    Target.objects.filter(pk__in=ids, changes__gt=F("merged")).update(merged=F("changes"))
