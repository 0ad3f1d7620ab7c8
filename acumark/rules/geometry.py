"""What each kind of rule computes. Places are complex numbers, x + iy, and NaN where there is none."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from acumark.catalogue import Span, spans
from acumark.points import Array
from acumark.rules.graph import Rule, in_order

FLAT = 1e-6
"""Two directions are parallel if the sine of the angle between them is smaller."""

Places = NDArray[np.complex128]
Lookup = Callable[[str], Places]

_NOWHERE = complex(np.nan, np.nan)


def derive(rules: Mapping[str, Rule], names: Sequence[str], landmarks: Array) -> dict[str, Array]:
    """Each rule's point, for landmarks shaped (..., N, 2). It is NaN where the rule gives none."""
    columns = {name: column for column, name in enumerate(names)}
    xy = np.asarray(landmarks, float)
    found: dict[str, Places] = {}

    def place(name: str) -> Places:
        return given[..., columns[name]] if name in columns else found[name]

    with np.errstate(all="ignore"):
        given = xy[..., 0] + 1j * xy[..., 1]
        for name in in_order(rules, columns, rules):
            point = _KINDS[rules[name]["kind"]](rules[name], place)
            found[name] = np.where(np.isfinite(point), point, _NOWHERE)
    return {name: np.stack([found[name].real, found[name].imag], axis=-1) for name in rules}


@cache
def named_spans() -> dict[str, Span]:
    """The catalogue's bone measurements, as rules name them."""
    return {f"{span.start} to {span.end}": span for span in spans()}


def _landmark(rule: Rule, place: Lookup) -> Places:
    return place(rule["at"])


def _between(rule: Rule, place: Lookup) -> Places:
    start = place(rule["from"])
    return start + rule["share"] * (place(rule["to"]) - start)


def _offset(rule: Rule, place: Lookup) -> Places:
    along = _arrow(rule["along"], place)
    length = np.abs(_arrow(rule["unit"], place) if "unit" in rule else along)
    direction = along / np.abs(along)
    if "towards" in rule:
        # Clockwise in a photo is anticlockwise in its mirror image, so a landmark gives the sense.
        sine = _sine(along, place(rule["towards"]) - place(rule["along"][0]))
        direction = direction * np.exp(1j * np.sign(sine) * np.radians(rule.get("angle", 0)))
    return place(rule["from"]) + rule["distance"] * length * direction


def _cun(rule: Rule, place: Lookup) -> Places:
    share = rule["cun"] / named_spans()[rule["span"]].cun
    return place(rule["from"]) + share * _arrow(rule["along"], place)


def _crossing(rule: Rule, place: Lookup) -> Places:
    start = place(rule["first"][0])
    first, second = _arrow(rule["first"], place), _arrow(rule["second"], place)
    gap = place(rule["second"][0]) - start
    return start + first * (gap.conj() * second).imag / (_sine(first, second) * np.abs(first * second))


def _weights(rule: Rule, place: Lookup) -> Places:
    places = np.stack([place(name) for name in rule["weights"]], axis=-1)
    return places @ np.fromiter(rule["weights"].values(), float)


def _arrow(ends: Sequence[str], place: Lookup) -> Places:
    """From the first end to the second. Ends that coincide have no direction."""
    arrow = place(ends[1]) - place(ends[0])
    return np.where(np.abs(arrow) > 1e-9, arrow, _NOWHERE)


def _sine(first: Places, second: Places) -> Array:
    """Of the angle from one direction to another; NaN where they are parallel."""
    sine = (first.conj() * second).imag / np.abs(first * second)
    return np.where(np.abs(sine) > FLAT, sine, np.nan)


_KINDS: dict[str, Callable[[Rule, Lookup], Places]] = {
    "landmark": _landmark,
    "between": _between,
    "offset": _offset,
    "cun": _cun,
    "crossing": _crossing,
    "weights": _weights,
}
