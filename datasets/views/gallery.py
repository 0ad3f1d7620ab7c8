from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from acumark.errors import Refusal
from annotate.models import Rater
from datasets.browsing import bulk, cards, filters, search
from projects.access import Can, Viewer
from projects.views.base import back, project_page, show

SUGGESTIONS = 30


@project_page(Can.REVIEW)
def images(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    try:
        chosen = filters.parse(request.GET)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(request.path)
    wanted = search.Search.of(viewer, chosen)
    if request.method == "POST":
        done = bulk.apply(viewer.project, wanted.images, filters.checked(bulk.Change(data=request.POST)))
        announce(request, done.detail, done.annotated)
        return back(request)
    page = cards.page(viewer, wanted, id_in(request, "after") or 0, id_in(request, "before"))
    raters = Rater.objects.filter(project=viewer.project).order_by("name").values_list("name", flat=True)
    attributes = {f"{name}={value}" for card in page.cards for name, value in card.attributes.items()}
    return show(
        request,
        viewer,
        "datasets/images.html",
        "images",
        page=page,
        counted=search.COUNTED,
        last=str(cards.END),
        chosen=chosen,
        menus=_menus(chosen, list(raters)),
        attributes=sorted(attributes)[:SUGGESTIONS],
        bulk_actions=bulk.ACTIONS,
        blind=bool(raters) and not viewer.sees_all_marks(),
    )


def announce(request: HttpRequest, text: str, annotated: int) -> None:
    """Setting annotated images aside is worth a second look."""
    messages.add_message(request, messages.WARNING if annotated else messages.SUCCESS, text)


def id_in(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) <= len(str(cards.END)) else None


def _menus(chosen: dict[str, Any], raters: list[str]) -> list[dict[str, Any]]:
    fields = filters.Filters().fields
    options = {name: getattr(field, "choices", None) for name, field in fields.items()}
    options["rater"] = {name: name for name in raters}
    return [
        {"name": name, "label": fields[name].label, "options": choices.items(), "value": chosen.get(name)}
        for name, choices in options.items()
        if choices
    ]
