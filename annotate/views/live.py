from dataclasses import asdict

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from acumark import schemes
from acumark.locators.base import DOUBTFUL, WORKING_SIZE
from annotate.live import choices
from projects.access import Can, Viewer
from projects.jobs import queueing
from projects.language import current_language
from projects.views.base import back, project_page, show


@project_page(Can.WATCH)
def live(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    project = viewer.project
    if request.method == "POST":
        queueing.start(project, "live-models", viewer.user)
        return back(request)
    config = {
        "urls": {
            "frames": reverse("api-live-frames", args=[project.slug]),
            "imports": reverse("api-imports", args=[project.slug]),
        },
        "points": [asdict(point) for point in schemes.describe(project.scheme, current_language())],
        "lines": project.scheme.lines,
        "frameSide": WORKING_SIZE,
        "doubtful": DOUBTFUL,
    }
    return show(request, viewer, "annotate/live.html", "live", config=config, locators=choices(viewer))
