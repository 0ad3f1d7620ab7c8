"""A project's annotations as the library's arrays."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from acumark import oks
from acumark.points import NO_BOX, Array
from acumark.ratings import Index, Ratings
from acumark.schemes import Scheme
from annotate.models import Annotation, Rater, unpack
from projects.bulk import batches
from projects.models import Project, Target
from projects.models.images import scale
from projects.models.projects import scheme_of


@dataclass(frozen=True)
class Loaded:
    """`ratings.target` and `ratings.rater` are places in the fields that are listed by target and by rater."""

    scheme: Scheme
    ratings: Ratings
    annotation_ids: Index
    seconds: Array
    raters: list[Rater]
    target_ids: Index
    image_ids: Index
    subjects: Index
    """A number for each person. An image with no subject counts as a person of its own."""
    mm_per_px: Array
    """In x and y; NaN where no scale is known."""


def load(project: Project, target_ids: Collection[int] | None = None, blind: bool = False) -> Loaded:
    """The newest revisions, or with `blind` the last that no reviewer prompted, in the current scheme's order.

    Excluded images and raters are left out.
    """
    scheme = project.scheme
    annotations = Annotation.objects.filter(target__image__excluded=False, rater__excluded=False)
    annotations = annotations.filter(blind=True) if blind else annotations.filter(current=True)
    # With ids, the project is left out of the query: it would tempt the planner to scan all its targets.
    where = {"target__project": project} if target_ids is None else {"target__in": target_ids}
    rows = annotations.filter(**where).order_by("target", "rater", "round")
    fields = ["scheme_version", "points", "origins", "seconds", "target", "rater", "round", "pk"]
    keys, seconds, buffer, origins = [], [], bytearray(), bytearray()
    for version, data, origin, time, *key in rows.values_list(*fields).iterator(2000):
        if version != project.scheme_version_id:
            by_name = dict(zip(scheme_of(version).all_names, origin, strict=False))
            data, origin = (
                unpack(data, version, scheme).tobytes(),
                bytes(by_name.get(name, 0) for name in scheme.all_names),
            )
        keys.append(key)
        seconds.append(time)
        buffer += data
        origins += bytes(origin).ljust(len(scheme.all_names), b"\0")
    targets, raters, rounds, ids = np.array(keys, np.intp).reshape(-1, 4).T
    found_targets, target_places = np.unique(targets, return_inverse=True)
    rater_ids, rater_places = np.unique(raters, return_inverse=True)
    points = np.frombuffer(buffer, "<f8").reshape(len(keys), len(scheme.names), 3)
    origin_table = np.frombuffer(origins, np.uint8).reshape(len(keys), len(scheme.all_names))
    of_points, of_regions = np.hsplit(origin_table, [len(scheme.names)])
    ratings = Ratings.of(points, target_places, rater_places, rounds, of_points)  # keeps the sorted order
    ratings = replace(ratings, region_origin=of_regions)
    found_raters = list(Rater.objects.filter(pk__in=rater_ids.tolist()).order_by("pk"))
    about = _about_targets(project, found_targets.tolist())
    return Loaded(scheme, ratings, ids, np.array(seconds, float), found_raters, found_targets, *about)


def as_blind(project: Project, loaded: Loaded) -> Loaded:
    """The blind work on the same targets. It is read only if a reviewer has prompted some revision."""
    prompted = Annotation.objects.filter(target__project=project, current=True, blind=False)
    return load(project, loaded.target_ids.tolist(), blind=True) if prompted.exists() else loaded


def sigmas(project: Project, blind: Loaded | None = None) -> list[float]:
    """The OKS sigmas that releases and exports carry, from the raters' blind work."""
    loaded = blind or load(project, blind=True)
    frames = _frames(loaded.target_ids.tolist())
    return oks.sigmas(loaded.ratings, loaded.scheme.normalising_pair, frames).round(5).tolist()


def _frames(target_ids: list[int]) -> oks.Frames:
    """By place, and not by the order of a query: a target may have been removed since its marks were read."""
    rows, fields = {}, ["pk", "box", "image__width", "image__height"]
    for ids in batches(target_ids):
        for pk, box, *size in Target.objects.filter(pk__in=ids).values_list(*fields):
            rows[pk] = [*(box or NO_BOX), *size]
    table = np.array([rows.get(pk, [*NO_BOX, 0, 0]) for pk in target_ids], float).reshape(-1, 6)
    return table[:, :4], table[:, 4:]


def _about_targets(project: Project, target_ids: list[int]) -> tuple[Index, Index, Array]:
    images, subjects, scales = [], [], []
    fields = ["image", "image__subject", "image__mm_per_px_x", "image__mm_per_px_y"]
    for ids in batches(target_ids):
        for image, subject, x, y in Target.objects.filter(pk__in=ids).order_by("pk").values_list(*fields):
            images.append(image)
            subjects.append(subject or -image)
            scales.append(scale(x, y, project.mm_per_px) or (np.nan, np.nan))
    return np.array(images, np.intp), np.array(subjects, np.intp), np.array(scales).reshape(-1, 2)
