"""Scoring a file or a stored model against a release, as a job."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils.translation import gettext as _

from acumark import metrics
from acumark.errors import Refusal, Skip, too_large
from acumark.formats import fields
from acumark.formats.document import Document
from acumark.formats.sheets import MAX_BYTES
from annotate.models import Predictor
from datasets import releases
from datasets.evaluating import attributes, board, depth, entries, predictors, regions
from datasets.evaluating.ground import Ground, check_split
from datasets.models import Evaluation, Release
from datasets.models.evaluations import MAX_MODEL_NAME
from projects import outages, storage
from projects.access import Can, Viewer
from projects.jobs import queueing
from projects.jobs.progress import Interrupted, Progress
from projects.models import Job, Project

WORST = 12
SKIPS_OF_A_CAUSE, MAX_SKIPS = 20, 1000
FAR = 0.25
"""A median error above this share of the normalising length is more likely a slip than a model."""


def start_evaluation(
    viewer: Viewer,
    file: UploadedFile | None = None,
    origins: UploadedFile | None = None,
    model: str = "",
    version: int | None = None,
    split: str = "test",
    **options: Any,
) -> Job:
    """`options` are `name` and `trained_on_split`."""
    project = viewer.project
    if bool(file) == bool(model):
        raise Refusal(_("Give either a file of predictions or the name of a stored model."))
    release = releases.find(project, version)
    check_split(release, split)  # refuse now what the job would refuse
    if file:
        sent = [each for each in (file, origins) if each]
        _check_size(max(each.size or 0 for each in sent))
        options["uploads"] = [
            default_storage.save(storage.new_path(project.pk, "evaluations"), each) for each in sent
        ]
        options["file"] = fields.shown(file.name)
    else:
        viewer.require(Can.MANAGE)
        options["model"] = predictors.find(project, model).name
    options |= {"version": release.version, "split": split, "opaque": not viewer.can(Can.MANAGE)}
    return queueing.start(project, "evaluate", viewer.user, **options)


def evaluate(
    project: Project,
    progress: Progress,
    file: str = "",
    origins: str = "",
    uploads: Sequence[str] = (),
    **asked: Any,
) -> dict[str, Any]:
    """The job. `uploads` in the storage stand for the two paths, and are deleted unless it may run again."""
    contents = map(storage.read, uploads) if uploads else map(_read, filter(None, (file, origins)))
    try:
        return _evaluate(project, progress, Path(file).name, contents, **asked)
    except Exception as error:
        if isinstance(error, Interrupted) or outages.behind(error):
            uploads = ()
        raise
    finally:
        for path in uploads:
            default_storage.delete(path)


def score_predictor(
    release: Release, predictor: Predictor, progress: Progress, split: str = "test", name: str = ""
) -> Evaluation:
    """Put a locator or an outside model's stored predictions on the leaderboard.

    A locator is run on the split, and its evaluation has `seconds` and `size`.
    """
    ground = Ground.of(release, split)
    return _store(ground, entries.from_predictor(ground, predictor, name, progress), progress)


def _evaluate(
    project: Project,
    progress: Progress,
    file: str,
    contents: Iterator[bytes],
    model: str = "",
    name: str = "",
    version: int | None = None,
    split: str = "test",
    trained_on_split: bool = False,
    opaque: bool = False,
) -> dict[str, Any]:
    skips: list[Skip] = []
    done = Evaluation.objects.filter(job=progress.job_id).first() if progress.job_id else None
    if not (evaluation := done):  # if there is one, the job died after its work was stored
        progress.begin(_("Reading the release"))
        ground, name = Ground.of(releases.find(project, version), split), fields.name(name, MAX_MODEL_NAME)
        if model:
            entry = entries.from_predictor(ground, predictors.find(project, model), name, progress)
        else:
            progress.begin(_("Reading the predictions"))
            entry, skips = entries.from_file(
                ground, Document(file, next(contents)), next(contents, None), name, opaque
            )
        evaluation = _store(ground, entry, progress, trained_on_split)
    report = board.describe(evaluation, opaque)
    return report | {"skipped": [asdict(skip) for skip in _condensed(skips)], "headline": _headline(report)}


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise too_large(MAX_BYTES)


def _read(path: str) -> bytes:
    with Path(path).open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    _check_size(len(data))
    return data


def _store(
    ground: Ground, entry: entries.Entry, progress: Progress, declared_seen: bool = False
) -> Evaluation:
    if not (ground.truth.placed.any() or any(any(each.values()) for each in ground.regions.regions)):
        raise Refusal(_("No target of this split has any point to score against."))
    progress.begin(_("Scoring"))
    groups = attributes.groups(ground)
    scored = metrics.evaluate(ground.truth, entry.detections, rows := [group.rows for group in groups])
    depth.add_figures(ground, scored, entry.positions, progress)
    evaluation = Evaluation(
        release=ground.release,
        split=ground.split,
        sender_id=Job.objects.filter(pk=progress.job_id or 0).values_list("user", flat=True).first(),
        figures=board.without_details(scored.figures, "points"),
        details={
            "points": scored.figures["points"],
            "attributes": [
                {"attribute": group.attribute, "value": group.value, "public": group.is_public, **figures}
                for group, figures in zip(groups, scored.groups, strict=True)
            ],
            "worst": [_worst(ground, scored, row) for row in scored.worst(WORST).tolist()],
            "notes": entry.notes + _warnings(scored),
        },
        errors=scored.errors.to_bytes(),
        seen_subjects=entry.seen_subjects,
        declared_seen=declared_seen,
        seconds=entry.seconds,
        size=entry.size,
        job_id=progress.job_id,
    )
    if ground.scheme.regions:
        _add_regions(
            evaluation, ground, scored, metrics.evaluate_regions(ground.regions, entry.segments, rows)
        )
    with transaction.atomic():
        ground.release.project.lock()
        rivals = ground.release.evaluations.filter(split=ground.split)
        own = rivals.filter(name=entry.name, sender=evaluation.sender_id).only("figures")
        # Sending the same again replaces it. Other predictions under a name that is taken get a row of their own.
        rivals.filter(pk__in=[row.pk for row in own if row.figures == evaluation.figures]).delete()
        evaluation.name = board.free_name(entry.name, rivals.values_list("name", flat=True))
        evaluation.save()
    return evaluation


def _add_regions(
    evaluation: Evaluation, ground: Ground, scored: metrics.Scored, drawn: metrics.ScoredRegions
) -> None:
    """The worst targets are those of the points, unless the model gives none."""
    details, has_points = evaluation.details, evaluation.figures["mean_error"] is not None
    evaluation.figures["regions"] = board.without_details(drawn.figures, "by_name")
    evaluation.errors = replace(scored.errors, dice=drawn.dice).to_bytes()
    details["regions"] = drawn.figures["by_name"]
    for group, figures in zip(details["attributes"], drawn.groups, strict=True):
        group["regions"] = figures
    rows = (scored.worst(WORST).tolist() if has_points else []) or regions.worst(drawn, WORST)
    details["worst"] = [_worst(ground, scored, row) | regions.about(ground, drawn, row) for row in rows]
    details["notes"] += regions.warnings(drawn)


def _worst(ground: Ground, scored: metrics.Scored, row: int) -> dict[str, Any]:
    px, mm = scored.errors.px[row], scored.errors.mm[row]

    def mean(errors: np.ndarray) -> float | None:
        return float(known.mean()) if len(known := errors[np.isfinite(errors)]) else None

    return {
        "item": ground.items[row].record.key,
        "mean_error": mean(px),
        "mean_error_mm": mean(mm),
        "missing": int(np.isinf(px).sum()),
        "predicted": [None if np.isnan(xy[0]) else xy for xy in scored.predicted[row].round(1).tolist()],
    }


def _warnings(scored: metrics.Scored) -> list[str]:
    shares = scored.errors.shares[np.isfinite(scored.errors.shares)]
    if not len(shares) or np.median(shares) <= FAR:
        return []
    return [
        _(
            "Most points lie far from the truth. Are they in pixels of the whole, upright image, "
            "in the scheme's order, and made for this release?"
        )
    ]


def _condensed(skips: Sequence[Skip]) -> list[Skip]:
    """A wrong name in every target of a large file must not bury the other causes."""
    counts: Counter[str] = Counter()
    kept: list[Skip] = []
    for skip in sorted(skips, key=lambda skip: skip.row or 0):
        counts[skip.cause] += 1
        if counts[skip.cause] <= SKIPS_OF_A_CAUSE and len(kept) < MAX_SKIPS:
            kept.append(skip)
    if len(kept) < len(skips):
        kept.append(Skip(skips[0].file, _("And {count} more.").format(count=len(skips) - len(kept))))
    return kept


def _headline(report: dict[str, Any]) -> str:
    error = _("Mean error: {error:.2f} px.").format(error=report["mean_error"] or 0)
    drawn = _("Dice: {dice:.3f}. Missing regions: {missing} of {count}.")
    sentences = [
        f"{report['name']}:",
        *([] if report["mean_error"] is None else [error]),
        *([_("Missing points: {missing} of {count}.").format_map(report)] if report["count"] else []),
        *([drawn.format_map(report["regions"])] if report.get("regions", {}).get("count") else []),
        _("Rank: {rank}.").format_map(report)
        if report["rank"]
        else _("Not ranked: trained on scored subjects."),
    ]
    return " ".join(sentences)
