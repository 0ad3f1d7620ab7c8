"""A model's acupoints for some symptoms, and a project of images made from a prescription."""

from functools import lru_cache
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Case as Choice
from django.db.models import F, FloatField, Func, QuerySet, When
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from acumark import schemes
from acumark.errors import Refusal
from acumark.formats.fields import MAX_NAME_LENGTH
from acumark.prescriptions import lists, models
from prescriptions import consensus, files, vocabulary
from prescriptions.cases import having
from prescriptions.models import Case, Fitted
from projects.access import Viewer, may_create_projects
from projects.actions.projects import create_project
from projects.models import Project

NEAREST, SHORTLIST = 5, 50


def models_of(viewer: Viewer) -> QuerySet[Fitted]:
    if not viewer.sees_all_marks():
        raise PermissionDenied(_("Others' prescriptions are hidden from you until you choose to see them."))
    return viewer.visible(Fitted)


def suggest(
    project: Project, fitted: QuerySet[Fitted], symptoms: lists.Listed, model: str = ""
) -> dict[str, Any]:
    """By default from the model that was trained last. Whoever may use one may see every case."""
    asked = vocabulary.standard(project, lists.symptoms(symptoms))
    if not (row := (fitted.filter(name=model) if model else fitted).first()):
        if model:
            raise Refusal(_("No model called “{name}” has been trained.").format(name=model))
        raise Refusal(_("No model has been trained yet."))
    found = _loaded(row, row.sha256).suggest(asked)
    weights: list[Any] = found.attention or [None] * len(found.acupoints)
    return {
        "notice": lists.not_advice(),
        "model": row.name,
        "symptoms": list(found.symptoms),
        "unknown": list(found.unknown),
        "acupoints": [
            {"code": code, "label": lists.label(code), "score": score, "attention": attention}
            for code, score, attention in zip(found.acupoints, found.scores, weights, strict=True)
        ],
        "nearest": _nearest(project, asked),
    }


def project_from(viewer: Viewer, acupoints: lists.Listed, name: str = "") -> Project:
    """A project of images whose scheme is these points, with the user as its manager."""
    if not may_create_projects(viewer.user):
        raise PermissionDenied(_("Only administrators and managers create projects."))
    codes = lists.acupoints(acupoints)
    if not (points := lists.scheme_points(codes)):
        raise Refusal(_("A scheme needs a point with a fixed place, which Ashi is not."))
    name = (name.strip() or " ".join(code for code in codes if code != lists.ASHI))[:MAX_NAME_LENGTH]
    return create_project(name=name, scheme=schemes.from_dict({"points": points}), manager=viewer.user)


@lru_cache(maxsize=4)
def _loaded(row: Fitted, _sha256: str) -> models.Model:
    return models.load(files.read(row))


def _nearest(project: Project, asked: tuple[str, ...]) -> list[dict[str, Any]]:
    """The database picks a shortlist by the words as written, which spares loading every case."""
    meanings = vocabulary.Meanings(project)
    terms = (Choice(When(having(meanings.words_for(name)), then=1), default=0) for name in asked)
    shared = Func(*terms, template="(%(expressions)s)", arg_joiner=" + ")  # flat, for SQLite's parser
    # It ranks as the IoU does, and holds the costly sum once.
    ranked = consensus.settled(project).alias(alike=Cast(shared, FloatField()) / (F("size") + len(asked)))
    ids = dict(ranked.order_by("-alike", "pk").values_list("name", "pk")[:SHORTLIST])
    cases = [row.as_case() for row in consensus.as_rows(Case.objects.filter(pk__in=ids.values()), meanings)]
    return [
        {
            "id": ids[case.id],
            "case": case.id,
            "iou": iou,
            "symptoms": list(case.symptoms),
            "acupoints": list(case.acupoints),
            "disease": case.disease,
        }
        for case, iou in (models.nearest(cases, asked, NEAREST) if cases else ())
        if iou
    ]
