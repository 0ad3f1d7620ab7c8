"""What no request may hold, whichever endpoint it is for."""

import json
import math
from collections.abc import Mapping
from typing import IO, Any, NoReturn

from django.utils.translation import gettext as _
from drf_spectacular.drainage import get_override
from rest_framework import parsers, serializers

from acumark.errors import Refusal
from projects.security.requests import is_storable, unstorable

MAX_DEPTH = 32
MAX_VALUES = 250_000
MAX_INTEGER = 2**63 - 1

_TYPES: list[tuple[Any, tuple[type, ...]]] = [
    (serializers.BooleanField, (bool,)),
    (serializers.IntegerField | serializers.FloatField, (int, float)),
    (serializers.CharField | serializers.UUIDField | serializers.DateField, (str,)),
]


class JSONParser(parsers.JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        # Through Django's `body`, which has the limit on size. Counted first: a parsed value takes 60 bytes.
        body = parser_context["request"].body
        if sum(map(body.count, b",[{")) > MAX_VALUES:
            raise Refusal(_("The request holds more than {limit} values.").format(limit=f"{MAX_VALUES:,}"))
        try:
            content = json.loads(body)
        except RecursionError:
            _refuse_depth()
        except ValueError as error:
            raise Refusal(_("This is not valid JSON ({cause}).").format(cause=error)) from error
        check_values(content)
        return content


def check_values(value: object, place: str = "", depth: int = 0) -> None:
    """Refuse what a database could not store or compare."""
    if isinstance(value, str) and not is_storable(value):
        _refuse(place, unstorable())
    if isinstance(value, float) and not math.isfinite(value):
        _refuse(place, _("A number must be finite."))
    if isinstance(value, int) and abs(value) > MAX_INTEGER:
        _refuse(place, _("A whole number can be at most {limit}.").format(limit=f"±{MAX_INTEGER:,}"))
    if isinstance(value, dict | list):
        if depth >= MAX_DEPTH:
            _refuse_depth()
        if isinstance(value, dict) and not is_storable("".join(value)):
            _refuse(place, unstorable())
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            check_values(inner, place or str(key), depth + 1)


def check_types(field: Any, value: object, place: str = "") -> None:
    """JSON has types, and the schema states them. REST framework would take "5" for 5, and 1 for true."""
    if value is None or field.read_only:
        return
    if isinstance(shape := get_override(field, "field"), serializers.ListSerializer):
        field = shape
    if isinstance(field, serializers.Serializer):
        for name in field.fields.keys() & value.keys() if isinstance(value, Mapping) else ():
            check_types(field.fields[name], value[name], f"{place}.{name}".lstrip("."))  # type: ignore[index]
    elif hasattr(field, "child"):
        _check_items(field, value, place)
    elif (allowed := _types_of(field)) and type(value) not in allowed:
        words = {bool: _("This must be true or false."), str: _("This must be text, in quotes.")}
        _refuse(place, words.get(allowed[0], _("This must be a number, without quotes.")))


def _check_items(field: Any, value: Any, place: str) -> None:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    # REST framework looks at a list's length only after it has validated each item.
    if (limit := getattr(field, "max_length", None)) and len(items) > limit:
        _refuse(place, _("The list has more than {limit} entries.").format(limit=f"{limit:,}"))
    for item in items:
        check_types(field.child, item, place)


def _types_of(field: serializers.Field) -> tuple[type, ...]:
    if isinstance(field, serializers.ChoiceField):
        return (str,) if any(isinstance(choice, str) for choice in field.choices) else (int, float)
    return next((types for kind, types in _TYPES if isinstance(field, kind)), ())


def _refuse(place: str, cause: str) -> NoReturn:
    raise Refusal(f"{place[:100]}: {cause}" if place else cause)


def _refuse_depth() -> NoReturn:
    raise Refusal(_("The request is nested more than {limit} levels deep.").format(limit=MAX_DEPTH))
