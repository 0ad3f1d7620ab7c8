"""Measuring a project's agreement, and ranking its images by any of the figures."""

import io
import uuid
from collections.abc import Sequence
from typing import Any

import numpy as np
from django.core.files.storage import default_storage
from django.db.models import Count, Sum
from django.utils.translation import gettext as _

from acumark import agreement, schemes
from acumark.agreement import proposals
from acumark.agreement.distances import EVERY
from acumark.errors import Refusal
from acumark.points import Array
from annotate import assistance, ratings
from annotate.models import Rater, Report
from projects import storage
from projects.bulk import batches
from projects.jobs.progress import Progress
from projects.models import Image, Project

KINDS = ("inter", "intra")
ASSISTANCE = {"unassisted": 0, "assisted": 2}

Ranked = tuple[int, float, int]
"""An image's id, its mean distance, and the number of distances."""


def measure_agreement(project: Project, progress: Progress) -> dict[str, Any]:
    progress.begin(_("Reading annotations"))
    seen, loaded = inputs(project), ratings.load(project, blind=True)
    progress.begin(_("Measuring distances"))
    study = agreement.Study(
        loaded.ratings,
        loaded.scheme.names,
        [rater.name for rater in loaded.raters],
        [rater.group for rater in loaded.raters],
        loaded.mm_per_px,
        loaded.subjects,
        loaded.scheme.normalising_pair,
        layout(loaded.scheme),
        loaded.seconds,
    )
    measured = agreement.measure(study)
    moved = assistance.moved(project, loaded, measured.report["unit"])
    proposals.add_use(measured, loaded.ratings, study.raters, loaded.seconds, moved)
    # PostgreSQL's JSON does not keep the order of keys.
    content = measured.report | {"order": {"points": study.points, "raters": study.raters}}
    content["scheme_version"] = project.scheme_version and project.scheme_version.number
    path = f"projects/{project.pk}/agreement/{uuid.uuid4().hex}.npz"
    storage.write(path, _pack(measured, loaded))
    content["worst_images"] = named(rank_images(Report(content=content, file=path))[:20])
    earlier = Report.objects.filter(project=project).values_list("file", flat=True).first()
    Report.objects.update_or_create(
        project=project, defaults={"content": content, "file": path, "inputs": seen}
    )
    if earlier:
        default_storage.delete(earlier)
    return content


def is_outdated(report: Report) -> bool:
    return bool(report.inputs != inputs(report.project))


def inputs(project: Project) -> list[Any]:
    """Changes whenever something that the report depends on does."""
    sums = project.targets.filter(image__excluded=False, changes__gt=0).aggregate(
        Sum("changes"), Sum("pk"), Sum("image__subject"), Sum("image__mm_per_px_x"), Count("pk")
    )
    groups = (
        Rater.objects.filter(project=project)
        .exclude(group="experts")
        .order_by("pk")
        .values_list("pk", "group")
    )
    totals = [round(float(value or 0), 6) for value in sums.values()]
    return [project.scheme_version_id, project.mm_per_px, totals, [list(entry) for entry in groups]]


def layout(scheme: schemes.Scheme) -> Array | None:
    """The points' places in pixels of the reference picture, if it shows them all."""
    size, places = schemes.picture_size(scheme), [point.reference for point in scheme.points]
    return np.array(places) * size if size and all(places) else None


def _pack(measured: agreement.Measured, loaded: ratings.Loaded) -> bytes:
    arrays: dict[str, Any] = {"image_ids": loaded.image_ids, "helped": measured.helped}
    for kind, pairs in zip(KINDS, (measured.inter, measured.intra), strict=True):
        arrays |= {
            kind: pairs.distances.astype(np.float32),
            f"{kind}_target": pairs.target,
            f"{kind}_raters": pairs.raters,
        }
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def rank_images(
    report: Report,
    kind: str = "inter",
    point: str = "",
    rater: Sequence[str] = (),
    group: Sequence[str] = (),
    assistance: str = "",
) -> list[Ranked]:
    """The images behind a figure, the widest spread first. Two raters or groups mean the pair of them."""
    order, rater_figures = report.content["order"], report.content["raters"]
    if unknown := ({point} - {"", *order["points"]}) | (set(rater) - set(order["raters"])):
        raise Refusal(_("The report has no figures for “{name}”.").format(name=unknown.pop()))
    with default_storage.open(report.file) as file, np.load(file) as arrays:
        pairs = agreement.Pairs(arrays[kind], arrays[f"{kind}_target"], arrays[f"{kind}_raters"])
        image_ids, image_of_target = np.unique(arrays["image_ids"], return_inverse=True)
        rows = pairs.involving(*map(order["raters"].index, rater))
        if assistance and kind == "inter":
            rows = rows[arrays["helped"][rows] == ASSISTANCE[assistance]]
    if group:
        groups = np.array([rater_figures[name]["group"] for name in order["raters"]], str)
        rows = rows[(np.sort(groups[pairs.raters[rows]], axis=1) == sorted(group)).all(axis=1)]
    means, counts = pairs.mean_by(image_of_target, (rows, [order["points"].index(point)] if point else EVERY))
    ranked = np.argsort(-means, kind="stable")[: np.count_nonzero(counts)]
    return list(
        zip(
            image_ids[ranked].tolist(),
            means[ranked].tolist(),
            counts[ranked].astype(int).tolist(),
            strict=True,
        )
    )


def named(ranked: Sequence[Ranked]) -> list[dict[str, Any]]:
    names: dict[int, str] = {}
    for ids in batches(pk for pk, _mean, _count in ranked):
        names |= Image.objects.filter(pk__in=ids).values_list("pk", "name")
    return [
        {"id": pk, "name": names[pk], "mean": mean, "count": count}
        for pk, mean, count in ranked
        if pk in names
    ]
