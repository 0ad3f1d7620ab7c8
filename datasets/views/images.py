from django import forms
from django.contrib import messages
from django.db.models import Max, Prefetch, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotate.models import Note
from annotate.views.overlay import layers
from datasets.duplicates import best_first, keep_one_of_each
from datasets.models import SimilarPair
from projects.access import Can, Viewer
from projects.actions import members
from projects.actions.images import set_excluded, set_subject
from projects.api.images import TargetSerializer
from projects.jobs import queueing
from projects.models import CopyGroup, Image
from projects.views.base import back, chosen, page_of, posted, project_page, show


class SubjectForm(forms.Form):
    subject = forms.CharField(label=_("Subject"), max_length=100, required=False)


@project_page(Can.REVIEW)
def images(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    rows, search = viewer.visible(Image).order_by("pk"), request.GET.get("q", "").replace("\0", "").strip()
    if search:
        rows = rows.filter(Q(name__icontains=search) | Q(subject__code__icontains=search))
    page = page_of(request, rows.values_list("pk", flat=True), 60)
    shown = (
        Image.objects.filter(pk__in=list(page)).annotate(raters=Max("targets__rater_count")).order_by("pk")
    )
    cards = shown.values("pk", "name", "excluded", "raters", "subject__code")
    return show(request, viewer, "datasets/images.html", "images", page=page, cards=cards, search=search)


@project_page(Can.REVIEW)
def image(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    image = get_object_or_404(viewer.visible(Image), pk=pk)
    if request.method == "POST":
        _change(request, viewer, image)
        return back(request)
    targets = image.targets.annotate(seen=viewer.has_seen("pk")).order_by("pk")
    hidden = not viewer.sees_all_marks() and any(target.rater_count and not target.seen for target in targets)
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
        hidden=hidden,
        layers=layers(viewer, image),
        radius=max(image.width, image.height) / 260,
        attributes=sorted(image.attributes.items()),
        other_names=image.names.exclude(name=image.name),
        notes=viewer.visible(Note).filter(target__image=image).select_related("task__rater"),
    )


def _change(request: HttpRequest, viewer: Viewer, image: Image) -> None:
    if request.POST.get("unblind") == "project":
        members.unblind_project(viewer.project, viewer.user)
    elif "unblind" in request.POST:
        members.unblind_targets(viewer.project, viewer.user, image.targets.values_list("pk", flat=True))
    elif "exclude" in request.POST or "include" in request.POST:
        set_excluded(Image.objects.filter(pk=image.pk), "exclude" in request.POST)
    else:
        set_subject(image, posted(request, SubjectForm)["subject"])
        messages.success(request, _("Saved."))


@project_page(Can.REVIEW)
def duplicates(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    groups = viewer.visible(CopyGroup).order_by("pk")
    if request.method == "POST":
        if field := next((name for name in ("exclude", "include") if name in request.POST), None):
            one = chosen(request, viewer.visible(Image), field)
            set_excluded(Image.objects.filter(pk=one.pk), field == "exclude")
        elif "keep_one" in request.POST:
            messages.success(request, _("Images excluded: {count}.").format(count=keep_one_of_each(groups)))
        else:
            queueing.start(viewer.project, "dedup", viewer.user)
        return back(request)
    in_order = Prefetch("images", best_first(Image.objects.select_related("subject"))[:24], to_attr="shown")
    page = page_of(request, groups.prefetch_related(in_order), 15)
    pairs = SimilarPair.objects.filter(first__copy_group__in=[group.pk for group in page])
    scores = dict(pairs.values_list("first__copy_group").annotate(Max("score")))
    return show(
        request,
        viewer,
        "datasets/duplicates.html",
        "duplicates",
        page=page,
        groups=[(group, scores.get(group.pk)) for group in page],
    )
