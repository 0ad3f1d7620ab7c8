"""Rules as the Rules page shows them: in words, and constructed on one picture."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from acumark.landmarks import BODIES, Detection
from acumark.points import Array
from acumark.rules.geometry import derive
from acumark.rules.graph import Rule, in_order, inputs
from acumark.rules.sets import RuleSet
from acumark.rules.wording import in_words
from acumark.schemes import Scheme, describe, load, picture_size


def on_drawing(scheme: Scheme, rule_set: RuleSet) -> tuple[Scheme, Array] | None:
    """A scheme whose picture has places for the landmarks, and those places in its pixels."""
    source = load(BODIES[rule_set.body].usual) if rule_set.body else scheme
    size = picture_size(source)
    if size is None or not set(rule_set.landmarks) <= set(source.names):
        return None
    places = [source.points[source.index[name]].reference or (np.nan, np.nan) for name in rule_set.landmarks]
    return source, np.reshape(places, (-1, 2)) * size


def explain(
    scheme: Scheme, rule_set: RuleSet, on: Detection | Array | None, language: str
) -> dict[str, list[dict[str, Any]]]:
    """The landmarks, then each point and helper point with its rule, its place and the lines that lead there."""
    found = on if isinstance(on, Detection) else None
    xy = on.xy if isinstance(on, Detection) else on
    xy = np.full((len(rule_set.landmarks), 2), np.nan) if xy is None else xy
    given = dict(zip(rule_set.landmarks, xy, strict=True))
    derived = derive(rule_set.rules, rule_set.landmarks, xy)
    views = {view.name: view for view in describe(scheme, language)}

    def row(name: str) -> dict[str, Any]:
        rule, view = rule_set.rules.get(name), views.get(name)
        steps = in_order(rule_set.rules, given, [name] if rule else [])
        return {
            "name": name,
            "label": view.label if view else "",
            "meridian": view.meridian if view else "",
            "hint": view.hint if view else "",
            "helper": view is None,
            "own": name in scheme.rules,
            "rule": rule,
            "words": in_words(rule, rule_set.body, language) if rule else "",
            "at": _place(derived[name]) if rule else None,
            "hidden": bool(rule and found and not rule_set.shows(name, found.posture, found.side)),
            "steps": steps,
            "inputs": inputs(rule) if rule else [],
            "lines": _lines(rule, derived[name], derived | given) if rule else [],
        }

    return {
        "landmarks": [{"name": name, "at": _place(place)} for name, place in given.items()],
        "points": [row(name) for name in (*scheme.names, *rule_set.helpers)],
    }


def _lines(rule: Rule, point: Array, places: Mapping[str, Array]) -> list[list[list[float]]]:
    lines = [
        [places[end] for end in rule[key]] for key in ("along", "unit", "first", "second") if key in rule
    ]
    starts = [rule[key] for key in ("from", "to") if key in rule] + list(rule.get("weights", ()))
    starts += [rule[key][0] for key in ("first", "second") if key in rule]
    lines += [[places[start], point] for start in starts]
    return [np.round(line, 2).tolist() for line in lines if np.isfinite(line).all()]


def _place(xy: Array) -> list[float] | None:
    return xy.round(2).tolist() if np.isfinite(xy).all() else None
