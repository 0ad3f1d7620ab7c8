"""The part of the agreement report that compares work with and without proposals."""

from typing import Any

import numpy as np
from django.db.models import Q

from acumark.points import Array, placed
from acumark.ratings import lengths
from annotate import carrying
from annotate.models import Task, unpack
from annotate.ratings import Loaded
from projects.models import Project


def moved(project: Project, loaded: Loaded, unit: str) -> Array:
    """How far each mark lies from its proposal as that was shown; NaN where there was none."""
    ratings = loaded.ratings
    distances = np.full(ratings.origin.shape, np.nan)
    rows = {
        (int(loaded.target_ids[ratings.target[row]]), loaded.raters[ratings.rater[row]].pk): row
        for row in np.flatnonzero(ratings.assisted())
    }
    tasks = Task.objects.filter(target__project=project, round=1, revision__gt=0)
    tasks = tasks.filter(Q(proposal__isnull=False) | Q(carried__isnull=False))
    shown = tasks.values_list("target", "rater", "proposal", "carried", "scheme_version")
    for target, rater, proposal, carried, version in shown.iterator(2000) if rows else ():
        if (row := rows.get((target, rater))) is not None:
            last = carrying.as_array(carried, loaded.scheme)
            if proposal:
                last = np.where(placed(last)[:, None], last, unpack(proposal, version, loaded.scheme))
            offsets = ratings.xy[row] - last[:, :2]
            distances[row] = lengths(offsets * (loaded.mm_per_px[ratings.target[row]] if unit == "mm" else 1))
    return distances


def summary(report: dict[str, Any]) -> dict[str, Any]:
    raters = [{"name": name, **report["raters"][name]["assistance"]} for name in report["order"]["raters"]]
    flagged = [rater["name"] for rater in raters if rater["check"]["flagged"]]
    return {"unit": report["unit"], **report["assistance"], "raters": raters, "flagged": flagged}
