from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from acumark import schemes
from projects.access import Viewer
from projects.actions.projects import set_scheme
from projects.forms import SchemeChoiceForm
from projects.models import SchemeVersion
from projects.views.base import back, project_page, show


@project_page()
def scheme(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    project = viewer.project
    form = SchemeChoiceForm(request.POST or None, request.FILES or None)
    if form.is_valid() and form.cleaned_data["scheme"]:
        version = set_scheme(project, form.cleaned_data["scheme"])
        messages.success(request, _("Version {number} is in use.").format(number=version.number))
        return back(request)
    points = schemes.describe(project.scheme, get_language()) if project.scheme_version else []
    return show(request, viewer, "projects/scheme.html", "scheme", form=form, points=points)


@project_page()
def scheme_file(request: HttpRequest, viewer: Viewer, number: int) -> HttpResponse:
    version = get_object_or_404(viewer.visible(SchemeVersion), number=number)
    response = HttpResponse(schemes.dump(version.scheme), "application/yaml; charset=utf-8")
    response["Content-Disposition"] = (
        content_disposition_header(True, f"{viewer.project.slug}-{number}.yaml") or ""
    )
    return response
