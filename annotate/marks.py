"""Between the API's lists of named marks and arrays in a scheme's order."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from acumark import schemes
from acumark.errors import Refusal
from acumark.points import ABSENT, OCCLUDED, UNASKED, VISIBLE, Array, blank
from acumark.regions.outlines import Regions, Rings, read_rings

Mark = dict[str, Any]


def to_array(marks: Sequence[Any], scheme: schemes.Scheme, size: tuple[int, int]) -> Array:
    """Points that are left out are UNASKED."""
    points = blank(len(scheme.names), UNASKED)
    for mark in marks:
        if not isinstance(mark, dict) or not isinstance(mark.get("name"), str):
            raise Refusal(_("Each point needs a name, x, y and visibility."))
        name = mark["name"] if mark["name"] in scheme.index else schemes.match(scheme, mark["name"])
        row, visibility = scheme.index[name], mark.get("visibility", VISIBLE)
        if points[row, 2] != UNASKED:
            raise Refusal(_("The point {name} is given twice.").format(name=name))
        if visibility not in (ABSENT, OCCLUDED, VISIBLE):
            raise Refusal(_("The visibility “{value}” is not 0, 1 or 2.").format(value=visibility))
        points[row, 2] = visibility
        if visibility != ABSENT:
            check_inside(name, mark.get("x"), mark.get("y"), size)
            points[row, :2] = mark["x"], mark["y"]
    return points


def to_regions(marks: Sequence[Any], scheme: schemes.Scheme, size: tuple[int, int]) -> Regions:
    """In the scheme's order. Regions that are left out stay out."""
    found: Regions = {}
    for mark in marks:
        if not isinstance(mark, dict) or not isinstance(mark.get("name"), str):
            raise Refusal(_("Each region needs a name and rings."))
        name = schemes.match_region(scheme, mark["name"])
        if name in found:
            raise Refusal(_("The region {name} is given twice.").format(name=name))
        found[name] = read_rings(name, mark.get("rings"), size)
    return {name: found[name] for name in scheme.region_names if name in found}


def region_marks(stored: Mapping[str, Rings] | None, names: Sequence[str]) -> list[Mark]:
    """From the JSON in which regions are stored."""
    return [{"name": name, "rings": stored[name]} for name in names if stored and name in stored]


def check_inside(name: str, x: Any, y: Any, size: tuple[int, int]) -> None:
    if type(x) not in (int, float) or type(y) not in (int, float):
        raise Refusal(_("The point {name} needs numbers for x and y.").format(name=name))
    if not (0 <= x <= size[0] and 0 <= y <= size[1]):
        message = _("The point {name} at ({x}, {y}) lies outside the image, which is {width} × {height}.")
        raise Refusal(message.format(name=name, x=x, y=y, width=size[0], height=size[1]))


def to_marks(points: Array, names: Sequence[str]) -> list[Mark]:
    return [
        {"name": name, "x": x if flag else None, "y": y if flag else None, "visibility": int(flag)}
        for name, (x, y, flag) in zip(names, points.tolist(), strict=True)
        if flag != UNASKED
    ]
