from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django import forms
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from acumark.errors import Refusal
from projects.access import Can, Viewer
from projects.models import User
from projects.project_kinds import dispatch, route_of

M = TypeVar("M", bound=Model)
View = Callable[..., HttpResponse]


def project_page(to_read: Can = Can.MANAGE, to_write: Can = Can.MANAGE) -> Callable[[View], View]:
    """The view gets a Viewer in place of the slug. A refused POST returns to the page, with the cause."""

    def decorate(view: View) -> View:
        @require_http_methods(["GET", "HEAD", "POST"])
        @wraps(view)
        def wrapper(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponse:
            viewer = Viewer.enter(
                user_of(request), to_write if request.method == "POST" else to_read, slug=slug
            )
            try:
                stand_in = dispatch(viewer.project, route_of(request))
            except Refusal as refusal:
                messages.error(request, str(refusal))
                return redirect("project", slug)
            try:
                return (stand_in or view)(request, viewer, **kwargs)
            except Refusal as refusal:
                messages.error(request, str(refusal))
                return back(request) if request.method == "POST" else redirect("project", slug)

        return wrapper

    return decorate


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def show(request: HttpRequest, viewer: Viewer, template: str, section: str, **context: Any) -> HttpResponse:
    can = {right.value: True for right in viewer.rights}
    return render(
        request,
        template,
        {"viewer": viewer, "project": viewer.project, "can": can, "section": section} | context,
    )


def back(request: HttpRequest) -> HttpResponse:
    return redirect(request.get_full_path())


def posted(request: HttpRequest, form_class: type[forms.Form]) -> dict[str, Any]:
    """The data of a small form, whose errors need no place beside its fields."""
    form = form_class(request.POST, request.FILES)
    if not form.is_valid():
        raise Refusal(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


def chosen(request: HttpRequest, rows: QuerySet[M], field: str) -> M:
    """The row whose id a button sent."""
    value = request.POST.get(field, "")
    if not value.isdecimal():
        raise Http404
    return get_object_or_404(rows, pk=value)


def page_of(request: HttpRequest, rows: Any, size: int, count: int | None = None) -> Page:
    """A `count` that is known already spares the query for it."""
    paginator = Paginator(rows, size)
    if count is not None:
        vars(paginator)["count"] = count
    return paginator.get_page(request.GET.get("page"))
