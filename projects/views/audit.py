from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from projects.access import Viewer, require_administrator
from projects.api.audit import AuditFilters
from projects.audit import reading
from projects.audit.actions import FROM_OWN_ROWS, Kind, Via
from projects.models import Image, Subject
from projects.views.base import project_page, show, user_of


@project_page()
def audit(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return show(request, viewer, "projects/audit.html", "audit", **_context(request, viewer))


def whole_audit(request: HttpRequest) -> HttpResponse:
    require_administrator(user_of(request))
    return render(request, "projects/audit.html", _context(request, None))


def _context(request: HttpRequest, viewer: Viewer | None) -> dict[str, Any]:
    filters = AuditFilters(data=request.GET)
    for name, errors in ({} if filters.is_valid() else filters.errors).items():
        messages.error(request, f"{name}: {errors[0]}")
    query = reading.Query(viewer.project if viewer else None, viewer, **filters.validated_data)
    lines, before = reading.page(query)
    # Names come from the rows that are still there. The log itself holds none.
    images = _names(viewer, Image, "name", [query.image, *(line.image for line in lines)])
    subjects = _names(viewer, Subject, "code", [query.subject, *(line.subject for line in lines)])
    ways = dict(Via.choices)
    return {
        "query": query,
        "lines": [
            (line, ways.get(line.via), subjects.get(line.subject), images.get(line.image)) for line in lines
        ],
        "about": images.get(query.image) or subjects.get(query.subject),
        "before": before,
        "kinds": [kind for kind in Kind if viewer or kind not in FROM_OWN_ROWS],
        "blind": viewer and query.kind in FROM_OWN_ROWS and not viewer.sees_all_marks(),
    }


def _names(viewer: Viewer | None, model: Any, field: str, ids: list[int | None]) -> dict[int | None, str]:
    if viewer is None:
        return {}
    return dict(viewer.visible(model).filter(pk__in=set(ids) - {None}).values_list("pk", field))
