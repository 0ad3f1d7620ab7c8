"""A new expert's regions against those of a gold target."""

import math
from statistics import fmean
from typing import NamedTuple

from acumark.regions import merging, runs
from acumark.regions.comparing import dice
from acumark.regions.outlines import Regions
from annotate.models import Limits
from projects.models import Project


class Verdict(NamedTuple):
    by_region: dict[str, float]
    """Dice, for the regions that both drew."""
    missed: list[str]
    """Drawn where gold has none, or the reverse."""
    dice: float | None
    needed: float | None
    """The mean Dice below which two raters of these regions would be in dispute."""

    @property
    def is_close(self) -> bool:
        return (self.dice or 0) >= (self.needed or 0)


def judge(project: Project, own: Regions, truth: Regions) -> Verdict:
    pixels = {name: (runs.of_outline(own[name]), runs.of_outline(truth[name])) for name in truth}
    by_region = {name: dice(a, b) for name, (a, b) in pixels.items() if len(a) and len(b)}
    missed = [name for name, (a, b) in pixels.items() if bool(len(a)) != bool(len(b))]
    if not by_region:
        return Verdict(by_region, missed, None, None)
    shares = Limits.objects.filter(project=project).values_list("shares", flat=True).first() or {}
    limit = fmean(merging.bounded(shares.get(name, math.nan)) for name in by_region)
    return Verdict(by_region, missed, fmean(by_region.values()), 1 - limit)
