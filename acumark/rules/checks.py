"""Whether a scheme's rules fit its points and its detector."""

from dataclasses import replace

from acumark.i18n import gettext as _
from acumark.landmarks import BODIES
from acumark.rules.sets import for_scheme
from acumark.rules.syntax import read_rules
from acumark.schemes.model import Scheme
from acumark.schemes.values import Invalid, shown


def with_rules(scheme: Scheme, detector: object, data: object) -> Scheme:
    """The scheme with these rules, as they stand in its file."""
    if detector is not None and (not isinstance(detector, str) or detector not in BODIES):
        message = _("“detector” must be one of: {names}.")
        raise Invalid(message.format(names=", ".join(BODIES)), ("detector",))
    result = replace(scheme, detector=detector, rules=read_rules(data))
    for name in result.rules:
        _check_visibility(result, name)
        if detector and name in BODIES[detector].names and name not in scheme.index:
            message = _("The helper point “{name}” has the name of one of the detector's landmarks.")
            raise Invalid(message.format(name=name), ("rules", name))
    for_scheme(result)  # Refuses cycles, unknown names and long chains.
    return result


def _check_visibility(scheme: Scheme, name: str) -> None:
    rule = scheme.rules[name]
    if "side" in rule and scheme.detector != "hand":
        message = _("The rule for “{name}” names a side, which only the hand detector tells.")
        raise Invalid(message.format(name=shown(name)), ("rules", name, "side"))
    known = BODIES[scheme.detector].postures if scheme.detector else ()
    for posture in rule.get("postures", ()):
        if posture not in known:
            message = (
                _("The rule for “{name}” names the posture “{posture}”. Choose from: {names}.")
                if known
                else _("The rule for “{name}” names a posture, which only a detector tells.")
            )
            message = message.format(name=shown(name), posture=shown(posture), names=", ".join(known))
            raise Invalid(message, ("rules", name, "postures"))
