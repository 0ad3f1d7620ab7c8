from typing import Any

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotate.models import Note, Rater, Report
from annotate.reports import ranked_points
from datasets.views.steps import steps
from projects import counts
from projects.access import Can, Viewer
from projects.models import Image, Job
from projects.views.base import project_page, show


@project_page(Can.ENTER)
def overview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    project = viewer.project
    if viewer.can(Can.REVIEW):
        return show(request, viewer, "datasets/overview.html", "project", **_standing(viewer))
    if not viewer.can(Can.ANNOTATE):
        return redirect("releases", project.slug)
    done = Rater.objects.filter(project=project, user=viewer.user).values_list("submitted", flat=True).first()
    return show(
        request, viewer, "annotate/welcome.html", "project", done=done or 0, work=counts.work(project)
    )


def _newest_notes(viewer: Viewer) -> list[Note]:
    """Their ids first: asked for a project's notes, the database goes through all its targets."""
    ours = Exists(viewer.project.targets.filter(pk=OuterRef("target")))
    ids = list(Note.objects.filter(ours).order_by("-created").values_list("pk", flat=True)[:5])
    notes = viewer.visible(Note).filter(pk__in=ids)
    return list(notes.select_related("task__rater", "target__image").order_by("-created"))


def _standing(viewer: Viewer) -> dict[str, Any]:
    project, images = viewer.project, viewer.visible(Image).filter(excluded=False)
    report = viewer.visible(Report).values_list("content", flat=True).first()
    work, totals = counts.work(project), counts.images(project)
    return {
        "work": work,
        "images": totals,
        "steps": steps(viewer, totals, work, report),
        "pictures": images.order_by("-pk").only("name")[:6],
        "report": report,
        "points": ranked_points(project, report)[:5] if report and report["inter"]["count"] else [],
        "notes": _newest_notes(viewer),
        "jobs": viewer.visible(Job).filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).defer("result"),
    }
