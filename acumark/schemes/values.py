"""Checks of single values in a scheme. Each failure knows its place, so that a file can name the line."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from acumark.errors import Refusal
from acumark.i18n import gettext as _

MAX_NAME = 100

Place = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

# Control characters and lone surrogates, which databases and files cannot all hold.
_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class Invalid(Refusal):
    def __init__(self, message: str, place: Place = ()) -> None:
        super().__init__(message)
        self.place = place


def shown(value: object) -> str:
    """A user's value, made short and safe for a message."""
    text = _UNSTORABLE.sub("?", str(value)).replace("\n", " ")
    return text if len(text) <= 60 else f"{text[:60]}…"


def suggestion(word: str, choices: Collection[str]) -> str:
    """A sentence to append to a message, or nothing if no choice is close."""
    by_fold = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(shown(word).casefold(), by_fold, n=1)
    return " " + _("Did you mean “{name}”?").format(name=by_fold[close[0]]) if close else ""


def field_of(place: Place) -> str:
    return next((step for step in reversed(place) if isinstance(step, str)), "points")


def mapping(value: Mapping[Any, Any], place: Place, keys: Sequence[str]) -> dict[str, Any]:
    """The entries that have a value."""
    for key in value:
        if key not in keys:
            message = _("“{key}” is not a known key. Known here: {keys}.")
            message = message.format(key=shown(key), keys=", ".join(keys))
            raise Invalid(message + suggestion(str(key), keys), (*place, key))
    return {key: item for key, item in value.items() if item is not None}


def items(value: object, place: Place, limit: int) -> list[tuple[Any, Place]]:
    """The entries of a list, each with its place."""
    if not isinstance(value, list | tuple):
        raise Invalid(_("“{key}” needs a list here, such as [a, b].").format(key=field_of(place)), place)
    if len(value) > limit:
        message = _("“{key}” has {count} entries; the limit is {limit}.")
        raise Invalid(message.format(key=field_of(place), count=len(value), limit=limit), place)
    return [(item, (*place, position)) for position, item in enumerate(value)]


def text(value: object, place: Place, limit: int, one_line: bool = True) -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        value = str(value)
    if not isinstance(value, str):
        raise Invalid(_("“{key}” needs text here.").format(key=field_of(place)), place)
    if len(value) > limit:
        message = _("“{text}” is longer than {limit} characters.")
        raise Invalid(message.format(text=shown(value), limit=limit), place)
    if _UNSTORABLE.search(value) or (one_line and re.search("[\t\n]", value)):
        message = _("“{text}” holds a line break or a control character.")
        raise Invalid(message.format(text=shown(value)), place)
    return value


def name(value: object, place: Place) -> str:
    result = text("" if value is None else value, place, MAX_NAME)
    if not result.strip():
        raise Invalid(_("A name is missing or empty."), place)
    return result


def number(value: Any, place: Place, low: float, high: float) -> float:
    try:
        result = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not low <= result <= high:
        message = _("“{key}” needs a number from {low} to {high}, not “{value}”.")
        raise Invalid(message.format(key=field_of(place), low=low, high=high, value=shown(value)), place)
    return result


def flag(value: object, place: Place) -> bool:
    word = str(value).lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        message = _("“{key}” must be true or false, not “{value}”.")
        raise Invalid(message.format(key=field_of(place), value=shown(value)), place)
    return word in ("true", "yes", "on")
