"""The rules that hold for a scheme: its own, and built-in ones for its other points."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from acumark.landmarks import BODIES
from acumark.points import VISIBLE, Array, blank, placed
from acumark.rules import library
from acumark.rules.geometry import derive
from acumark.rules.graph import Rule, in_order, inputs
from acumark.schemes.model import Scheme


@dataclass(frozen=True)
class RuleSet:
    body: str | None
    """The detector whose landmarks the rules stand on, or None if experts place them."""
    rules: Mapping[str, Rule]
    """Plain data, as `derive` and `rules.json` take it, with the helper points."""
    landmarks: tuple[str, ...]
    """All of the detector's, or the scheme's points that have no rule."""
    helpers: tuple[str, ...]
    """The rules that are steps towards other points, and no points of the scheme."""

    def needs(self, name: str) -> set[str]:
        """The landmarks from which this point follows; none if it has no rule."""
        landmarks = set(self.landmarks)
        steps = in_order(self.rules, landmarks, [name] if name in self.rules else [])
        return {other for step in steps for other in inputs(self.rules[step])} & landmarks

    def shows(self, name: str, posture: str, side: str = "") -> bool:
        """Whether the point has a rule, and is visible in this posture and on this hand."""
        rule = self.rules.get(name)
        if rule is None or rule.get("side", side) != side:
            return False
        return posture in rule.get("postures", [posture])


def for_scheme(scheme: Scheme) -> RuleSet | None:
    found = standing_on(scheme, body_of(scheme))
    return found if found.rules else None


def body_of(scheme: Scheme) -> str | None:
    """The detector that the scheme names, or the one whose built-in rules suit a scheme with no rules."""
    return scheme.detector or (None if scheme.rules else library.best_body(scheme))


def standing_on(scheme: Scheme, body: str | None) -> RuleSet:
    if body:
        known, landmarks = library.for_points(scheme, body) | dict(scheme.rules), BODIES[body].names
    else:
        known, landmarks = (
            dict(scheme.rules),
            tuple(name for name in scheme.names if name not in scheme.rules),
        )
    points = [name for name in scheme.names if name in known]
    used = in_order(known, set(landmarks), [*scheme.rules, *points])
    helpers = tuple(name for name in used if name not in scheme.index)
    rules = {name: known[name] for name in (*points, *helpers)}
    return RuleSet(body, rules, landmarks, helpers)


def anchors(scheme: Scheme) -> list[str]:
    """The points for the expert to place first, as others follow from them, in the scheme's order."""
    found = _on_own_points(scheme)
    needed = {landmark for name in scheme.names for landmark in found.needs(name)} if found else set()
    return [name for name in scheme.names if name in needed]


def follow(scheme: Scheme, points: Array) -> Array:
    """The points that follow from the anchors placed so far. All other rows are blank, the anchors' too."""
    result = blank(len(scheme.names))
    if found := _on_own_points(scheme):
        given = np.asarray(points, float)[[scheme.index[name] for name in found.landmarks]]
        xy = np.where(placed(given)[:, None], given[:, :2], np.nan)
        for name, place in derive(found.rules, found.landmarks, xy).items():
            if name in scheme.index and not np.isnan(place).any():
                result[scheme.index[name]] = *place, VISIBLE
    return result


def _on_own_points(scheme: Scheme) -> RuleSet | None:
    return for_scheme(scheme) if scheme.rules and not scheme.detector else None
