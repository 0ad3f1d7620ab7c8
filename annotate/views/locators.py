from collections.abc import Iterable
from typing import Any

from django import forms
from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from acumark import locators as library
from acumark import rules
from annotate import agreement, assistance, learning, locating, predictions, queue, scores
from annotate.models import Predictor, Report
from projects import counts, tallies
from projects.access import Can, Viewer
from projects.jobs import queueing
from projects.models import Job, Project
from projects.training_options import TrainingForm, given
from projects.views.base import back, chosen, posted, project_page, show


class LocatorForm(TrainingForm):
    locator = forms.ChoiceField(
        label=_("Locator"), choices=[(name, name) for name in library.NAMES], required=False
    )
    job = forms.ChoiceField(choices=[("train", ""), ("preannotate", "")])


@project_page(Can.REVIEW, Can.REVIEW)
def locators(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        _act(request, viewer)
        return back(request)
    project, now = viewer.project, locating.standing(viewer.project)
    trained = viewer.visible(Predictor).filter(training__isnull=False).order_by("created").last()
    has_rules, has_labels = locating.has_rules(project), counts.work(project)["finished"] > 0
    has_images = project.images.exists()
    context = {
        "now": now,
        "names": library.NAMES,
        "options": TrainingForm(),
        "has_rules": has_rules,
        "has_labels": has_labels,
        "has_images": has_images,
        "has_anchors": project.scheme_version_id and rules.anchors(project.scheme),
        "can_propose": has_images and (now.locator or has_labels or has_rules),
        "unassisted": queue.unassisted_percent(project),
        "measuring": viewer.visible(Job).filter(kind="agreement", state__in=["queued", "running"]).first(),
        "settled": learning.settled_count(project),
        "next_step": learning.next_step(now.learned_from),
        "coverage": _coverage(project),
        "predictors": scores.describe_all(project),
        "trained": trained and trained.training,
    }
    if report := viewer.visible(Report).first():
        context |= {"use": assistance.summary(report.content), "outdated": agreement.is_outdated(report)}
    return show(request, viewer, "annotate/locators.html", "locators", **context)


def _act(request: HttpRequest, viewer: Viewer) -> None:
    if "measure" in request.POST:
        queueing.start(viewer.project, "agreement", viewer.user)
        return
    viewer.require(Can.MANAGE)
    if "show" in request.POST:
        predictor = chosen(request, viewer.visible(Predictor), "show") if request.POST["show"] else None
        locating.choose(viewer.project, predictor)
    else:
        data = posted(request, LocatorForm)
        if data["locator"]:
            library.check_name(data["locator"])
        options = given(data) if data["job"] == "train" else {}
        queueing.start(viewer.project, data["job"], viewer.user, locator=data["locator"] or None, **options)


def _coverage(project: Project) -> dict[str, Any]:
    covered = _covered(project, predictions.shown_id(project))
    unfinished = counts.work(project)["unfinished"]
    return {"unfinished": unfinished, "proposed": covered["proposed"], "declined": covered["declined"]}


@tallies.summed
def _covered(project: Project, part: tallies.Part, _shown: int | None) -> Iterable[dict[str, Any]]:
    """The counts are kept for each predictor that is shown."""
    kinds = {"proposed": predictions.shown(project), "declined": predictions.declined(project)}
    unfinished = project.targets.filter(
        rater_count__lt=project.raters, image__excluded=False, image__as_clean=None
    )
    return part.of(unfinished).annotate(
        **{
            name: Count("pk", filter=Exists(rows.filter(target=OuterRef("pk"))))
            for name, rows in kinds.items()
        }
    )
