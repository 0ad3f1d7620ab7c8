"""The bar on a leaderboard: how far each rater lies from the others, scored as a model is."""

from collections.abc import Iterator

import numpy as np

from acumark.formats.model import given
from acumark.metrics import leave_one_out
from acumark.metrics.scoring import report
from annotate import ratings
from datasets.evaluating import regions
from datasets.evaluating.ground import Ground, sizes
from datasets.models import ExpertError, Release
from projects.bulk import batches
from projects.models import Target

MAX_TARGETS = 2000
"""A larger split is measured on this many, spread evenly over it."""


def freeze_bar(release: Release) -> None:
    """From the raters' blind work as it stands. A split that no two raters share gets none.

    It follows the release's transaction, so as not to hold up submits. A bar that is there stays.
    """
    ExpertError.objects.bulk_create(list(_bars(release)), ignore_conflicts=True)


def _bars(release: Release) -> Iterator[ExpertError]:
    for split in sizes(release):
        ground = Ground.of(release, split, at_most=MAX_TARGETS)
        rows = _rows_by_target(ground)
        blind = ratings.load(release.project, list(rows), blind=True)
        if blind.scheme.all_names != ground.scheme.all_names:
            return  # edited in the last moment
        places = np.array([rows[pk] for pk in blind.target_ids.tolist()], np.intp)
        errors = leave_one_out(ground.truth.take(places), blind.ratings)
        drawn = regions.bar(ground, blind, places) if ground.scheme.regions else None
        if np.isfinite(errors.px).any() or drawn:
            figures, _groups = report(errors, ground.scheme.names)
            yield ExpertError(release=release, split=split, figures=figures | given(regions=drawn))


def _rows_by_target(ground: Ground) -> dict[int, int]:
    rows = {}
    for images in batches({item.image for item in ground.items}):
        for pk, image, label in Target.objects.filter(image__in=images).values_list("pk", "image", "label"):
            if (image, label) in ground.rows:
                rows[pk] = ground.rows[image, label]
    return rows
