"""Rules as they are written in a scheme or a rules file, with every value checked."""

from collections.abc import Mapping
from typing import Any

from acumark.i18n import gettext as _
from acumark.rules.geometry import named_spans
from acumark.rules.graph import ONE_NAME, TWO_NAMES, Rule
from acumark.schemes import values
from acumark.schemes.values import Invalid, Place, shown, suggestion

MAX_RULES = 2000
MAX_WEIGHTS = 1000
MAX_WEIGHT = 10**6

KEYS = {
    "landmark": (("at",), ()),
    "between": (("from", "to", "share"), ()),
    "offset": (("from", "along", "distance"), ("unit", "angle", "towards")),
    "cun": (("from", "along", "span", "cun"), ()),
    "crossing": (("first", "second"), ()),
    "weights": (("weights",), ()),
}
"""For each kind, the keys that it needs and those that it may have."""

_VISIBILITY = ("postures", "side")
_RANGES = {"share": (-10, 10), "distance": (-10, 10), "angle": (-180, 180), "cun": (-50, 50)}
_SIDES = ("left", "right")


def read_rules(data: object, strict: bool = True) -> dict[str, Rule]:
    """Unless `strict`, keys that say nothing about the point, such as a fit's error, are passed over."""
    if not isinstance(data, Mapping):
        raise Invalid(_("“rules” needs a rule for each name, such as “LI4: {kind: …}”."), ("rules",))
    values.items(list(data), ("rules",), MAX_RULES)
    rules = {}
    for key, entry in data.items():
        name = values.name(key, ("rules", key))
        try:
            rules[name] = _rule(entry, ("rules", key), strict)
        except Invalid as error:
            message = _("The rule for “{name}”: {cause}").format(name=shown(name), cause=error)
            raise Invalid(message, error.place) from error
    return rules


def _rule(entry: object, place: Place, strict: bool) -> Rule:
    kind = entry.get("kind") if isinstance(entry, Mapping) else None
    if not isinstance(entry, Mapping) or not isinstance(kind, str) or kind not in KEYS:
        raise Invalid(_("“kind” must be one of: {kinds}.").format(kinds=", ".join(KEYS)), place)
    needed, optional = KEYS[kind]
    keys = (*needed, *optional, *_VISIBILITY)
    stated = entry if strict else {key: entry.get(key) for key in keys}
    fields = values.mapping(stated, place, ("kind", *keys))
    for key in needed:
        if key not in fields:
            raise Invalid(_("“{key}” is missing.").format(key=key), place)
    rule = {"kind": kind} | {key: _value(key, fields[key], (*place, key)) for key in keys if key in fields}
    if rule.get("angle") and "towards" not in rule:
        raise Invalid(_("An angle needs “towards”: a landmark on the side to which it turns."), place)
    if rule.get("towards") in rule.get("along", ()):
        raise Invalid(_("“towards” must lie beside the line “along”, not at one of its ends."), place)
    return rule


def _value(key: str, value: Any, place: Place) -> Any:
    if key in ONE_NAME:
        return values.name(value, place)
    if key in TWO_NAMES:
        return _line(value, place)
    if key in _RANGES:
        return values.number(value, place, *_RANGES[key])
    if key == "weights":
        return _weights(value, place)
    if key == "postures":
        return _postures(value, place)
    return _choice(value, place, list(named_spans() if key == "span" else _SIDES))


def _line(value: object, place: Place) -> list[str]:
    ends = [values.name(*entry) for entry in values.items(value, place, MAX_RULES)]
    if len(ends) != 2 or ends[0] == ends[1]:
        raise Invalid(_("“{key}” needs two different points here.").format(key=place[-1]), place)
    return ends


def _weights(value: object, place: Place) -> dict[str, float]:
    if not isinstance(value, Mapping) or not 1 <= len(value) <= MAX_WEIGHTS:
        message = _("“weights” needs a number for each of 1 to {limit} landmarks.")
        raise Invalid(message.format(limit=MAX_WEIGHTS), place)
    weights = {
        values.name(name, place): values.number(item, place, -MAX_WEIGHT, MAX_WEIGHT)
        for name, item in value.items()
    }
    if abs(sum(weights.values()) - 1) > 1e-6:
        message = _("The weights must sum to 1, not {total}.")
        raise Invalid(message.format(total=round(sum(weights.values()), 6)), place)
    return weights


def _postures(value: object, place: Place) -> list[str]:
    postures = [values.name(*entry) for entry in values.items(value, place, 10)]
    if not postures:
        raise Invalid(_("A point must show in at least one posture."), place)
    return list(dict.fromkeys(postures))


def _choice(value: object, place: Place, choices: list[str]) -> str:
    word = values.name(value, place)
    if word not in choices:
        message = _("“{key}” cannot be “{value}”.").format(key=place[-1], value=shown(word))
        choose = " " + _("Choose one of: {names}.").format(names="; ".join(choices))
        raise Invalid(message + (suggestion(word, choices) or choose), place)
    return word
