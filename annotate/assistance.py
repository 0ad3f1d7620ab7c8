"""The part of the agreement report that compares work with and without proposals."""

from typing import Any

import numpy as np

from acumark.points import Array
from acumark.ratings import lengths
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
    tasks = Task.objects.filter(target__project=project, round=1, revision__gt=0, proposal__isnull=False)
    shown = tasks.values_list("target", "rater", "proposal", "scheme_version")
    for target, rater, proposal, version in shown.iterator(2000) if rows else ():
        if proposal and (row := rows.get((target, rater))) is not None:
            offsets = ratings.xy[row] - unpack(proposal, version, loaded.scheme)[:, :2]
            distances[row] = lengths(offsets * (loaded.mm_per_px[ratings.target[row]] if unit == "mm" else 1))
    return distances


def summary(report: dict[str, Any]) -> dict[str, Any]:
    raters = [{"name": name, **report["raters"][name]["assistance"]} for name in report["order"]["raters"]]
    flagged = [rater["name"] for rater in raters if rater["check"]["flagged"]]
    return {"unit": report["unit"], **report["assistance"], "raters": raters, "flagged": flagged}
