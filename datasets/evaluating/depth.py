"""Scoring in three dimensions, through the depth that the release froze."""

import numpy as np
from django.utils.translation import gettext as _

from acumark import metrics
from acumark.metrics import spatial
from acumark.metrics.assembling import Located
from acumark.metrics.files import FARTHEST, Guess, Submission
from acumark.points import Array
from acumark.rasters import sampling
from acumark.rasters.camera import Camera
from acumark.rasters.names import DEPTH
from datasets.evaluating.ground import Ground
from datasets.exporting.maps import maps_of
from projects.jobs.progress import Progress

Own = dict[tuple[int, int, float, float], Array]
"""A file's own positions, by image, point and pixel: those are what matching to targets leaves unchanged."""


def is_held(ground: Ground) -> bool:
    return DEPTH in maps_of(ground.source).kinds


def own_positions(ground: Ground, located: Located, submission: Submission) -> Own:
    """A point that has nothing but its position also gets the pixel at which the camera sees it."""
    maps, found = maps_of(ground.source), Own()
    keys = {item.picture.number: item.picture.key for item in ground.items}
    for image, guess in sorted(located, key=lambda pair: (pair[0], -pair[1].score)):
        if guess.xyz is None:
            continue
        if np.isnan(guess.xy).any():
            depth = maps.layers(keys[image]).get(DEPTH)
            _project(guess, guess.xyz, depth.camera if depth else None, submission)
        for column, (x, y), position in zip(
            guess.columns.tolist(), guess.xy.tolist(), guess.xyz, strict=True
        ):
            if not np.isnan(position[0]):
                found.setdefault((image, column, x, y), position)
    return found


def _project(guess: Guess, xyz: Array, camera: Camera | None, submission: Submission) -> None:
    if camera:
        guess.xy = np.where(np.isnan(guess.xy), camera.project(xyz).clip(-FARTHEST, FARTHEST), guess.xy)
    lost = np.isnan(guess.xy.sum(axis=1))
    message = _("“{image}” has no depth with intrinsics, so its points need x and y in pixels.")
    for row in guess.rows[lost][:1].tolist():
        submission.reading.skip(message.format(image=guess.image), row)
    guess.keep(~lost)


def notes(own: Own) -> list[str]:
    message = _("Points scored in 3D by the file's own position, and not through the depth map: {count}.")
    return [message.format(count=len(own))] if own else []


def add_figures(ground: Ground, scored: metrics.Scored, own: Own, progress: Progress) -> None:
    """`in_3d` beside `mm`, for all points and for each. Nothing if no scored point has a position."""
    maps = maps_of(ground.source)
    if DEPTH not in maps.kinds:
        return
    flat = np.stack([ground.truth.xy, scored.predicted], axis=1)
    lifted = np.full((*flat.shape[:-1], 3), np.nan)
    for row, item in enumerate(progress.track(ground.items, _("Reading depth"), len(ground.items))):
        if (depth := maps.layers(item.picture.key).get(DEPTH)) and depth.camera:
            lifted[row] = sampling.positions(depth.raster, depth.camera, flat[row])
            for column, (x, y) in enumerate(scored.predicted[row].tolist() if own else ()):
                lifted[row, 1, column] = own.get((item.picture.number, column, x, y), lifted[row, 1, column])
    whole, *by_point = spatial.in_3d(scored.errors, lifted[:, 0], lifted[:, 1])
    if whole:
        scored.figures["in_3d"] = whole
        for figures, of_point in zip(scored.figures["points"].values(), by_point, strict=True):
            figures["in_3d"] = of_point
