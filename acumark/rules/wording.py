"""Rules, detectors and postures in plain words."""

from acumark.i18n import gettext as _
from acumark.rules.geometry import named_spans
from acumark.rules.graph import Rule

LISTED_WEIGHTS = 4


def in_words(rule: Rule, body: str | None, language: str) -> str:
    sentences = [_construction(rule, language)]
    if body and "postures" in rule:
        views = ", ".join(postures(body)[posture] for posture in rule["postures"])
        sentences.append(_("Visible from: {views}.").format(views=views))
    if "side" in rule:
        sentences.append(_("On the left hand.") if rule["side"] == "left" else _("On the right hand."))
    return " ".join(sentences)


def postures(body: str | None) -> dict[str, str]:
    """For each posture, the surface that faces the camera."""
    if body == "hand":
        edges = {"radial": _("thumb side"), "ulnar": _("little-finger side")}
        return {"back": _("back of the hand"), "palm": _("palm"), **edges}
    views = {"front": _("front"), "left": _("left side"), "right": _("right side")}
    return {"face": views, "body": views | {"back": _("behind")}}.get(body or "", {})


def _construction(rule: Rule, language: str) -> str:
    match rule["kind"]:
        case "landmark":
            return _("At {place}.").format(place=rule["at"])
        case "between":
            text = _("{share} of the way from {start} to {end}.")
            return text.format(share=_percent(rule["share"]), start=rule["from"], end=rule["to"])
        case "offset":
            return _offset(rule)
        case "cun":
            text = _("From {start}, {cun} cun along {line}, which stands for “{span}”.")
            span = named_spans()[rule["span"]].label(language)
            return text.format(
                start=rule["from"], cun=f"{rule['cun']:g}", line=_line(rule["along"]), span=span
            )
        case "crossing":
            text = _("Where {first} crosses {second}.")
            return text.format(first=_line(rule["first"]), second=_line(rule["second"]))
    largest = sorted(rule["weights"].items(), key=lambda entry: -abs(entry[1]))
    terms = [f"{weight:.2g} × {name}" for name, weight in largest[:LISTED_WEIGHTS]]
    rest = " + …" if len(largest) > LISTED_WEIGHTS else ""
    return _("The weighted sum {terms}.").format(terms=" + ".join(terms) + rest)


def _offset(rule: Rule) -> str:
    angle = rule.get("angle", 0)
    if angle > 0:
        text = _("From {start}, at {angle}° to {line}, turned towards {side}, by {share} of {unit}.")
    elif angle < 0:
        text = _("From {start}, at {angle}° to {line}, turned away from {side}, by {share} of {unit}.")
    else:
        text = _("From {start}, along {line}, by {share} of {unit}.")
    return text.format(
        start=rule["from"],
        angle=f"{abs(angle):g}",
        line=_line(rule["along"]),
        side=rule.get("towards"),
        share=_percent(rule["distance"]),
        unit=_line(rule["unit"]) if "unit" in rule else _("its length"),
    )


def _line(ends: list[str]) -> str:
    return " → ".join(ends)


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"
