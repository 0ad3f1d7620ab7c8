"""The job that proposes points for unfinished targets."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Exists, Max, OuterRef
from django.utils.translation import gettext as _

from acumark import locators, weights
from acumark.errors import Conflict, Refusal, Skip
from annotate import limbs, locating, predictions, training
from annotate.annotations import lock_targets
from annotate.models import Decline, Prediction, Predictor, Task
from projects.actions.images import TargetShape, set_targets
from projects.bulk import batches
from projects.jobs import chunks
from projects.jobs.progress import Progress
from projects.models import Project, Target
from projects.models.projects import scheme_of

BATCH = 32
MAX_THREADS = 8
LEAST_CHUNK, LARGEST_CHUNK = 4, 8 * BATCH

Found = list[tuple[Target, list[locators.Proposal]]]


def preannotate(
    project: Project, progress: Progress, locator: str | None = None, automatic: bool = False
) -> dict[str, Any]:
    """An automatic run trains nothing, downloads nothing, and leaves the manager's choice alone."""
    locating.require_points(project)
    with locating.downloads(not automatic, progress):
        predictor = _at_hand(project) if automatic else _asked_for(project, progress, locator)
        if not set(scheme_of(predictor.scheme_version_id).names) & set(project.scheme.names):
            raise Refusal(_("The locator knows none of the current scheme's points. Train it again."))
        # Any weights are fetched, or missed, here: with progress, and before the earlier proposals go.
        locating.loaded(predictor).predict(np.zeros((64, 64, 3), np.uint8))
        now = locating.standing(project)
        if not (automatic and now.pinned):
            locating.show(project, predictor, pinned=predictor != now.locator)
        return _propose(project, predictor, progress, may_fetch=not automatic)


def _propose(project: Project, predictor: Predictor, progress: Progress, may_fetch: bool) -> dict[str, Any]:
    locating.note(project, last_target=project.targets.aggregate(last=Max("pk", default=0))["last"])
    unfinished = project.targets.filter(
        rater_count__lt=project.raters, image__excluded=False, image__as_clean=None
    )
    unseen = unfinished.exclude(predictions.has_learned(predictor))
    has_proposal, is_declined = _answered(predictor)
    ids = list(unseen.filter(~has_proposal, ~is_declined).order_by("pk").values_list("pk", flat=True))
    progress.begin(_("Proposing points"), len(ids))
    tasks = (
        {"locator": predictor.pk, "ids": part, "may_fetch": may_fetch}
        for part in chunks.split(ids, progress, LEAST_CHUNK, LARGEST_CHUNK)
    )
    skips: list[Skip] = []
    added = 0
    for result in chunks.spread(project, progress, propose_for, tasks):
        added += result["added"]
        skips += (Skip(**skip) for skip in result["skipped"])
    predictions.rewind_queue(project)
    return {
        "locator": predictor.name,
        "predicted": unseen.filter(has_proposal).count(),
        "failed": unseen.filter(is_declined).count() + len(skips),
        "withheld": unfinished.count() - unseen.count(),
        "new_targets": added,
        "skipped": [asdict(skip) for skip in dict.fromkeys(skips)],
    }


def propose_for(
    project: Project, progress: Progress, locator: int, ids: Sequence[int], may_fetch: bool
) -> dict[str, Any]:
    """One chunk. Another machine has to find the locator's weights for itself."""
    if (predictor := project.predictors.filter(pk=locator).first()) is None:
        raise _replaced()
    has_proposal, is_declined = _answered(predictor)
    left = Target.objects.filter(~has_proposal, ~is_declined, pk__in=ids)
    left_ids = list(left.order_by("pk").values_list("pk", flat=True))
    progress.advance(len(ids) - len(left_ids))
    skips: list[Skip] = []
    with weights.fetching(may_fetch):
        model = locating.loaded(predictor)
        added = sum(_store(project, predictor, found) for found in _looks(model, left_ids, progress, skips))
    return {"added": added, "skipped": [asdict(skip) for skip in skips]}


def _answered(predictor: Predictor) -> list[Exists]:
    """Whether a target has its proposal, and whether it was declined."""
    tables = (Prediction.objects, Decline.objects)
    return [Exists(rows.filter(target=OuterRef("pk"), predictor=predictor)) for rows in tables]


def _replaced() -> Conflict:
    return Conflict(_("A better locator has replaced this one meanwhile."))


def _at_hand(project: Project) -> Predictor:
    now = locating.standing(project)
    if now.pinned and now.shown and now.shown.file:
        return now.shown
    return _in_use(project)


def _in_use(project: Project) -> Predictor:
    """Rules are taken afresh from the scheme, which may have changed."""
    in_use = locating.standing(project).locator
    return in_use if in_use and in_use.name != locating.RULES else locating.rules_locator(project)


