"""Every error answer is `{"detail": text}`, with a text that can be shown as it is."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import SuspiciousOperation
from rest_framework import exceptions, views
from rest_framework.response import Response

from acumark.errors import Conflict, Refusal


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal | SuspiciousOperation):
        return Response({"detail": str(error)}, status=409 if isinstance(error, Conflict) else 400)
    if isinstance(error, exceptions.ValidationError):
        return Response({"detail": " ".join(_causes(error.detail, ""))}, status=400)
    return views.exception_handler(error, context)


def _causes(detail: object, place: str) -> Iterator[str]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _causes(inner, place if key == "non_field_errors" else f"{place}.{key}".lstrip("."))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _causes(inner, place)
    else:
        yield f"{place}: {detail}" if place else str(detail)
