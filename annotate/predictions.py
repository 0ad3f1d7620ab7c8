"""Storing what locators and outside models predict, and which of it experts see."""

import math
from collections.abc import Collection, Sequence

from django.db import transaction
from django.db.models import Case, Exists, IntegerField, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.points import Array, placed, to_bytes
from acumark.regions import Regions, to_json
from annotate.annotations import lock_targets
from annotate.models import Decline, Preannotation, Prediction, Predictor, Rater
from projects.bulk import batches
from projects.models import Project, Target
from projects.models.projects import scheme_of
from projects.prepared import prepared

DECLINED = 100
"""The priority of a target with no proposal, above any prediction's doubt."""


@transaction.atomic
def outside_model(project: Project, name: str, by_team: bool = False) -> Predictor:
    project.lock()
    model = Predictor.objects.get_or_create(
        project=project, name=name, file="", defaults={"by_team": by_team}
    )[0]
    if by_team and not model.by_team:
        message = _("A manager imported the model “{name}”. Send your predictions under another name.")
        raise Refusal(message.format(name=name))
    return model


def prediction(
    predictor: Predictor,
    target_id: int,
    version_id: int,
    points: Array,
    confidence: Array | None,
    novelty: float = 0,
    regions: Regions | None = None,
) -> Prediction:
    scores, doubt = None, novelty
    if confidence is not None:
        named = zip(scheme_of(version_id).names, confidence.round(4).tolist(), strict=True)
        scores = {name: score for name, score in named if not math.isnan(score)} or None
        if len(known := confidence[placed(points) & (confidence >= 0)]):
            doubt = max(doubt, 1 - float(known.mean()))
    return Prediction(
        predictor=predictor,
        target_id=target_id,
        scheme_version_id=version_id,
        points=to_bytes(points),
        regions=to_json(regions or {}),
        confidence=scores,
        doubt=round(min(doubt, 1) * (DECLINED - 1)),
    )


@transaction.atomic
def store_predictions(rows: Sequence[Prediction]) -> None:
    """A model's new prediction for a target replaces its earlier one. The caller has locked the targets."""
    if not rows:
        return
    fields = ["scheme_version", "points", "regions", "confidence", "doubt"]
    Prediction.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["target", "predictor"], update_fields=fields
    )
    Predictor.objects.filter(pk__in={row.predictor_id for row in rows}).update(predicted=timezone.now())
    predictor = rows[0].predictor
    prioritise(predictor.project, {row.target_id for row in rows})
    if not predictor.file and predictor.project.uncertain_first:
        rewind_queue(predictor.project)


def shown(project: Project) -> QuerySet[Prediction]:
    """The predictions that experts may get, for each target the preferred one first.

    They are one predictor's. Until there is one, outside models serve: a manager's before a team's.
    """
    return _shown(shown_id(project))


def _shown(predictor_id: int | None) -> QuerySet[Prediction]:
    if predictor_id is not None:
        return Prediction.objects.filter(predictor=predictor_id)
    outside = Prediction.objects.filter(predictor__file="")
    return outside.order_by("predictor__by_team", "-predictor__predicted")


def declined(project: Project) -> QuerySet[Decline]:
    return _declined(shown_id(project))


def _declined(predictor_id: int | None) -> QuerySet[Decline]:
    return Decline.objects.filter(predictor=predictor_id or 0)


def has_learned(predictor: Predictor | OuterRef, path: str = "") -> Exists:
    """True where the predictor was trained on the target at `path`, or on its image's copy or clean twin.

    A group of copies also holds look-alikes, which are other photos, so this asks the finer set.
    """
    copies = "image__comparison__copy_set"
    same = Q(target=OuterRef(f"{path}pk")) | Q((f"target__{copies}", OuterRef(path + copies)))
    same |= Q(target__image=OuterRef(f"{path}image__as_stickered__clean_photo"))
    return Exists(Predictor.trained_on.through.objects.filter(same, predictor=predictor))


def proposals_for(project: Project, target_ids: Collection[int]) -> dict[int, Prediction]:
    """Copies may have been found since a prediction was made, so that is checked here too."""
    predictor_id = shown_id(project)
    rows = _proposals(list(target_ids), predictor_id or 0, is_chosen=predictor_id is not None)
    return {row.target_id: row for row in reversed(rows)}


@prepared
def _proposals(target_ids: list[int], predictor_id: int, *, is_chosen: bool) -> QuerySet[Prediction]:
    rows = _shown(predictor_id if is_chosen else None)
    return rows.filter(~has_learned(OuterRef("predictor"), "target__"), target__id__in=target_ids)


def prioritise(project: Project, target_ids: Collection[int]) -> None:
    """Copy the doubt to the targets, where the queue's index can reach it."""
    predictor_id = shown_id(project)
    doubt = Subquery(_shown(predictor_id).filter(target=OuterRef("pk")).values("doubt")[:1])
    is_declined = Exists(_declined(predictor_id).filter(target=OuterRef("pk")))
    priority = Case(When(is_declined, then=DECLINED), default=Coalesce(doubt, 0), output_field=IntegerField())
    Target.objects.filter(pk__in=target_ids).update(priority=priority)


def prioritise_all(project: Project) -> None:
    unfinished = project.targets.filter(rater_count__lt=project.raters).values_list("pk", flat=True)
    for ids in batches(list(unfinished.order_by("pk"))):
        with transaction.atomic():
            lock_targets(ids)
            prioritise(project, ids)
    rewind_queue(project)


def rewind_queue(project: Project) -> None:
    """Each rater goes on from the most doubtful target."""
    Rater.objects.filter(project=project).exclude(cursor_priority=None).update(cursor_priority=None)


def shown_id(project: Project) -> int | None:
    return next(iter(_shown_ids(project)), None)


@prepared
def _shown_ids(project: Project) -> QuerySet[Preannotation, int | None]:
    return Preannotation.objects.filter(project=project).values_list("shown", flat=True)
