"""An indirect dataset's rules: for each acupoint the written or a fitted one, and its error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from acumark import catalogue, rules
from acumark.formats.sides import may_have_sides
from acumark.landmarks import BODIES
from acumark.points import Array
from acumark.ratings import lengths
from acumark.rules.graph import Rule, in_order, renamed
from acumark.schemes import Scheme, load

FOLDS = 5
CLEARLY_BETTER = 0.8
MOSTLY = 0.99
PLENTY = 8
STEP = "~"
"""Starts the name of a point that is only a step of a written rule."""


@dataclass(frozen=True)
class Targets:
    """Coordinates with a row for each target. They are NaN where a point is not placed."""

    landmarks: Array
    acupoints: Array
    groups: NDArray[np.int_]
    """The same number for the targets of one subject."""
    on_right: NDArray[np.bool_]

    def as_left(self, order: Sequence[int]) -> "Targets":
        """With left and right landmarks swapped where the target is on the right. Weights follow a mirror."""
        swapped = self.landmarks[:, list(order)]
        return replace(self, landmarks=np.where(self.on_right[:, None, None], swapped, self.landmarks))


def side_of(landmarks: Scheme, xy: Array, acupoints: Array) -> str:
    """Whether the acupoints are nearer to the left landmarks or to the right ones."""
    nearest = np.fmin.reduce(
        lengths(
            acupoints[:, None, None]
            - xy[[[landmarks.index[n] for n in pair] for pair in landmarks.all_pairs]]
        ),
        axis=1,
    )
    left, right = np.nansum(nearest, axis=0)
    return "right" if right < left else "left"


def may_be_one_limb(landmarks: Scheme, acupoints: Sequence[str]) -> bool:
    """Whether the landmarks name their sides and the acupoints do not, as for a forearm on a whole body."""
    has_sides = bool(landmarks.all_pairs and landmarks.mirror_order)
    return has_sides and not any(catalogue.split_side(name)[1] for name in acupoints)


def is_one_limb(landmarks: Scheme, acupoints: Sequence[str], train: Targets) -> bool:
    """By the catalogue, or for a user's own names, by whether telling the sides apart fits clearly better."""
    if any(point.sides == "bilateral" for name in acupoints for point in catalogue.read(name).candidates):
        return True
    as_left = train.as_left(landmarks.mirror_order or ())
    columns = range(0, len(acupoints), len(acupoints) // 20 + 1)
    errors = [
        sum(_mean(_held_out_errors(landmarks.names, targets, column)) or 0 for column in columns)
        for targets in (as_left, train)
    ]
    return errors[0] < CLEARLY_BETTER * errors[1]


def written_rules(scheme: Scheme, landmarks: Sequence[str]) -> dict[str, dict[str, Rule]]:
    """For each point whose rule needs these landmarks alone: that rule, and the steps that it builds on."""
    found = rules.for_scheme(scheme)
    if found is None:
        return {}
    usual = {}
    if body := BODIES.get(found.body or ""):
        usual = dict(zip((body.names[row] for row in body.usual_index), load(body.usual).names, strict=True))
    result = {}
    for name in scheme.names:
        if name in found.rules and {usual.get(need, need) for need in found.needs(name)} <= set(landmarks):
            # Steps get names of their own, since the acupoint that one stands for may get a fitted rule.
            steps = in_order(found.rules, set(found.landmarks), [name])[:-1]
            names = usual | {step: (STEP + step)[:100] for step in steps}
            result[name] = {names.get(each, each): renamed(found.rules[each], names) for each in steps}
            result[name][name] = renamed(found.rules[name], names)
    return result


def document(
    landmarks: Scheme,
    acupoints: Sequence[str],
    written: Mapping[str, Mapping[str, Rule]],
    train: Targets,
    val: Targets,
    one_limb: bool,
) -> dict[str, Any]:
    """The content of `rules.json`. Nothing but the errors that it states depends on `val`."""
    names, order = landmarks.names, landmarks.mirror_order or ()
    chosen: dict[str, Rule] = {}
    helpers: dict[str, Rule] = {}
    without_rule = []
    for column, name in enumerate(acupoints):
        sided = one_limb and may_have_sides(name) and name not in names
        targets = train.as_left(order) if sided else train
        steps = {} if sided else dict(written.get(name, {}))
        rule = _better(name, names, steps, targets, column)
        if rule is None:
            without_rule.append(name)
            continue
        if rule["origin"] == "written":
            helpers |= {step: each for step, each in steps.items() if step != name}
        every = np.ones(len(val.groups), bool)
        variants = {name: (rule, every)}
        if sided:
            mirrored = renamed(rule, {names[row]: names[other] for row, other in enumerate(order)})
            variants = {f"{name}_L": (rule, ~val.on_right), f"{name}_R": (mirrored, val.on_right)}
        for key, (each, rows) in variants.items():
            chosen[key] = each | _validated(helpers | {key: each}, key, names, val, column, rows)
    return {"rules": chosen | helpers, "helpers": list(helpers), "without_rule": without_rule}


def _better(
    name: str, names: Sequence[str], steps: Mapping[str, Rule], train: Targets, column: int
) -> Rule | None:
    """A fitted rule is judged on subjects that it was not fitted to, or a few examples would always win."""
    truth, (used, steady) = train.acupoints[:, column], _steady(names, train, column)
    fitted, held_out = rules.fit(used, steady.landmarks, truth), _held_out_errors(used, steady, column)
    if steps:
        errors = lengths(rules.derive(steps, names, train.landmarks)[name] - truth)
        both = ~np.isnan(errors + held_out)
        # A rule is no use where a landmark that it needs is out of the picture.
        is_missed = both.sum() < MOSTLY * (~np.isnan(held_out)).sum()
        if not is_missed and errors[both].sum() <= held_out[both].sum():
            return steps[name] | {"origin": "written", "train_error_px": _mean(errors)}
    return fitted and fitted | {"origin": "fitted", "train_error_px": _mean(held_out)}


def _steady(names: Sequence[str], targets: Targets, column: int) -> tuple[Sequence[str], Targets]:
    """Where there are plenty, without the landmarks that are sometimes missing, such as a cut-off wrist."""
    known = ~np.isnan(targets.landmarks[~np.isnan(targets.acupoints[:, column, 0]), :, 0])
    steady = known.sum(axis=0) >= MOSTLY * len(known)
    if steady.sum() < PLENTY:
        return names, targets
    return list(compress(names, steady)), replace(targets, landmarks=targets.landmarks[:, steady])


def _held_out_errors(names: Sequence[str], targets: Targets, column: int) -> Array:
    truth, errors = targets.acupoints[:, column], np.full(len(targets.groups), np.nan)
    folds = (targets.groups if targets.groups.any() else np.arange(len(errors))) % FOLDS
    for fold in np.unique(folds):
        held = folds == fold
        if not held.all() and (rule := rules.fit(names, targets.landmarks[~held], truth[~held])):
            errors[held] = lengths(rules.derive({"": rule}, names, targets.landmarks[held])[""] - truth[held])
    return errors


def _validated(
    known: Mapping[str, Rule],
    name: str,
    names: Sequence[str],
    val: Targets,
    column: int,
    rows: NDArray[np.bool_],
) -> dict[str, Any]:
    needed = {step: known[step] for step in in_order(known, set(names), [name])}
    errors = lengths(rules.derive(needed, names, val.landmarks)[name] - val.acupoints[:, column])
    marked = rows & ~np.isnan(val.acupoints[:, column, 0])
    missing = int(np.isnan(errors[marked]).sum())
    return {
        "val_error_px": _mean(errors[marked]),
        "val_count": int(marked.sum()) - missing,
        "val_missing": missing,
    }


def _mean(errors: Array) -> float | None:
    known = errors[~np.isnan(errors)]
    return round(float(known.mean()), 4) if len(known) else None
