"""Storing what locators and outside models predict."""

import math
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from acumark.points import Array, to_bytes
from annotate.models import Prediction, Predictor
from projects.models import Project
from projects.models.projects import scheme_of


@transaction.atomic
def outside_model(project: Project, name: str) -> Predictor:
    project.lock()
    return Predictor.objects.get_or_create(project=project, name=name, file="")[0]


def prediction(
    predictor: Predictor, target_id: int, version_id: int, points: Array, confidence: Array | None
) -> Prediction:
    scores = None
    if confidence is not None:
        named = zip(scheme_of(version_id).names, confidence.round(4).tolist(), strict=True)
        scores = {name: score for name, score in named if not math.isnan(score)} or None
    return Prediction(
        predictor=predictor,
        target_id=target_id,
        scheme_version_id=version_id,
        points=to_bytes(points),
        confidence=scores,
    )


@transaction.atomic
def store_predictions(rows: Sequence[Prediction]) -> None:
    """A model's new prediction for a target replaces its earlier one."""
    fields = ["scheme_version", "points", "confidence"]
    Prediction.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["target", "predictor"], update_fields=fields
    )
    Predictor.objects.filter(pk__in={row.predictor_id for row in rows}).update(predicted=timezone.now())
