"""Turns away, before any view, a request that is too large or holds text that PostgreSQL cannot."""

import re
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

MAX_UPLOAD_BYTES = 21 * 2**30
"""The largest file, and room to spare."""

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def is_storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def is_storable_form(form: QueryDict) -> bool:
    return all(is_storable(text) for name, texts in form.lists() for text in (name, *texts))


def unstorable() -> str:
    return _("Text cannot hold a NUL character, or half of a character.")


def too_large(limit: int) -> str:
    return _("The request is larger than {limit} MB.").format(limit=f"{limit >> 20:,}")


class Screen(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        stated = str(request.META.get("CONTENT_LENGTH", ""))
        length = int(stated[:20]) if stated.isdecimal() else 0
        if length > settings.DATA_UPLOAD_MAX_MEMORY_SIZE and length > (limit := _limit(request)):
            return _refused(request, too_large(limit), 413)
        if not is_storable(request.path_info + request.META.get("QUERY_STRING", "").replace("%00", "\0")):
            return _refused(request, unstorable(), 400)
        return None

    def process_view(
        self, request: HttpRequest, view: Callable[..., object], *_rest: object
    ) -> HttpResponse | None:
        """The API reads a form only once it knows the caller, and checks it then."""
        if request.method == "POST" and not _is_api(request) and not is_storable_form(request.POST):
            return _refused(request, unstorable(), 400)
        return None


def _is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def _limit(request: HttpRequest) -> int:
    """Files go to the disk, which someone who is not logged in must not fill through the log-in form."""
    has_files = request.content_type == "multipart/form-data"
    if has_files and (_is_api(request) or request.user.is_authenticated):
        return MAX_UPLOAD_BYTES
    return settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def _refused(request: HttpRequest, cause: str, status: int) -> HttpResponse:
    if _is_api(request):
        return JsonResponse({"detail": cause}, status=status)
    return HttpResponse(cause, "text/plain; charset=utf-8", status)
