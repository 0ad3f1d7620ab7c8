"""Pages outside any project."""

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from projects import access, counts, project_kinds
from projects.actions.projects import create_project
from projects.forms import NewProjectForm
from projects.models import Project
from projects.views.base import user_of


def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    projects, may_create = list(access.projects_of(user).order_by("-pk")), access.may_create_projects(user)
    if len(projects) == 1 and not may_create:
        return redirect("project", projects[0].slug)
    cards = [(project, counts.work(project)) for project in projects]
    return render(request, "projects/home.html", {"cards": cards, "may_create": may_create})


def new_project(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if not access.may_create_projects(user):
        raise PermissionDenied(_("Only administrators and managers create projects."))
    other = project_kinds.table().get(kind := request.GET.get("kind", ""))
    form_class, kind = (import_string(other.form), kind) if other else (NewProjectForm, Project.Kind.IMAGES)
    form = form_class(request.POST or None, request.FILES or None)
    if form.is_valid():
        given = form.cleaned_data
        settings = {name: given[name] for name in ("name", "scheme", "raters", "mm_per_px") if name in given}
        return redirect("project", create_project(manager=user, kind=kind, **settings).slug)
    return render(request, "projects/new.html", {"form": form, "kind": kind, "kinds": Project.Kind.choices})


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    try:
        Project.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    return JsonResponse({"status": "ok"})


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": _("There is no such endpoint. /api/docs/ lists them.")}, status=404)
    return render(request, "404.html", status=404)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    cause = _("The form was open too long, or cookies are off. Go back, reload the page and try again.")
    return render(request, "403.html", {"exception": cause}, status=403)
