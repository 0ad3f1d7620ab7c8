"""The pages that stand in for those of a project of images."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from acumark.exports.options import ExportOptions
from acumark.prescriptions.tables import WRITERS
from annotate.models import Rater
from datasets.models import Export, Release
from datasets.views.exports import ExportForm
from prescriptions import consensus, evaluating, exporting, raters
from prescriptions.forms import ReleaseForm, SettingsForm
from prescriptions.releases import left_out, start_release, warnings
from prescriptions.views.cases import common_action
from projects.access import Can, Viewer, may_download
from projects.jobs import queueing
from projects.models import Job
from projects.views.base import back, page_of, posted, show
from projects.views.project import settings_page


def newest_result(viewer: Viewer, kind: str) -> dict[str, Any] | None:
    """For reports, which hold figures and no case's prescription."""
    done = viewer.project.jobs.filter(kind=kind, state=Job.State.DONE)
    job = done.only("result", "heartbeat").first()
    return (job.result or {}) | {"ended": job.heartbeat} if job else None


def agreement(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        if "rater" in request.POST:
            viewer.require(Can.MANAGE)
            rater = get_object_or_404(viewer.visible(Rater), name=request.POST["rater"])
            raters.set_excluded(rater, "exclude" in request.POST)
        queueing.start(viewer.project, "agreement", viewer.user)
        return back(request)
    report = newest_result(viewer, "agreement")
    # In a small project, the acupoints that were chosen at all give the prescriptions away.
    points = report["points"].items() if report and viewer.sees_all_marks() else ()
    ranked = sorted(points, key=lambda point: -point[1]["inter"]["count"] * (1 - point[1]["inter"]["mean"]))
    context = {"report": report, "points": ranked, "counts": consensus.counts(viewer.project)}
    everyone = raters.with_counts(viewer.visible(Rater))
    return show(request, viewer, "prescriptions/agreement.html", "agreement", raters=everyone, **context)


def releases(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        if answer := common_action(request, viewer):
            return answer
        start_release(viewer.project, viewer.user, "dry_run" in request.POST, **posted(request, ReleaseForm))
        return back(request)
    page, manages = page_of(request, viewer.visible(Release), 5), viewer.can(Can.MANAGE)
    files = [
        (file, ExportOptions.from_dict(file.options)) for file in viewer.visible(Export).order_by("-asked")
    ]
    listed = [
        {
            "release": release,
            "notes": warnings(release.facts) + (left_out(release.facts) if manages else []),
            "files": [pair for pair in files if pair[0].release_id == release.pk],
            "board": evaluating.board(release),
        }
        for release in page
    ]
    last = viewer.visible(Job).filter(kind__in=["release", "dry-release"]).defer("result").first()
    return show(
        request,
        viewer,
        "prescriptions/releases.html",
        "releases",
        page=page,
        listed=listed,
        loose_files=[pair for pair in files if not pair[0].release_id],
        formats=list(WRITERS),
        blind=not may_download(viewer),
        job_kind=last.kind if last else "release",
        form=ReleaseForm(initial=last.params if last and last.kind == "dry-release" else None),
        counts=manages and consensus.counts(viewer.project),
    )


def exports(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """The Releases page posts here, and shows the files."""
    if request.method == "POST":
        asked = request.POST.copy()
        asked["mirror"] = asked["images"] = "true"  # their defaults
        exporting.start_export(viewer, ExportForm(asked).options())
    return redirect("releases", viewer.project.slug)


def settings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return settings_page(request, viewer, SettingsForm)
