"""A project's rules: trying them on a picture, and storing them as a version of the scheme."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from acumark import images, landmarks, schemes, weights
from acumark.rules import preview, sets, wording
from acumark.rules.checks import with_rules
from projects import storage
from projects.actions.projects import set_scheme
from projects.language import current_language
from projects.models import Image, Project, SchemeVersion

DETECTION_SIDE = 960


def set_rules(
    project: Project, detector: str | None, rules: object, based_on: int | None = None
) -> SchemeVersion:
    """Replace the scheme's own rules. The detector is stored only where it would not be chosen anyway."""
    scheme = with_rules(project.scheme, detector, rules)
    plain = replace(scheme, detector=None)
    return set_scheme(project, plain if sets.body_of(plain) == detector else scheme, based_on)


def try_rules(project: Project, detector: str | None, rules: object, image: Image | None) -> dict[str, Any]:
    """On the image if the detector recognises it, else on a drawing if there is one. Nothing is stored."""
    scheme = with_rules(project.scheme, detector, rules)
    rule_set, views = sets.standing_on(scheme, detector), wording.postures(detector)
    found, notice = _recognise(image, detector) if image and detector else (None, "")
    drawing = None if found else preview.on_drawing(scheme, rule_set)
    picture = None
    if drawing:
        width, height = schemes.picture_size(drawing[0]) or (0, 0)
        picture = {"url": schemes.picture_url(drawing[0]), "width": width, "height": height}
    elif not found and not notice:
        notice = (
            _("Import a photo to see the rules on it.")
            if detector
            else _("Give the scheme a picture, and its points a place there, to see the rules on it.")
        )
    return preview.explain(scheme, rule_set, found or (drawing and drawing[1]), current_language()) | {
        "postures": views,
        "posture": views[found.posture] if found else "",
        "box": found.box if found else None,
        "drawing": picture,
        "notice": notice,
    }


def _recognise(image: Image, body: str) -> tuple[landmarks.Detection | None, str]:
    try:
        found = _detect(image.path, body)
    except weights.Unavailable as refusal:
        return None, str(refusal)
    return found, "" if found else _("The detector recognises nothing in {name}.").format(name=image.name)


@lru_cache(maxsize=32)
def _detect(path: str, body: str) -> landmarks.Detection | None:
    """Kept, since each change to a rule asks again."""
    decoded = images.decode(storage.read(path), DETECTION_SIDE)
    with weights.fetching(False):
        found = landmarks.detect(body, np.asarray(decoded.picture.convert("RGB")), 1)
    scale = np.divide(decoded.size, decoded.picture.size)
    return replace(found[0], xy=found[0].xy * scale, depth=found[0].depth * scale[0]) if found else None
