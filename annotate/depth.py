"""The raters' marks in three dimensions, where images have depth."""

from typing import Any

import numpy as np
from django.db.models import Max
from django.utils.translation import gettext as _

from acumark.agreement import Study, spatial
from acumark.rasters import sampling
from acumark.ratings import rows_by
from annotate.ratings import Loaded
from projects import companions, tallies
from projects.bulk import batches
from projects.jobs.progress import Progress
from projects.models import Companion, Project


def agreement(project: Project, loaded: Loaded, study: Study, progress: Progress) -> dict[str, Any]:
    """The report's key `in_3d`, or nothing if no annotated image has depth and intrinsics."""
    if not (loaded.scheme.names and newest(project)):
        return {}
    xy, image_of_row = loaded.ratings.xy, loaded.image_ids[loaded.ratings.target]
    positions, has_depth = np.full((*xy.shape[:2], 3), np.nan), np.zeros(len(xy), bool)
    rows_of = rows_by(image_of_row)
    progress.begin(_("Reading depth"), len(rows_of))
    for ids in batches(rows_of):
        frozen = companions.frozen(ids)
        for image in ids:
            depth = companions.thawed(project.pk, frozen.get(image)).get(Companion.Kind.DEPTH)
            if depth and depth.camera:
                rows = rows_of[image]
                positions[rows], has_depth[rows] = (
                    sampling.positions(depth.raster, depth.camera, xy[rows]),
                    True,
                )
            progress.advance()
    return {"in_3d": spatial.in_3d(study, positions, has_depth)} if has_depth.any() else {}


@tallies.kept
def newest(project: Project) -> list[int]:
    """It changes with any depth map or its intrinsics, and is empty for a project that has none."""
    maps = Companion.objects.filter(image__project=project, kind=Companion.Kind.DEPTH)
    return [last] if (last := maps.aggregate(last=Max("pk"))["last"]) else []
