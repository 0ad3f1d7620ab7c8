from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from acumark import splits
from datasets import candidates, cards, caveats, changelog, differences
from datasets.models import Release
from datasets.releases import start_release
from projects import tallies
from projects.access import Can, Viewer
from projects.models import Job, Project
from projects.views.base import back, page_of, posted, project_page, show

JOB_KINDS = ["release", "dry-release"]
IMAGES_FOR_SUGGESTIONS = 500


class ReleaseForm(forms.Form):
    split = forms.CharField(label=_("Train / val / test"), initial=splits.DEFAULT_RATIOS, max_length=50)
    stratify = forms.CharField(
        label=_("Stratify by"),
        required=False,
        max_length=100,
        widget=forms.TextInput({"list": "attributes", "autocomplete": "off", "placeholder": _("nothing")}),
    )
    folds = forms.IntegerField(
        label=_("Folds"),
        required=False,
        min_value=2,
        max_value=splits.MAX_FOLDS,
        widget=forms.NumberInput({"placeholder": _("no folds")}),
    )
    seed = forms.IntegerField(label=_("Seed"), initial=0)
    scope = forms.ChoiceField(
        label=_("For"), required=False, choices=[("internal", _("use in-house")), ("shared", _("sharing"))]
    )
    resplit = forms.BooleanField(required=False)

    def clean_scope(self) -> str:
        return str(self.cleaned_data["scope"] or "internal")


@project_page(Can.PULL)
def releases(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        start_release(viewer.project, viewer.user, "dry_run" in request.POST, **posted(request, ReleaseForm))
        return back(request)
    page = page_of(request, viewer.visible(Release), 10)
    return show(
        request,
        viewer,
        "datasets/releases.html",
        "releases",
        page=page,
        releases=[(release, caveats.warnings(release.facts), _linking(viewer, release)) for release in page],
        **(_next_release(viewer) if viewer.can(Can.MANAGE) else {}),
    )


def _next_release(viewer: Viewer) -> dict[str, Any]:
    """The form starts from the last choices, so that a trial can be repeated in earnest."""
    job = viewer.visible(Job).filter(kind__in=JOB_KINDS).defer("result").first()
    last_choices = job.params if job else {}
    if job and job.kind == "release":
        last_choices["resplit"] = False
    outlook = candidates.outlook(viewer.project)
    return {
        "job_kind": job.kind if job else "release",
        "form": ReleaseForm(initial=last_choices),
        "outlook": outlook,
        "would_link": changelog.listed(outlook["linking"]),
        "attributes": _attributes(viewer.project),
    }


@tallies.kept
def _attributes(project: Project) -> list[str]:
    return sorted(candidates.attribute_names(project, IMAGES_FOR_SUGGESTIONS).values())


def _linking(viewer: Viewer, release: Release) -> str:
    return changelog.listed(release.facts["linking"]) if viewer.can(Can.MANAGE) else ""


@project_page(Can.PULL)
def release(request: HttpRequest, viewer: Viewer, version: int) -> HttpResponse:
    found = get_object_or_404(viewer.visible(Release), version=version)
    return show(
        request,
        viewer,
        "datasets/release.html",
        "releases",
        release=found,
        card=cards.sections(found.facts),
        linking=_linking(viewer, found),
        has_earlier=viewer.visible(Release).filter(version__lt=version).exists(),
    )


@project_page(Can.PULL)
def card_file(request: HttpRequest, viewer: Viewer, version: int) -> HttpResponse:
    text = cards.markdown(get_object_or_404(viewer.visible(Release), version=version))
    disposition = content_disposition_header(True, f"{viewer.project.slug}-v{version}.md") or ""
    return HttpResponse(text, "text/markdown; charset=utf-8", headers={"Content-Disposition": disposition})


@project_page(Can.PULL)
def compare(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    asked = (request.GET.get(name, "") for name in ("old", "new"))
    pair = differences.find_pair(
        viewer.project, *(int(text[:9]) if text.isdecimal() else None for text in asked)
    )
    changes = differences.compare(*pair, opaque=not viewer.can(Can.MANAGE))
    return show(
        request,
        viewer,
        "datasets/release_changes.html",
        "releases",
        title=changelog.title(changes),
        choices=[("old", _("From release"), changes["old"]), ("new", _("To release"), changes["new"])],
        versions=viewer.visible(Release).values_list("version", flat=True),
        changes=changelog.sections(changes),
    )
