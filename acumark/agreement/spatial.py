"""Agreement in three dimensions, on the marks that have a position."""

from dataclasses import replace

import numpy as np

from acumark.agreement.figures import Figures
from acumark.agreement.study import Study
from acumark.agreement.summary import measure
from acumark.points import Array
from acumark.ratings import Flags


def in_3d(study: Study, positions: Array, has_depth: Flags) -> Figures:
    """`positions` are millimetres for each mark, NaN on holes. `has_depth` has an entry for each annotation."""
    flat, lifted = study.ratings.take(has_depth), replace(study.ratings, xy=positions).take(has_depth)
    in_mm = np.ones((int(lifted.target.max()) + 1, 3))
    report = measure(replace(study, ratings=lifted, mm_per_px=in_mm, seconds=None)).report
    return {name: report[name] for name in ("unit", "targets", "inter", "intra")} | {
        "on_holes": int((~np.isnan(flat.xy[..., 0]) & np.isnan(lifted.xy[..., 0])).sum()),
        "points": {
            name: {kind: each[kind] for kind in ("inter", "intra")} for name, each in report["points"].items()
        },
    }
