"""How each locator and outside model does against the consensus, as the work comes in."""

from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef

from acumark.points import Array, normalising_length
from acumark.ratings import lengths
from annotate import locating, predictions
from annotate.models import Consensus, Decline, Prediction, Predictor, Task, unpack
from projects import tallies
from projects.models import Project

MOST_TARGETS = 300
"""The newest settled targets on which a predictor is scored, so that the page stays quick at any size."""
MOST_PREDICTORS = 30


def describe_all(project: Project) -> list[dict[str, Any]]:
    """The one that experts see and the locator in use come first."""
    now = locating.standing(project)
    newest = project.predictors.defer("training").order_by("-pk")[:MOST_PREDICTORS]
    rows = dict.fromkeys(one for one in (now.shown, now.locator, *newest) if one)
    return [describe(project, one) for one in rows]


def describe(project: Project, predictor: Predictor) -> dict[str, Any]:
    now = locating.standing(project)
    return {
        "id": predictor.pk,
        "name": predictor.name,
        "outside": not predictor.file,
        "in_use": predictor.pk == now.locator_id,
        "shown": predictor.pk == now.shown_id,
        "created": predictor.created,
        **_counts(project, predictor.pk),
        "held_out_error": predictor.held_out_error,
        **_against_consensus(project, predictor),
    }


@tallies.kept
def _counts(project: Project, predictor_id: int) -> dict[str, int]:
    kinds = {"predictions": Prediction.objects, "declined": Decline.objects}
    return {name: rows.filter(predictor=predictor_id).count() for name, rows in kinds.items()}


def _against_consensus(project: Project, predictor: Predictor) -> dict[str, Any]:
    """`independent` leaves out the targets on which some rater began from this predictor's proposal."""
    rows = predictor.predictions.filter(target__consensus__unsettled=False, target__image__excluded=False)
    # Spares a walk through the unfinished targets, which mostly come last.
    rows = rows.filter(target__lte=Consensus.objects.order_by("-pk").values("pk")[:1])
    if predictor.file:
        rows = rows.exclude(predictions.has_learned(predictor, "target__"))
    else:  # a model team may have learned from these
        rows = rows.exclude(target__image__split__in=["train", "val"])
    began = Task.objects.filter(target=OuterRef("target"), predictor=predictor, revision__gt=0)
    fields = ["points", "scheme_version", "target__consensus__points", "target__consensus__scheme_version"]
    found = list(rows.order_by("-target").values_list(*fields, Exists(began))[:MOST_TARGETS])
    if not found:
        return {"consensus": _mean(np.empty((0, 0))), "independent": _mean(np.empty((0, 0)))}
    scheme = project.scheme
    guess, truth = (np.array([unpack(row[at], row[at + 1], scheme)[:, :2] for row in found]) for at in (0, 2))
    shares = lengths(guess - truth) / normalising_length(truth, scheme.normalising_pair)[:, None]
    return {"consensus": _mean(shares), "independent": _mean(shares[[not row[4] for row in found]])}


def _mean(shares: Array) -> dict[str, Any]:
    known = ~np.isnan(shares)
    return {"error": float(shares[known].mean()) if known.any() else None, "targets": int(known.any(1).sum())}
