"""The chart of each image's best score, laid out for an SVG."""

import math
from typing import Any

from django.db.models import Count, F
from django.db.models.functions import Floor

from datasets.models import Comparison
from projects.models import Project

FIRST, LAST = 70, 100
"""The range shown, in hundredths."""
BAR, HEIGHT = 20, 96


def histogram(project: Project, threshold: float) -> dict[str, Any] | None:
    scored = Comparison.objects.filter(image__project=project).exclude(closest=None)
    counts = dict.fromkeys(range(FIRST, LAST), 0)
    below = 0
    for step, count in scored.values_list(Floor(F("closest") * 100)).annotate(Count("pk")):
        if step < FIRST:
            below += count
        else:
            counts[min(int(step), LAST - 1)] += count
    if not (tallest := max(counts.values())) and not below:
        return None
    bars = []
    for step, count in counts.items():
        # By the square root, or a few copies would vanish beside thousands of other images.
        height = math.ceil(HEIGHT * math.sqrt(count / (tallest or 1)))
        bars.append(
            {
                "x": _x(step),
                "y": HEIGHT - height,
                "height": height,
                "count": count,
                "score": f"{step / 100:.2f}",
            }
            | {"linked": step + 0.5 >= threshold * 100}
        )
    ticks = [{"x": _x(step), "score": f"{step / 100:.2f}"} for step in range(FIRST, LAST + 1, 5)]
    return {
        "bars": bars,
        "ticks": ticks,
        "threshold": _x(threshold * 100),
        "below": below,
        "lowest": FIRST / 100,
    }


def _x(hundredths: float) -> int:
    return round((hundredths - FIRST) * BAR)
