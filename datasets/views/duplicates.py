from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from datasets.duplicates import review, threshold
from datasets.duplicates.histogram import histogram
from datasets.views.gallery import announce, id_in
from projects import tallies
from projects.access import Can, Viewer
from projects.actions.images import brought_back, exclude, set_excluded
from projects.jobs import queueing
from projects.models import CopyGroup, Image, Project
from projects.views.base import back, chosen, page_of, posted, project_page, show

GROUPS, SHOWN = 12, 15
"""Groups on a page, and members of each."""


class ThresholdForm(forms.Form):
    threshold = forms.FloatField(label=_("Threshold"))


@project_page(Can.REVIEW)
def duplicates(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        for action in ("exclude", "include", "keep"):
            if action in request.POST:
                return _change_one(request, viewer, action)
        _change_all(request, viewer)
        return back(request)
    project, mixed = viewer.project, _mixed(viewer.project)
    listed = viewer.visible(CopyGroup).order_by("pk").values_list("pk", flat=True)
    page = page_of(request, mixed if "mixed" in request.GET else listed, GROUPS)
    groups = review.members(Image.objects.filter(copy_group__in=list(page)))
    value = threshold.threshold_of(project)
    return show(
        request,
        viewer,
        "datasets/duplicates.html",
        "duplicates",
        page=page,
        groups=[_card(pk, groups[pk]) for pk in page if pk in groups],
        remaining=review.remaining(project),
        previews=review.previews(project),
        set_aside=_set_aside(project),
        mixed=len(mixed),
        histogram=histogram(project, value),
        threshold={"value": value, "lowest": threshold.LOWEST, "highest": threshold.HIGHEST},
    )


@tallies.kept
def _mixed(project: Project) -> list[int]:
    """The groups that hold several subjects."""
    every = project.copy_groups.annotate(people=Count("images__subject", distinct=True))
    return list(every.filter(people__gt=1).order_by("pk").values_list("pk", flat=True))


@tallies.kept
def _set_aside(project: Project) -> int:
    return project.images.filter(excluded_as_copy=True).count()


def _card(pk: int, members: list[review.Member]) -> dict[str, Any]:
    return {
        "id": pk,
        "size": len(members),
        "shown": members[:SHOWN],
        "subjects": review.subjects(members),
    }


def _change_one(request: HttpRequest, viewer: Viewer, action: str) -> HttpResponse:
    images = viewer.visible(Image)
    image = chosen(request, images, action)
    if action == "include":
        set_excluded(images.filter(pk=image.pk), False)
    else:
        done = review.keep_instead(image) if action == "keep" else exclude(images.filter(pk=image.pk))
        announce(request, str(done), done.annotated)
    return redirect(f"{request.get_full_path()}#group-{image.copy_group_id}")


def _change_all(request: HttpRequest, viewer: Viewer) -> None:
    project = viewer.project
    if "exclude_all" in request.POST:
        done = review.exclude_copies(project, request.POST["exclude_all"] == "look_alikes")
        announce(request, str(done), done.annotated)
    elif "undo" in request.POST:
        messages.success(request, brought_back(review.bring_back_copies(project)))
    else:
        threshold.set_threshold(project, posted(request, ThresholdForm)["threshold"])
        queueing.start(project, "dedup", viewer.user)


@project_page(Can.REVIEW)
def compare(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """An image over another of its group, as a part of the page of copies."""
    from datasets.duplicates.overlay import overlay  # loads OpenCV

    images = viewer.visible(Image).filter(copy_group__isnull=False)
    over = get_object_or_404(images, pk=pk)
    under = get_object_or_404(images, pk=id_in(request, "with"), copy_group=over.copy_group_id)
    return show(
        request,
        viewer,
        "datasets/duplicates/comparison.html",
        "duplicates",
        under=under,
        over=over,
        **overlay(under, over),
    )
