"""Every error answer is `{"detail": text}`, with a text that can be shown as it is."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation, TooManyFieldsSent, TooManyFilesSent
from django.utils.translation import gettext as _
from rest_framework import exceptions, views
from rest_framework.response import Response

from acumark.errors import Conflict, Refusal
from projects.security.requests import too_large

MOST_CAUSES = 20


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RequestDataTooBig):
        return _answer(too_large(settings.DATA_UPLOAD_MAX_MEMORY_SIZE), 413)
    if isinstance(error, TooManyFilesSent | TooManyFieldsSent):
        limits = {
            "files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
            "fields": settings.DATA_UPLOAD_MAX_NUMBER_FIELDS,
        }
        return _answer(
            _("A request holds at most {files} files and {fields:,} fields.").format(**limits), 400
        )
    if isinstance(error, Refusal | SuspiciousOperation):
        return _answer(str(error), 409 if isinstance(error, Conflict) else 400)
    if isinstance(error, exceptions.ValidationError):
        return _answer(" ".join(islice(_causes(error.detail, ""), MOST_CAUSES)), 400)
    return views.exception_handler(error, context)


def _answer(detail: str, status: int) -> Response:
    """A cause may quote half a character, which UTF-8 cannot spell."""
    return Response({"detail": detail.encode(errors="replace").decode()}, status=status)


def _causes(detail: object, place: str) -> Iterator[str]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _causes(inner, place if key == "non_field_errors" else f"{place}.{key}".lstrip("."))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _causes(inner, place)
    else:
        yield f"{place}: {detail}" if place else str(detail)
