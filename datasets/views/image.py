from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotate.gold import set_gold
from annotate.models import Note
from annotate.views.overlay import layers
from datasets.views import twins
from projects.access import Can, Viewer
from projects.actions import members
from projects.actions.images import set_excluded, set_subject
from projects.api.images import TargetSerializer
from projects.models import Image
from projects.views.base import back, posted, project_page, show


class SubjectForm(forms.Form):
    subject = forms.CharField(label=_("Subject"), max_length=100, required=False)


@project_page(Can.REVIEW)
def image(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    image = get_object_or_404(viewer.visible(Image), pk=pk)
    if request.method == "POST":
        _change(request, viewer, image)
        return back(request)
    targets = image.targets.order_by("pk")
    slug = viewer.project.slug
    config = {
        "url": reverse("api-image", args=[slug, pk]),
        "project_url": reverse("api-project", args=[slug]),
        "preview_url": reverse("api-image-picture", args=[slug, pk, "preview"]),
        "full_url": reverse("api-image-picture", args=[slug, pk, "full"]),
        "width": image.width,
        "height": image.height,
        "mm_per_px": image.mm_per_px,
        "targets": TargetSerializer(targets, many=True).data,
    }
    return show(
        request,
        viewer,
        "datasets/image.html",
        "images",
        image=image,
        config=config,
        hidden=any(target.annotated and not viewer.sees(target) for target in targets),
        merged=targets.exclude(consensus=None),
        is_gold=targets.exclude(gold=None).exists(),
        layers=layers(viewer, image),
        radius=max(image.width, image.height) / 260,
        attributes=sorted(image.attributes.items()),
        other_names=image.names.exclude(name=image.name),
        notes=viewer.visible(Note).filter(target__in=list(targets)).select_related("task__rater"),
    )


def _change(request: HttpRequest, viewer: Viewer, image: Image) -> None:
    if "unblind" in request.POST:
        everywhere = request.POST["unblind"] == "project"
        members.unblind(
            viewer.project, viewer.user, None if everywhere else image.targets.values_list("pk", flat=True)
        )
    elif "twins" in request.POST:
        twins.change_on_image_page(request, viewer, image)
    elif "gold" in request.POST:
        set_gold(viewer.project, [image], request.POST["gold"] == "on")
    elif "exclude" in request.POST or "include" in request.POST:
        set_excluded(Image.objects.filter(pk=image.pk), "exclude" in request.POST)
    else:
        set_subject(image, posted(request, SubjectForm)["subject"])
        messages.success(request, _("Saved."))
