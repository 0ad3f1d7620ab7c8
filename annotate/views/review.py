from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from acumark.consensus import Method
from annotate import consensus, review
from projects.access import Can, Viewer
from projects.actions import members
from projects.jobs import queueing
from projects.models import Project, Target
from projects.views.base import back, page_of, posted, project_page, show

STATE_TITLES = {"open": _("To review"), "sent_back": _("Sent back"), "decided": _("Decided")}


class MethodForm(forms.Form):
    method = forms.ChoiceField(choices=[(method, method) for method in Method], required=False)


@project_page(Can.REVIEW, Can.REVIEW)
def disputes(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    project = viewer.project
    if request.method == "POST":
        method = posted(request, MethodForm)["method"] if viewer.can(Can.MANAGE) else None
        queueing.start(project, "consensus", viewer.user, method=method)
        return back(request)
    # Imports by command and changed settings leave no job behind. One that failed is not tried on every visit.
    if consensus.is_outdated(project) and not project.jobs.filter(kind="refresh").exists():
        queueing.start(project, "refresh", viewer.user)
    state = request.GET["state"] if request.GET.get("state") in review.STATES else "open"
    counts, listed = consensus.counts(project), review.worst_first(project, state)
    page = page_of(
        request, listed.values_list("pk", flat=True), 50, counts["to_review"] if state == "open" else None
    )
    rows = listed.filter(
        pk__in=list(page)
    )  # ids first, so that a late page joins no names to the rows before it
    page.object_list = rows.values("pk", "unsettled", "severity", "disputes", "target__image__name")
    has_points = project.scheme_version_id is None or bool(project.scheme.points)
    return show(
        request,
        viewer,
        "annotate/consensus.html",
        "consensus",
        counts=counts,
        page=page,
        state=state,
        states=STATE_TITLES,
        methods=Project._meta.get_field("consensus_method").choices if has_points else (),
    )


@project_page(Can.REVIEW)
def case(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    project, target = viewer.project, get_object_or_404(viewer.visible(Target), pk=pk)
    if request.method == "POST":
        members.unblind(project, viewer.user, None if request.POST.get("unblind") == "project" else [pk])
        return back(request)
    if not viewer.sees(target):
        return show(request, viewer, "annotate/hidden.html", "consensus")
    config = {"project": project.slug, "target": pk, "list_url": reverse("consensus", args=[project.slug])}
    return show(request, viewer, "annotate/review.html", "consensus", config=config, target=target)