def _asked_for(project: Project, progress: Progress, name: str | None) -> Predictor:
    """The named locator or the best, trained first if there are labels that nothing has learned from."""
    if name == locating.RULES:
        return locating.rules_locator(project)
    if name:
        locators.check_name(name)
        if not locating.has_plain(project, name):
            training.train(project, progress, name)
        return locating.best_locator(project, name)
    now = locating.standing(project)
    if locating.has_labels(project) and not (now.locator and now.learned_from):
        try:
            training.train(project, progress)
        except Refusal:
            if not locating.has_rules(project):
                raise
    return _in_use(project)


def _looks(
    model: locators.Locator, ids: Sequence[int], progress: Progress, skips: list[Skip]
) -> Iterator[Found]:
    """Batch by batch. The threads are at work on the next while the caller stores one."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS))
    pending: list[tuple[Target, Future[list[locators.Proposal]]]] = []
    try:
        for batch in [*batches(ids, BATCH), []]:
            rows = Target.objects.filter(pk__in=batch).select_related("image").order_by("pk")
            earlier, pending = pending, [(row, pool.submit(limbs.find, model, row)) for row in rows]
            found: Found = []
            for target, look in earlier:
                try:
                    found.append((target, look.result()))
                except limbs.Unreadable as error:
                    skips.append(Skip(target.image.name, str(error)))
                progress.advance()
            if found:
                yield found
    finally:
        pool.shutdown(cancel_futures=True)


@transaction.atomic
def _store(project: Project, predictor: Predictor, found: Found) -> int:
    """Returns how many targets were added. The project's lock keeps the queue from handing any out meanwhile."""
    project.lock()
    if not project.predictors.filter(pk=predictor.pk).exists():
        raise _replaced()
    ids = [target.pk for target, _proposals in found]
    lock_targets(ids)
    boxes = dict(Target.objects.filter(pk__in=ids).values_list("pk", "box"))
    untouched = _untouched(project, predictor, ids)
    placed: list[tuple[int, locators.Proposal]] = []
    declines, added = [], 0
    for target, proposals in found:
        if target.pk not in boxes or boxes[target.pk] != target.box:
            continue  # a manager has changed it meanwhile
        if len(proposals) == 1:
            placed.append((target.pk, proposals[0]))
        elif proposals and target.pk in untouched and (split := _split(project, target, proposals)):
            placed += zip(split, proposals, strict=True)
            added += len(split) - 1
        else:  # with several limbs, a guess could lead raters to different ones
            declines.append(Decline(target=target, predictor=predictor))
    _set_sides(project, [(pk, proposal) for pk, proposal in placed if pk in untouched])
    version_id = predictor.scheme_version_id or 0
    predictions.store_predictions(
        [
            predictions.prediction(predictor, pk, version_id, one.points, one.confidence, one.novelty)
            for pk, one in placed
        ]
    )
    if declines:
        Decline.objects.bulk_create(declines, ignore_conflicts=True)
        predictions.prioritise(project, [decline.target_id for decline in declines])
    return added


def _untouched(project: Project, predictor: Predictor, ids: Sequence[int]) -> set[int]:
    """Targets that are still as the import made them. Even a task with no draft may hold unsent work."""
    if locating.standing(project).shown != predictor:
        return set()
    others = Target.objects.filter(image=OuterRef("image")).exclude(pk=OuterRef("pk"))
    outside = Prediction.objects.filter(target=OuterRef("pk"), predictor__file="")
    plain = Target.objects.filter(pk__in=ids, label=Target.FIRST, box__isnull=True, side="", changes=0)
    handed_out = Task.objects.filter(target=OuterRef("pk"))
    return set(
        plain.filter(~Exists(handed_out), ~Exists(others), ~Exists(outside)).values_list("pk", flat=True)
    )


def _split(project: Project, whole: Target, proposals: Sequence[locators.Proposal]) -> list[int]:
    """Give each limb a target, and return their ids in the same order."""
    shapes = [
        TargetShape(id=None if place else whole.pk, box=proposal.box, side=_side(project, proposal))
        for place, proposal in enumerate(proposals)
    ]
    try:
        set_targets(whole.image, shapes)
    except Refusal:  # a box of a few pixels
        return []
    return list(whole.image.targets.order_by("pk").values_list("pk", flat=True))


def _set_sides(project: Project, placed: Sequence[tuple[int, locators.Proposal]]) -> None:
    for side in Target.Side.values:
        if ids := [pk for pk, proposal in placed if _side(project, proposal) == side]:
            Target.objects.filter(pk__in=ids).update(side=side)


def _side(project: Project, proposal: locators.Proposal) -> str:
    """A scheme with left and right points describes both sides, so its targets have none."""
    return proposal.side if limbs.is_clear(proposal) and not project.scheme.all_pairs else ""
