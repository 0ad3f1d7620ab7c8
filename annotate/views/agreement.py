from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from annotate import agreement, ranking, reports
from annotate.api.agreement import FigureSerializer
from annotate.models import Report
from projects.access import Can, Viewer
from projects.jobs import queueing
from projects.views.base import back, page_of, project_page, show


@project_page(Can.REVIEW, Can.REVIEW)
def dashboard(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        queueing.start(viewer.project, "agreement", viewer.user)
        return back(request)
    context: dict[str, Any] = {}
    if report := viewer.visible(Report).first():
        context = reports.dashboard(report) | {"outdated": agreement.is_outdated(report)}
    return show(request, viewer, "annotate/agreement.html", "agreement", **context)


@project_page(Can.REVIEW)
def images(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    report, figure = get_object_or_404(viewer.visible(Report)), FigureSerializer(data=request.GET)
    if not figure.is_valid():
        raise Http404
    page = page_of(request, ranking.rank_images(report, **figure.validated_data), 40)
    context = {"page": page, "images": ranking.named(list(page)), "figure": figure.validated_data}
    return show(
        request, viewer, "annotate/agreement/images.html", "agreement", report=report.content, **context
    )
