from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from datasets import screening
from datasets.api.screening import HeldFilters, ScreeningSerializer
from datasets.browsing.filters import checked
from projects.access import Viewer
from projects.models import Image
from projects.views.base import back, page_of, project_page, show

AT_ONCE = 24
TITLES = {
    "held": _("Held back"),
    "undeclared": _("Undeclared"),
    "let-in": _("Let in"),
    "kept-out": _("Excluded"),
}


@project_page()
def held(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    images, state = viewer.visible(Image), checked(HeldFilters(data=request.GET))["state"]
    if request.method == "POST":
        asked = checked(ScreeningSerializer(data=request.POST))
        # Holding back needs no look, so it alone may reach beyond the pictures on show.
        is_wholesale = asked["decision"] == "hold" and state == "undeclared"
        chosen = screening.listed(images, state) if is_wholesale else images.filter(pk__in=asked["ids"])
        count = screening.decide(viewer.project, chosen, asked["decision"])
        messages.success(request, screening.outcome(asked["decision"], count))
        return back(request)
    counts = screening.counts(viewer.project)
    return show(
        request,
        viewer,
        "datasets/held.html",
        "images",
        page=page_of(request, screening.listed(images, state), AT_ONCE, counts[state]),
        state=state,
        states=[(name, title, counts[name]) for name, title in TITLES.items()],
    )
