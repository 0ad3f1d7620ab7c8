"""The regions' part of the agreement report and of a dataset card."""

from typing import Any, NamedTuple

import numpy as np

from acumark.agreement import Pairs, overlap
from acumark.progress import Progress, silent
from acumark.ratings import Flags, rows_by
from annotate.ratings import Loaded
from annotate.regions import reading

MOST_BOUNDARIES = 10_000
"""Pairs of outlines. Their distances take ten times as long as their Dice, so past this they are sampled."""


class Overlaps(NamedTuple):
    report: dict[str, Any]
    inter: Pairs
    intra: Pairs


def measure(
    loaded: Loaded,
    chosen: Flags | None = None,
    most_boundaries: int = MOST_BOUNDARIES,
    on_progress: Progress = silent,
) -> Overlaps:
    """Over the same pairs of annotations as the points' figures. `chosen` has a flag for each target."""
    ratings, names = loaded.ratings, loaded.scheme.region_names
    inter_rows, intra_rows = (
        rows if chosen is None else rows[chosen[ratings.target[rows[:, 0]]]]
        for rows in map(np.column_stack, (ratings.inter_pairs(), ratings.intra_pairs()))
    )
    rows = np.vstack([inter_rows, intra_rows])
    target = ratings.target[rows[:, 0]]
    rows_of = rows_by(target)
    compared = list(rows_of)
    in_mm = len(compared) > 0 and not np.isnan(loaded.mm_per_px[compared]).any()
    share = most_boundaries / max(len(rows) * len(names), 1)
    sampled = set(reading.evenly(compared, max(round(share * len(compared)), 1)))

    values = np.empty((len(rows), len(names), overlap.COLUMNS))
    targets = zip(reading.read(loaded, compared), rows_of.values(), strict=False)
    for done, (drawn, own) in enumerate(targets, 1):
        scale = loaded.mm_per_px[drawn.place] if in_mm else None
        pairs = (rows[own] - drawn.rows.start).tolist()
        values[own] = overlap.compare_pairs(
            drawn.regions, pairs, names, drawn.size, scale, drawn.place in sampled
        )
        on_progress(done, len(compared))

    inter, intra = (
        Pairs(values[part], target[part], ratings.rater[rows[part]])
        for part in (slice(len(inter_rows)), slice(len(inter_rows), None))
    )
    subjects = np.zeros(len(loaded.target_ids), np.intp)
    subjects[compared] = np.unique(loaded.subjects[compared], return_inverse=True)[1]
    helped = ratings.assisted()[inter_rows].sum(axis=1)
    report = overlap.report(inter, intra, names, [rater.name for rater in loaded.raters], subjects, helped)
    about = {"unit": "mm" if in_mm else "px", "targets": len(compared), "boundary_targets": len(sampled)}
    return Overlaps(about | report | {"order": list(names)}, inter, intra)
