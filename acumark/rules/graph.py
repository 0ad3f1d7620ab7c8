"""How rules build on each other.

A name in a rule means the landmark of that name if there is one, and otherwise another rule's point.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from acumark.i18n import gettext as _
from acumark.schemes.values import Invalid, shown, suggestion

MAX_DEPTH = 32

Rule = dict[str, Any]

ONE_NAME = ("at", "from", "to", "towards")
TWO_NAMES = ("along", "unit", "first", "second")


def inputs(rule: Rule) -> list[str]:
    """The names that a rule refers to."""
    singles = [rule[key] for key in ONE_NAME if key in rule]
    pairs = [name for key in TWO_NAMES for name in rule.get(key, ())]
    return list(dict.fromkeys([*singles, *pairs, *rule.get("weights", ())]))


def renamed(rule: Rule, names: Mapping[str, str]) -> Rule:
    """A copy that refers to the new names."""
    copy = dict(rule)
    copy |= {key: names.get(rule[key], rule[key]) for key in ONE_NAME if key in rule}
    copy |= {key: [names.get(name, name) for name in rule[key]] for key in TWO_NAMES if key in rule}
    if "weights" in rule:
        copy["weights"] = {names.get(name, name): weight for name, weight in rule["weights"].items()}
    return copy


def in_order(rules: Mapping[str, Rule], landmarks: Collection[str], wanted: Iterable[str]) -> list[str]:
    """The wanted rules and those that they build on, each after its inputs."""
    depths: dict[str, int] = {}

    def depth_of(name: str, path: tuple[str, ...]) -> int:
        if name in path:
            raise _cycle(path[path.index(name) :])
        if name not in depths:
            if len(path) >= MAX_DEPTH:
                raise _too_deep(path[0])
            below = [other for other in inputs(rules[name]) if other not in landmarks]
            for other in below:
                if other not in rules:
                    raise _unknown(name, other, [*landmarks, *rules])
            depths[name] = 1 + max((depth_of(other, (*path, name)) for other in below), default=0)
        return depths[name]

    for name in wanted:
        if depth_of(name, ()) > MAX_DEPTH:
            raise _too_deep(name)
    return list(depths)


def _cycle(loop: tuple[str, ...]) -> Invalid:
    message = _("The rule for “{name}” builds on itself: {loop}.")
    steps = " → ".join(map(shown, (*loop, loop[0])))
    return Invalid(message.format(name=shown(loop[0]), loop=steps), ("rules", loop[0]))


def _too_deep(name: str) -> Invalid:
    message = _("The rule for “{name}” ends a chain of more than {limit} rules.")
    return Invalid(message.format(name=shown(name), limit=MAX_DEPTH), ("rules", name))


def _unknown(name: str, other: str, known: list[str]) -> Invalid:
    message = _("The rule for “{name}” names “{other}”, which is no landmark and has no rule.")
    return Invalid(
        message.format(name=shown(name), other=shown(other)) + suggestion(other, known), ("rules", name)
    )
