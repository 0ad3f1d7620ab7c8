from typing import Any

from django.db.models import Count, Q, Sum
from django.db.models.functions import Least
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotate.models import Note, Rater, Report
from annotate.reports import ranked_points
from datasets.views.steps import steps
from projects.access import Can, Viewer
from projects.models import Image, Job, Project
from projects.views.base import project_page, show


@project_page(Can.ENTER)
def overview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    project = viewer.project
    if viewer.can(Can.REVIEW):
        return show(request, viewer, "datasets/overview.html", "project", **_standing(viewer))
    if not viewer.can(Can.ANNOTATE):
        return redirect("releases", project.slug)
    done = Rater.objects.filter(project=project, user=viewer.user).values_list("submitted", flat=True).first()
    return show(request, viewer, "annotate/welcome.html", "project", done=done or 0, work=_work(project))


def _work(project: Project) -> dict[str, int]:
    work = project.targets.filter(image__excluded=False).aggregate(
        targets=Count("pk"),
        finished=Count("pk", filter=Q(rater_count__gte=project.raters)),
        made=Sum(Least("rater_count", project.raters), default=0),
    )
    return work | {"needed": work["targets"] * project.raters}


def _standing(viewer: Viewer) -> dict[str, Any]:
    project, images = viewer.project, viewer.visible(Image).filter(excluded=False)
    report = viewer.visible(Report).values_list("content", flat=True).first()
    work = _work(project)
    counts = images.aggregate(
        count=Count("pk"),
        subjects=Count("subject", distinct=True),
        anonymous=Count("pk", filter=Q(subject=None)),
        copies=Count("copy_group") - Count("copy_group", distinct=True),
    )
    return {
        "work": work,
        "images": counts,
        "steps": steps(viewer, counts, work, report),
        "pictures": images.order_by("-pk").only("name")[:6],
        "report": report,
        "points": ranked_points(project, report)[:5] if report and report["inter"]["count"] else [],
        "notes": viewer.visible(Note).select_related("task__rater", "target__image").order_by("-created")[:5],
        "jobs": viewer.visible(Job).filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).defer("result"),
    }
