from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from acumark.errors import Skip
from annotate import twins
from annotate.views.overlay import layers
from datasets.twins import finding, pairing, showing
from projects.access import Viewer
from projects.actions import members
from projects.jobs import queueing
from projects.models import Image, Twin
from projects.models.images import MAX_NAME_LENGTH
from projects.views.base import back, chosen, page_of, posted, project_page, show

AT_ONCE, SKIPS_SHOWN = 8, 5
TITLES = {
    "held": _("Held back"),
    "carried": _("Carried"),
    "waiting": _("Waiting"),
    "single": _("No clean twin"),
}


class WordsForm(forms.Form):
    stickered = forms.CharField(label=_("Word in the stickered photos' names"), max_length=finding.MAX_WORD)
    clean_word = forms.CharField(
        label=_("Word in the clean photos' names, if any"), max_length=finding.MAX_WORD, required=False
    )


class TwinForm(forms.Form):
    twin = forms.CharField(label=_("Name of the clean twin"), max_length=MAX_NAME_LENGTH, required=False)


@project_page()
def page(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    project = viewer.project
    if request.method == "POST":
        _change(request, viewer)
        return back(request)
    counts = twins.counts(project)
    state = request.GET.get("state", "")
    if state not in TITLES:
        state = next((name for name in TITLES if counts[name]), "held")
    rows = page_of(request, twins.listed(project, state).select_related("stickered", "clean_photo"), AT_ONCE)
    pairs = zip(rows, showing.described(project, list(rows)), strict=True)
    return show(
        request,
        viewer,
        "datasets/twins.html",
        "images",
        page=rows,
        pairs=[facts | _pictures(viewer, twin) for twin, facts in pairs],
        state=state,
        states=[(name, title, counts[name]) for name, title in TITLES.items()]
        if any(counts.values())
        else [],
        form=WordsForm(),
    )


def _pictures(viewer: Viewer, twin: Twin) -> dict[str, Any]:
    shown = [
        {
            "image": image,
            "radius": max(image.width, image.height) / 150,
            "layers": [layer for layer in layers(viewer, image) if layer.style == "consensus"],
        }
        for image in (twin.stickered, twin.clean_photo)
        if image
    ]
    hidden = any(target.annotated and not viewer.sees(target) for target in twin.stickered.targets.all())
    return {"pictures": shown, "hidden": hidden}


def _change(request: HttpRequest, viewer: Viewer) -> None:
    project, images = viewer.project, viewer.visible(Image)
    if decision := next((name for name in pairing.DECISIONS if name in request.POST), None):
        decide(request, viewer, chosen(request, images, decision), decision)
    elif "unblind" in request.POST:
        targets = chosen(request, images, "unblind").targets
        members.unblind(project, viewer.user, targets.values_list("pk", flat=True))
    elif "carry" in request.POST:
        queueing.start(project, "twins", viewer.user)
    else:
        skips: list[Skip] = []
        words = posted(request, WordsForm)
        if count := finding.by_words(project, skips, words["stickered"], words["clean_word"]):
            pairing.follow_up(project)
        messages.success(request, _("New pairs: {count}.").format(count=count))
        for skip in skips[:SKIPS_SHOWN]:
            messages.warning(request, str(skip))


def decide(request: HttpRequest, viewer: Viewer, image: Image, decision: str) -> None:
    messages.success(request, pairing.decide(pairing.twin_of(image), decision, viewer))
    if decision != "approve":
        pairing.follow_up(viewer.project)


def change_on_image_page(request: HttpRequest, viewer: Viewer, image: Image) -> None:
    if request.POST["twins"] == "undo":
        return decide(request, viewer, image, "undo")
    name = posted(request, TwinForm)["twin"]
    if pairing.pair(viewer.project, image, pairing.named(viewer.project, name) if name else None):
        pairing.follow_up(viewer.project)
    return messages.success(request, _("Saved."))
