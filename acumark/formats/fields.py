"""Checked values from the files of other tools, where any field may be missing or of the wrong type."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from acumark.errors import Refusal
from acumark.formats import numbers
from acumark.formats.model import Reading
from acumark.i18n import gettext as _
from acumark.points import ABSENT, OCCLUDED, VISIBLE, Array
from acumark.schemes.fields import MAX_POINTS

MAX_NAME_LENGTH = 100
MAX_PATH_LENGTH = 2000
UNNAMED_MODEL = "model"
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)
"""What Python raises where a file's structure is not the format's."""

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@contextmanager
def entry(reading: Reading, place: str = "", row: int | None = None) -> Iterator[None]:
    """Turn a fault in one entry of a file into a skip, so that the other entries are still read."""
    try:
        yield
    except (Refusal, *MALFORMED) as error:
        reading.skip(f"{place}: {cause_of(error)}" if place else cause_of(error), row)


def cause_of(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, KeyError):
        return _("The field {name} is missing.").format(name=shown(error))
    return _("A field does not hold what the format prescribes.")


def shown(value: object) -> str:
    return _UNSTORABLE.sub("?", str(value)[:MAX_NAME_LENGTH])


def name(value: object, limit: int = MAX_NAME_LENGTH) -> str:
    """Text, which may be empty. Ids and point names are often numbers."""
    text = "" if value is None else str(value).strip()
    if isinstance(value, dict | list) or len(text) > limit or _UNSTORABLE.search(text):
        raise Refusal(_("A name must be text of at most {limit} characters.").format(limit=limit))
    return text


def point_name(value: object) -> str:
    if not (text := name(value)):
        raise Refusal(_("A point has no name."))
    return text


def path(value: object) -> str:
    if not (text := name(value, MAX_PATH_LENGTH)):
        raise Refusal(_("No image is named."))
    return text


def number(value: Any) -> float:
    if type(value) in (int, float) and math.isfinite(value):
        return float(value)
    return numbers.parse(shown(value), None)


def round_number(value: object) -> int:
    parsed = numbers.parse(name(value) or "1", None)
    if not parsed.is_integer() or not 0 <= parsed <= 1000:
        raise Refusal(_("The round “{value}” is not a whole number up to 1000.").format(value=value))
    return int(parsed)


def about_target(entry: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a record that say who worked on what."""
    return {
        "target": name(entry.get("target")),
        "rater": name(entry.get("rater") or entry.get("annotator") or entry.get("creator")),
        "round": round_number(entry.get("round")),
        "model": name(entry.get("model")),
        "side": entry["side"] if entry.get("side") in ("left", "right") else "",
    }


def size(width: object, height: object) -> tuple[int, int]:
    """Zeros where the file declares none."""
    declared = round(number(width or 0)), round(number(height or 0))
    return declared if min(declared) > 0 else (0, 0)


def numbered(count: int, prefix: str = "kp") -> list[str]:
    if count > MAX_POINTS:
        raise Refusal(_("A target has more than {limit} points.").format(limit=MAX_POINTS))
    return [f"{prefix}{place}" for place in range(1, count + 1)]


def keypoints(values: Sequence[Any]) -> tuple[Array, Array | None]:
    """Points from a flat list of x, y and a flag. Models write a confidence for the flag: it comes second."""
    points = np.array(values, float).reshape(-1, 3)
    flags, confidence = points[:, 2], None
    if ((flags > 0) & (flags < 1)).any() and ((flags >= 0) & (flags <= 1)).all():
        confidence = flags.copy()
        flags[:] = np.where((flags > 0) & points[:, :2].any(axis=1), VISIBLE, ABSENT)
    if wrong := set(flags.tolist()) - {ABSENT, OCCLUDED, VISIBLE}:
        raise Refusal(_("The visibility “{value}” is not 0, 1 or 2.").format(value=f"{wrong.pop():g}"))
    if not np.isfinite(points[flags > ABSENT]).all():
        raise Refusal(_("A placed point needs both x and y."))
    points[flags == ABSENT, :2] = np.nan
    return points, confidence
