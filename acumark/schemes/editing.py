"""What the scheme page needs beyond the scheme itself."""

from typing import Any

from acumark.catalogue.picking import site_name
from acumark.schemes.display import builtin_hint, describe
from acumark.schemes.files import builtin_names, load
from acumark.schemes.matching import catalogue_points
from acumark.schemes.model import Scheme


def builtin_places(picture: str) -> dict[str, tuple[float, float]]:
    """Where the built-in schemes that use this picture put their points."""
    users = (scheme for scheme in map(load, builtin_names()) if scheme.picture == picture)
    return {point.name: point.reference for scheme in users for point in scheme.points if point.reference}


def wording(scheme: Scheme, language: str) -> list[dict[str, Any]]:
    """For each point, what the catalogue adds: its standard name, label, meridian and default hints."""
    known, words = catalogue_points(scheme), []
    for view in describe(scheme, language):
        code, hint = "", {}
        if reading := known.get(view.name):
            code = site_name(reading.candidates[0], reading.side, reading.site)
            hint = builtin_hint(reading.candidates[0])
        words.append({"code": code, "label": view.label, "meridian": view.meridian, "hint": hint})
    return words
