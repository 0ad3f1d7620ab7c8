"""Training a locator on the consensus, and proposing points with it."""

import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.db import transaction
from django.db.models import Count
from django.utils.translation import gettext as _

from acumark import locators
from acumark.errors import Refusal
from acumark.points import placed
from annotate import consensus
from annotate.crops import Crop
from annotate.models import Predictor
from annotate.predictions import prediction, store_predictions
from projects import storage
from projects.bulk import batches
from projects.jobs.progress import Progress
from projects.models import Image, Project, Target
from projects.models.projects import scheme_of


def train_locator(project: Project, progress: Progress, locator: str | None = None) -> dict[str, Any]:
    consensus.compute_consensus(project, progress)
    scheme, target_ids, examples = project.scheme, [], []
    settled = consensus.of_project(project).filter(unsettled=False).select_related("target__image")
    # Imported annotations bring boxes that new photos lack, and a locator must learn on what it will be shown.
    targets = project.targets.filter(image__excluded=False)
    all_boxed = not targets.filter(box__isnull=True).exists()
    shared = set(
        targets.values_list("image")
        .annotate(count=Count("pk"))
        .filter(count__gt=1)
        .values_list("image", flat=True)
    )
    for truth in settled.order_by("pk").iterator(2000):
        crop, points = (
            Crop.of(truth.target, boxed=all_boxed or truth.target.image_id in shared),
            truth.array(scheme),
        )
        if placed(points).any():
            target_ids.append(truth.pk)
            examples.append(locators.Example(crop.pixels, crop.into(points), _group(truth.target.image)))
    if not examples and settled.exists():
        raise Refusal(
            _("There is nothing to learn from: no annotation places any point of the current scheme.")
        )
    if not examples:
        message = _("There is nothing to learn from yet: no target has been annotated by {count} raters.")
        raise Refusal(message.format(count=project.raters))

    progress.begin(_("Training"))
    trained = locators.train(locator, examples, scheme, progress=progress.report)
    path = f"projects/{project.pk}/locators/{uuid.uuid4().hex}.npz"
    storage.write(path, trained.locator.to_bytes())
    with transaction.atomic():
        predictor = project.predictors.create(
            name=trained.name,
            file=path,
            scheme_version_id=project.scheme_version_id,
            held_out_error=trained.held_out_error,
        )
        predictor.trained_on.set([target_ids[place] for place in trained.used])
    return {"locator": trained.name, "examples": len(trained.used), "held_out_error": trained.held_out_error}


def best_locator(project: Project, name: str | None = None) -> Predictor:
    """The newest of each kind competes by its held-out error. Those of the current scheme come first."""
    trained = project.predictors.exclude(file="").order_by("pk")
    newest = {predictor.name: predictor for predictor in trained if name in (None, predictor.name)}
    if not newest and name:
        raise Refusal(_("No locator called “{name}” has been trained in this project.").format(name=name))
    if not newest:
        raise Refusal(_("No locator has been trained yet. Train one first."))
    return min(
        newest.values(),
        key=lambda predictor: (-(predictor.scheme_version_id or 0), predictor.held_out_error or float("inf")),
    )


def preannotate(project: Project, progress: Progress, locator: str | None = None) -> dict[str, Any]:
    predictor = best_locator(project, locator)
    if not set(scheme_of(predictor.scheme_version_id).names) & set(project.scheme.names):
        raise Refusal(_("The locator knows none of the current scheme's points. Train it again."))
    model = locators.load(predictor.name, storage.read(predictor.file))
    unfinished = project.targets.filter(rater_count__lt=project.raters, image__excluded=False)
    unfinished = unfinished.exclude(pk__in=predictor.trained_on.all())
    missing = list(
        unfinished.exclude(predictions__predictor=predictor).order_by("pk").values_list("pk", flat=True)
    )

    version_id, failed = predictor.scheme_version_id or 0, 0
    progress.begin(_("Proposing points"), len(missing))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for ids in batches(missing, 16):
            crops = {
                target.pk: Crop.of(target)
                for target in Target.objects.filter(pk__in=ids).select_related("image")
            }
            proposals = pool.map(lambda crop: model.predict(crop.pixels()), crops.values())
            rows = [
                prediction(predictor, pk, version_id, crop.back(proposal.points), proposal.confidence)
                for (pk, crop), proposal in zip(crops.items(), proposals, strict=True)
                if proposal
            ]
            store_predictions(rows)
            failed += len(crops) - len(rows)
            progress.advance(len(ids))
    predicted = unfinished.filter(predictions__predictor=predictor).count()
    return {"locator": predictor.name, "predicted": predicted, "failed": failed}


def _group(image: Image) -> str:
    """What must not lie on both sides when a locator is measured."""
    if image.subject_id:
        return f"subject {image.subject_id}"
    return f"copies {image.copy_group_id}" if image.copy_group_id else f"image {image.pk}"
