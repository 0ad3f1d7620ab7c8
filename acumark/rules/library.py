"""The built-in rules, and the points of a scheme that they stand for."""

from functools import cache
from importlib.resources import files

from acumark.catalogue.picking import site_name
from acumark.landmarks import BODIES
from acumark.rules.graph import Rule, renamed
from acumark.rules.syntax import read_rules
from acumark.schemes.files import load
from acumark.schemes.matching import catalogue_points
from acumark.schemes.model import Scheme
from acumark.schemes.syntax import read_yaml

_SIDES = {"L": "left", "R": "right"}


def best_body(scheme: Scheme) -> str | None:
    """The body whose built-in rules cover most points.

    If the other points are the majority, or another body covers as many, the photos may show something else.
    """
    (most, body), (second, _), *_rest = sorted(((len(_keys(scheme, b)), b) for b in BODIES), reverse=True)
    return body if 2 * most >= len(scheme.names) and most > second else None


def for_points(scheme: Scheme, body: str) -> dict[str, Rule]:
    """All of a body's built-in rules, under the scheme's own names where it has the point."""
    keys, rules = _keys(scheme, body), _builtin(body)
    # A hand's point with a side is that hand's alone, so other rules cannot build on it.
    own_names = {key: name for name, (key, side) in keys.items() if not side}
    known = {own_names.get(key, key): renamed(rule, own_names) for key, rule in rules.items()}
    # So that a scheme's own rule can say LI4 where its point is called Hegu.
    known |= {key: {"kind": "landmark", "at": name} for key, name in own_names.items() if key != name}
    for name, (key, side) in keys.items():
        rule = renamed(rules[key], own_names) if key in rules else {"kind": "landmark", "at": key}
        known[name] = rule | {"side": side} if side else rule
    return known


def _keys(scheme: Scheme, body: str) -> dict[str, tuple[str, str]]:
    """For each point that has a built-in rule, that rule's name and the hand to which it is limited."""
    rules, landmarks, readings = _builtin(body), set(BODIES[body].names), catalogue_points(scheme)
    keys = {}
    for name in scheme.names:
        key, side = name, ""
        if reading := readings.get(name):
            side = _SIDES.get(reading.side, "") if body == "hand" else ""
            key = site_name(reading.candidates[0], "" if side else reading.side, reading.site)
        if key in rules or key in landmarks:
            keys[name] = key, side
    return keys


@cache
def _builtin(body: str) -> dict[str, Rule]:
    """A face's rules are written for its right side. `mirror` pairs the landmarks that give the left."""
    data = read_yaml((files("acumark.rules") / "builtin" / f"{body}.yaml").read_text(encoding="utf-8"))
    rules = read_rules(data["rules"])
    right = [name for name in rules if name.endswith("_R")]
    pairs = [*data.get("mirror", ()), *((name, f"{name[:-2]}_L") for name in right)]
    partner = dict(pairs) | {second: first for first, second in pairs}
    for name in right:
        rule = renamed(rules[name], partner)
        if "postures" in rule:
            rule["postures"] = [partner.get(posture, posture) for posture in rule["postures"]]
        rules[partner[name]] = rule
    return _usual(body) | rules


def _usual(body: str) -> dict[str, Rule]:
    """The points of `face68` and its like, where the detector has another name for them."""
    landmarks = [BODIES[body].names[row] for row in BODIES[body].usual_index]
    pairs = zip(load(BODIES[body].usual).names, landmarks, strict=True)
    return {name: {"kind": "landmark", "at": landmark} for name, landmark in pairs if name != landmark}
