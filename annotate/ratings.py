"""A project's annotations as the library's arrays."""

from dataclasses import dataclass

import numpy as np

from acumark.points import Array
from acumark.ratings import Index, Ratings
from acumark.schemes import Scheme
from annotate.models import Annotation, Rater, unpack
from projects.models import Project, Target
from projects.models.images import scale


@dataclass(frozen=True)
class Loaded:
    """`ratings.target` and `ratings.rater` are places in the lists beside it."""

    scheme: Scheme
    ratings: Ratings
    target_ids: Index
    rater_ids: Index
    rater_names: list[str]
    mm_per_px: Array
    """For each target, in x and y; NaN where no scale is known."""


def load(project: Project) -> Loaded:
    """The current revisions on images that are not excluded, in the order of the current scheme."""
    scheme = project.scheme
    annotations = Annotation.objects.filter(
        target__project=project, target__image__excluded=False, current=True
    )
    rows = annotations.values_list("target", "rater", "round", "scheme_version", "points")
    keys, buffer = [], bytearray()
    for target, rater, round_, version, data in rows.iterator(2000):
        keys.append((target, rater, round_))
        buffer += data if version == project.scheme_version_id else unpack(data, version, scheme).tobytes()
    targets, raters, rounds = np.array(keys, np.intp).reshape(-1, 3).T
    target_ids, target_places = np.unique(targets, return_inverse=True)
    rater_ids, rater_places = np.unique(raters, return_inverse=True)
    points = np.frombuffer(buffer, "<f8").reshape(-1, len(scheme.names), 3)
    names = dict(Rater.objects.filter(project=project).values_list("pk", "name"))
    return Loaded(
        scheme,
        Ratings.of(points, target_places, rater_places, rounds),
        target_ids,
        rater_ids,
        [names[pk] for pk in rater_ids.tolist()],
        _scales(project, target_ids),
    )


def _scales(project: Project, target_ids: Index) -> Array:
    measured = Target.objects.filter(project=project, image__mm_per_px_x__isnull=False)
    own = {pk: (x, y) for pk, x, y in measured.values_list("pk", "image__mm_per_px_x", "image__mm_per_px_y")}
    scales = (scale(*own.get(pk, (None, None)), project.mm_per_px) for pk in target_ids.tolist())
    return np.array([known or (np.nan, np.nan) for known in scales]).reshape(-1, 2)
