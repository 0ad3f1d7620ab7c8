import math
from collections.abc import Sequence
from typing import Any

from django import template
from django.utils.translation import gettext as _

register = template.Library()

LEFT, TOP, WIDTH, HEIGHT = 46, 8, 186, 76
MOST_STAGES = 4


@register.inclusion_tag("partials/losses.html")
def loss_curves(curves: Sequence[dict[str, Any]] | None) -> dict[str, Any]:
    """A small chart for each of the last stages. Their losses have different meanings, so they share no axis."""
    drawn = [curve for curve in curves or () if len(curve["steps"]) > 1]
    return {"charts": [_chart(**curve) for curve in drawn[-MOST_STAGES:]]}


def _caption(stage: str) -> str:
    """A stage's name begins with that of its fit, if the training has several."""
    fit = stage.rpartition(": ")[0]
    if fit in ("first", "first fit"):
        return _("Loss, with some examples held out")
    if fit in ("all", ""):
        return _("Loss, with all examples")
    return _("Loss, fit {number}").format(number=fit)


def _chart(stage: str, steps: Sequence[int], losses: Sequence[float]) -> dict[str, Any]:
    """On a logarithmic axis where the loss allows it, or the first steps would hide the rest."""
    heights = [math.log(loss) for loss in losses] if min(losses) > 0 else losses
    top, span = max(heights), max(heights) - min(heights) or 1
    places = zip(steps, heights, strict=True)
    return {
        "caption": _caption(stage),
        "points": " ".join(
            f"{LEFT + WIDTH * step / steps[-1]:.1f},{TOP + HEIGHT * (top - height) / span:.1f}"
            for step, height in places
        ),
        "high": f"{max(losses):.3g}",
        "low": f"{min(losses):.3g}",
        "first": f"{losses[0]:.3g}",
        "last": f"{losses[-1]:.3g}",
        "steps": steps[-1],
    }
