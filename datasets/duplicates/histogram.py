"""The chart of each image's best score, laid out for an SVG."""

import math
from collections import Counter
from typing import Any

from django.db.models import Count, F
from django.db.models.functions import Floor
from django.utils.translation import gettext as _

from datasets.models import Comparison
from projects import tallies
from projects.models import Project

FIRST, LAST = 70, 100
"""The range shown, in hundredths."""
REST = FIRST - 3
"""The place of the one bar for all lower scores."""
BAR, HEIGHT = 18, 96


@tallies.kept
def _counts(project: Project) -> Counter[int]:
    scored = Comparison.objects.filter(image__project=project).exclude(closest=None)
    counts: Counter[int] = Counter()
    for step, count in scored.values_list(Floor(F("closest") * 100)).annotate(Count("pk")):
        counts[REST if step < FIRST else min(int(step), LAST - 1)] += count
    return counts


def histogram(project: Project, threshold: float) -> dict[str, Any] | None:
    counts = _counts(project)
    if not counts:
        return None
    bars = []
    for step, count in sorted(counts.items()):
        # By the square root, or a few copies would vanish beside thousands of other images.
        height = math.ceil(HEIGHT * math.sqrt(count / max(counts.values())))
        linked = step + 0.5 >= threshold * 100
        bars.append({"x": _x(step), "y": HEIGHT - height, "height": height, "count": count, "linked": linked})
    ticks = [(_x(step), f"{step / 100:.2f}") for step in range(FIRST, LAST + 1, 5)]
    return {"bars": bars, "ticks": [(_x(REST + 0.5), _("less")), *ticks], "threshold": _x(threshold * 100)}


def _x(hundredths: float) -> int:
    return round((hundredths - REST) * BAR)
