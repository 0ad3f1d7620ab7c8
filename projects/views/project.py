"""A project's team, settings and jobs."""

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.formats.table import csv_text
from projects.access import Can, Viewer, granted_by
from projects.actions import members, tokens
from projects.actions.projects import change_settings
from projects.forms import RoleForm, SettingsForm, TokenForm
from projects.jobs import queueing
from projects.models import Invitation, Job, Membership, Role, Token
from projects.serving import addresses
from projects.views.base import back, chosen, page_of, posted, project_page, show


@project_page()
def team(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    memberships, invitations = viewer.visible(Membership), viewer.visible(Invitation)
    new: dict[str, object] = {}
    if "invite" in request.POST:
        link = addresses.link(
            members.invite(viewer.project, posted(request, RoleForm)["role"], viewer.user), request
        )
        new = {"link": link, "link_is_local": addresses.is_local(link)}
    elif "token" in request.POST:
        issued = tokens.create_project_token(viewer.project, maker=viewer.user, **posted(request, TokenForm))
        address = addresses.link(reverse("api-project", args=[viewer.project.slug]), request)
        new = {
            "secret": issued.secret,
            "address": address,
            "can_pull": Can.PULL in granted_by(issued.token.scopes),
        }
    elif request.method == "POST":
        if "withdraw" in request.POST:
            members.withdraw_invitation(chosen(request, invitations, "withdraw"))
        elif "revoke" in request.POST:
            tokens.revoke(chosen(request, viewer.visible(Token), "revoke"))
        elif "remove" in request.POST:
            members.remove_member(chosen(request, memberships, "remove"))
        else:
            members.set_role(chosen(request, memberships, "member"), posted(request, RoleForm)["role"])
        return back(request)
    member = memberships.filter(user=OuterRef("user"))
    about = {"role": Subquery(member.values("role")), "maker": Subquery(member.values("maker__username"))}
    return show(
        request,
        viewer,
        "projects/team.html",
        "team",
        memberships=memberships.filter(user__is_program=False)
        .select_related("user")
        .order_by("user__username"),
        tokens=viewer.visible(Token).select_related("user").annotate(**about).order_by("pk"),
        form=TokenForm(),
        invitations=invitations.filter(expires__gt=timezone.now()).select_related("maker").order_by("pk"),
        roles=Role,
        **new,
    )


@project_page()
def settings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return settings_page(request, viewer, SettingsForm)


def settings_page(request: HttpRequest, viewer: Viewer, form_class: type[ModelForm]) -> HttpResponse:
    """Each kind of project has a form of its own."""
    form = form_class(request.POST or None, instance=viewer.project)
    if form.is_valid():
        change_settings(viewer.project, **form.cleaned_data)
        messages.success(request, _("Saved."))
        return back(request)
    return show(request, viewer, "projects/settings.html", "settings", form=form)


@project_page()
def jobs(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    page = page_of(request, viewer.visible(Job).defer("result"), 30)
    return show(request, viewer, "projects/jobs.html", "jobs", page=page)


@project_page(Can.ENTER)
def job_status(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """The fragment that a page polls while the job is active."""
    job = viewer.visible(Job).defer("result").filter(pk=pk).first()  # routine jobs vanish when done
    context = {"job": job, "project": viewer.project, "can": {"manage": viewer.can(Can.MANAGE)}}
    response = render(request, "partials/job.html", context) if job else HttpResponse()
    if not (job and job.active):
        response["HX-Trigger"] = "job-ended"
    return response


@project_page()
def change_job(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """Cancel it or try it again, and return to the page that showed it."""
    job = get_object_or_404(viewer.visible(Job), pk=pk)
    try:
        if "cancel" in request.POST:
            queueing.cancel(job)
        elif "retry" in request.POST:
            queueing.retry(job)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    earlier = request.headers.get("Referer", "")
    if request.method == "POST" and url_has_allowed_host_and_scheme(earlier, request.get_host()):
        return HttpResponseRedirect(earlier)
    return redirect("jobs", viewer.project.slug)


@project_page(Can.ENTER)
def skipped(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    job = get_object_or_404(viewer.visible(Job), pk=pk)
    skips = (job.result or {}).get("skipped", [])
    if "csv" in request.GET:
        rows = [(skip["file"], skip["row"], skip["cause"]) for skip in skips]
        headers = {"Content-Disposition": 'attachment; filename="skipped.csv"'}
        return HttpResponse(
            csv_text([("file", "row", "cause"), *rows]).encode("utf-8-sig"), "text/csv", headers=headers
        )
    return show(request, viewer, "projects/skipped.html", "jobs", job=job, page=page_of(request, skips, 100))
