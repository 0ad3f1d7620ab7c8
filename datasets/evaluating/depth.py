"""Scoring in three dimensions, through the depth that the release froze."""

import numpy as np
from django.utils.translation import gettext as _

from acumark import metrics
from acumark.metrics import spatial
from acumark.rasters import sampling
from acumark.rasters.names import DEPTH
from datasets.evaluating.ground import Ground
from datasets.exporting.maps import maps_of
from projects.jobs.progress import Progress


def add_figures(ground: Ground, scored: metrics.Scored, progress: Progress) -> None:
    """`in_3d` beside `mm`, for all points and for each. Nothing if no scored point has a position."""
    maps = maps_of(ground.source)
    if DEPTH not in maps.kinds:
        return
    flat = np.stack([ground.truth.xy, scored.predicted], axis=1)
    lifted = np.full((*flat.shape[:-1], 3), np.nan)
    for row, item in enumerate(progress.track(ground.items, _("Reading depth"), len(ground.items))):
        if (depth := maps.layers(item.picture.key).get(DEPTH)) and depth.camera:
            lifted[row] = sampling.positions(depth.raster, depth.camera, flat[row])
    whole, *by_point = spatial.in_3d(scored.errors, lifted[:, 0], lifted[:, 1])
    if whole:
        scored.figures["in_3d"] = whole
        for figures, own in zip(scored.figures["points"].values(), by_point, strict=True):
            figures["in_3d"] = own
