import math
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import ensure_csrf_cookie

from acumark import catalogue, schemes
from acumark.errors import Refusal
from acumark.points import ABSENT, from_bytes
from acumark.ratings import lengths
from acumark.regions import from_json
from annotate import gold
from annotate.models import Trial
from annotate.regions import drawing, practice
from projects.access import Can, Viewer
from projects.language import current_language
from projects.views.base import project_page, show


@ensure_csrf_cookie
@project_page(Can.ANNOTATE, Can.ANNOTATE)
def editor(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if viewer.sees_all_marks():
        raise Refusal(_("You can see everyone's points in this project, so you cannot annotate in it."))
    language = current_language()
    spans = [
        {
            "label": span.label(language),
            "region": span.wording(language)[0],
            "cun": span.cun,
            "direction": span.direction,
        }
        for span in catalogue.spans()
    ]
    config = {
        "user": viewer.user.pk,
        "project": viewer.project.slug,
        "manager": viewer.can(Can.MANAGE),
        "login_url": reverse("account_login"),
        "spans": spans,
    }
    return show(request, viewer, "annotate/editor.html", "annotate", config=config)


@project_page(Can.ANNOTATE)
def feedback(request: HttpRequest, viewer: Viewer, pk: UUID) -> HttpResponse:
    """How a practice submit compares with the gold points."""
    trial = viewer.visible(Trial).filter(task=pk).first()
    if trial is None:  # not submitted, or the image is no longer gold
        return redirect("annotate", viewer.project.slug)
    scheme, image = trial.scheme_version.scheme, trial.task.target.image
    own, truth = trial.array(scheme), from_bytes(trial.truth)
    distances = lengths((own - truth)[:, :2] * (image.mm_per_px or 1)).tolist()
    columns = schemes.describe(scheme, current_language()), own.tolist(), truth.tolist(), distances
    rows = [
        {"point": point, "own": mine, "gold": right, "distance": None if math.isnan(distance) else distance}
        for point, mine, right, distance in zip(*columns, strict=True)
        if right[2] > ABSENT or (mine[2] > ABSENT and right[2] == ABSENT)
    ]
    passed, needed = gold.passes(viewer.project, trial.task.rater)
    context = {"trial": trial, "image": image, "passed": passed, "needed": needed}
    if scheme.regions:
        context["regions"] = _region_feedback(viewer, trial)
    context["rows"] = sorted(
        rows, key=lambda row: -(math.inf if row["distance"] is None else row["distance"])
    )
    return show(
        request,
        viewer,
        "annotate/feedback.html",
        "annotate",
        radius=max(image.width, image.height) / 260,
        **context,
    )


def _region_feedback(viewer: Viewer, trial: Trial) -> dict[str, Any]:
    scheme, truth = trial.scheme_version.scheme, from_json(trial.true_regions)
    verdict = practice.judge(viewer.project, trial.outlines(scheme), truth)
    rows: list[dict[str, Any]] = [
        {"region": region, "dice": verdict.by_region.get(region.name), "in_gold": bool(truth[region.name])}
        for region in schemes.describe_regions(scheme, current_language())
        if region.name in verdict.by_region or region.name in verdict.missed
    ]
    return {
        "verdict": verdict,
        "rows": sorted(rows, key=lambda row: row["dice"] or 0),
        "own": drawing.shapes(trial.regions),
        "gold": drawing.shapes(trial.true_regions),
    }
