"""The answers of a model that the project holds: stored predictions, or a locator that is run now."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.metrics import Detections
from acumark.metrics.inputs import UNLABELLED
from acumark.points import Array, placed, rearrange
from annotate import limbs, locating
from annotate.models import Predictor, unpack
from annotate.proposing import MAX_THREADS
from datasets.evaluating.ground import Ground, Item
from projects.bulk import batches
from projects.jobs.progress import Progress
from projects.models import Image, Project, Target
from projects.models.projects import scheme_of

Answer = tuple[Array, int, float, int]
"""Points in the release's order, their image, a score, and the row of their target."""


def choices(project: Project) -> list[str]:
    usable = project.predictors.exclude(file="", predicted=None)
    return sorted(set(usable.values_list("name", flat=True)))


def find(project: Project, name: str) -> Predictor:
    """The locator of that name, or else the outside model."""
    if project.predictors.filter(name=name).exclude(file="").exists():
        return locating.best_locator(project, name)
    if predictor := project.predictors.filter(name=name).exclude(predicted=None).first():
        return predictor
    known = choices(project)
    message = _("The project has no model or locator called “{name}”. It has: {known}")
    raise Refusal(message.format(name=name[:100], known=", ".join(known) or "-"))


def stored(ground: Ground, predictor: Predictor) -> Detections:
    answers = []
    for images in batches(ground.numbers):
        rows = predictor.predictions.filter(target__image__in=images).order_by("target__label")
        fields = ["target__image", "target__label", "points", "scheme_version", "confidence"]
        for image, label, data, version, scores in rows.values_list(*fields):
            score = float(np.mean(list(scores.values()))) if scores else 1.0
            row = ground.rows.get((image, label), UNLABELLED)
            answers.append((unpack(data, version, ground.scheme), ground.numbers[image], score, row))
    if not answers:
        message = _("“{name}” has no predictions for any image of this split.")
        raise Refusal(message.format(name=predictor.name))
    return _detections(ground, answers)


def located(ground: Ground, predictor: Predictor, progress: Progress) -> tuple[Detections, float]:
    """As it would propose them. With the median of the seconds that one target takes, decoding included."""
    names, project = scheme_of(predictor.scheme_version_id).names, ground.release.project
    if not set(names) & set(ground.scheme.names):
        raise Refusal(_("The locator knows none of this release's points."))
    with locating.downloads(True, progress):
        model = locating.loaded(predictor)
        model.predict(np.zeros((64, 64, 3), np.uint8))  # any weights are loaded before the clock runs
    seconds = []

    def locate(row: int) -> list[Answer]:
        item, began = ground.items[row], time.perf_counter()
        try:
            found = limbs.find(model, _target(project, item))
        except limbs.Unreadable as error:
            raise Refusal(f"{item.name}: {error}") from error
        seconds.append(time.perf_counter() - began)
        # With no box to say which limb is meant, position decides.
        target = row if item.record.box else UNLABELLED
        return [
            (
                rearrange(one.points, names, ground.scheme.names),
                item.picture.number,
                float(one.confidence[placed(one.points)].mean()),
                target,
            )
            for one in found
        ]

    answers: list[Answer] = []
    progress.begin(_("Locating points"), len(ground.items))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
        for rows in batches(range(len(ground.items)), 16):
            answers += chain.from_iterable(pool.map(locate, rows))
            progress.advance(len(rows))
    return _detections(ground, answers), float(np.median(seconds))


def _target(project: Project, item: Item) -> Target:
    """As the release froze it, whatever has become of it since."""
    width, height = item.picture.size
    image = Image(project=project, sha256=item.picture.key, width=width, height=height)
    return Target(image=image, box=item.record.box, side=item.record.side)


def _detections(ground: Ground, answers: Sequence[Answer]) -> Detections:
    rows = [
        (np.where(placed(points)[:, None], points[:, :2], np.nan), *rest)
        for points, *rest in answers
        if placed(points).any()
    ]
    return Detections.from_rows(rows, len(ground.scheme.names))
