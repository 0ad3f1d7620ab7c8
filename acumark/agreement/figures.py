"""Figures that may be undefined. They are then null, and `reasons` beside them says why."""

from dataclasses import dataclass
from typing import Any

from acumark.i18n import gettext_noop

Figures = dict[str, Any]


@dataclass(frozen=True)
class Undefined:
    reason: str
    """In English; a page translates it."""


NO_SECOND_RATER = Undefined(gettext_noop("No two raters have placed this on the same target."))
NO_REPEAT = Undefined(gettext_noop("No rater has placed this twice on the same target."))
NO_SCALE = Undefined(gettext_noop("Not every image has a scale."))
NO_LENGTH = Undefined(gettext_noop("The points span no length to normalise by."))
FEW_SUBJECTS = Undefined(gettext_noop("An interval needs at least five subjects."))
ONE_VALUE = Undefined(gettext_noop("A spread needs at least two values."))
NO_VARIATION = Undefined(gettext_noop("The values do not vary."))
NO_POSE = Undefined(gettext_noop("Removing the pose needs at least three points on a flat image."))
FEW_TARGETS = Undefined(gettext_noop("Too few targets have been rated more than once."))
BELOW_THE_POLE = Undefined(gettext_noop("One rater's ICC is too far below zero to scale up to several."))
NOT_TIMED = Undefined(gettext_noop("Imported annotations carry no time."))


def figures(**values: Any) -> Figures:
    reasons = {name: value.reason for name, value in values.items() if isinstance(value, Undefined)}
    return values | dict.fromkeys(reasons) | ({"reasons": reasons} if reasons else {})
