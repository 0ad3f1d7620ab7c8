from typing import Any

from django import forms
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from acumark import locators as library
from acumark import schemes
from annotate.consensus import of_project
from annotate.models import Annotation, Predictor, Report
from projects.access import Can, Viewer
from projects.jobs import queueing
from projects.models import Job, Project
from projects.language import current_language
from projects.views.base import back, page_of, posted, project_page, show


def ranked_points(project: Project, report: dict[str, Any]) -> list[dict[str, Any]]:
    """The report's points, the widest spread first."""
    labels = {point.name: point.label for point in schemes.describe(project.scheme, current_language())}
    return [row | {"label": labels.get(row["name"], "")} for row in _ranked(report["points"])]


def _ranked(figures: dict[str, Any]) -> list[dict[str, Any]]:
    return sorted(
        ({"name": name, **row} for name, row in figures.items()), key=lambda row: -(row["inter"]["mean"] or 0)
    )


def _is_outdated(project: Project, kind: str) -> bool:
    last = project.jobs.filter(kind=kind, state=Job.State.DONE).values_list("created", flat=True).first()
    return bool(last) and Annotation.objects.filter(target__project=project, created__gt=last).exists()


@project_page(Can.REVIEW, Can.REVIEW)
def agreement(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        queueing.start(viewer.project, "agreement", viewer.user)
        return back(request)
    context: dict[str, Any] = {"outdated": _is_outdated(viewer.project, "agreement")}
    if report := viewer.visible(Report).values_list("content", flat=True).first():
        context |= {
            "report": report,
            "points": ranked_points(viewer.project, report),
            "raters": _ranked(report["raters"]),
        }
    return show(request, viewer, "annotate/agreement.html", "agreement", **context)


@project_page(Can.REVIEW, Can.REVIEW)
def consensus(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        queueing.start(viewer.project, "consensus", viewer.user)
        return back(request)
    rows = of_project(viewer.project)
    counts = rows.aggregate(
        targets=Count("pk"),
        disputes=Count("pk", filter=Q(disputed=True)),
        open=Count("pk", filter=Q(unsettled=True)),
    )
    # Which points are disputed says nothing about where they lie.
    disputes = rows.filter(disputed=True).order_by("-unsettled", "pk")
    listed = disputes.values("unsettled", "disputes", "target__image", "target__image__name")
    context = {
        "counts": counts,
        "page": page_of(request, listed, 50),
        "outdated": _is_outdated(viewer.project, "consensus"),
    }
    return show(request, viewer, "annotate/consensus.html", "consensus", **context)


class LocatorForm(forms.Form):
    locator = forms.ChoiceField(
        label=_("Locator"), choices=[(name, name) for name in library.NAMES], required=False
    )
    job = forms.ChoiceField(choices=[("train", ""), ("preannotate", "")])


@project_page(Can.REVIEW)
def locators(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        data = posted(request, LocatorForm)
        queueing.start(viewer.project, data["job"], viewer.user, locator=data["locator"] or None)
        return back(request)
    predictors = list(viewer.visible(Predictor).annotate(count=Count("predictions")).order_by("-pk")[:50])
    context = {
        "predictors": predictors,
        "names": library.NAMES,
        "trained": any(row.file for row in predictors),
    }
    return show(request, viewer, "annotate/locators.html", "locators", **context)
