"""Measuring a project's agreement."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from django.core.files.storage import default_storage
from django.db.models import BigIntegerField, Count, F, Sum
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from acumark import agreement, schemes
from acumark.agreement import proposals
from acumark.points import Array
from annotate import assistance, depth, ranking, ratings
from annotate.models import Rater, Report
from annotate.regions import agreement as region_agreement
from projects import storage, tallies
from projects.jobs.progress import Progress
from projects.models import Project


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
    content |= depth.agreement(project, loaded, study, progress)
    content["scheme_version"] = project.scheme_version and project.scheme_version.number
    path = storage.new_path(project.pk, "agreement", ".npz")
    overlaps = None
    if loaded.scheme.regions:
        progress.begin(_("Comparing regions"))
        overlaps = region_agreement.measure(loaded, on_progress=progress.report)
        content["regions"] = overlaps.report
    storage.write(path, ranking.pack(measured, loaded.image_ids, overlaps))
    if overlaps:
        lowest = ranking.rank_images(Report(content=content, file=path), measure="dice")[:20]
        overlaps.report["worst_images"] = ranking.named(lowest)
    content["worst_images"] = ranking.named(ranking.rank_images(Report(content=content, file=path))[:20])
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
    sums = _sums(project)
    groups = (
        Rater.objects.filter(project=project)
        .exclude(group="experts")
        .order_by("pk")
        .values_list("pk", "group")
    )
    totals = [int(sums[name]) for name in ("edits", "ids", "subjects", "scales", "count")]
    return [
        project.scheme_version_id,
        project.mm_per_px,
        totals,
        [list(entry) for entry in groups],
        *depth.newest(project),
    ]


@tallies.summed
def _sums(project: Project, part: tallies.Part) -> Iterable[dict[str, Any]]:
    scale = Cast(F("image__mm_per_px_x") * 1e9, BigIntegerField())
    return part.of(project.targets.filter(image__excluded=False, changes__gt=0)).annotate(
        edits=Sum("changes"),
        ids=Sum("pk"),
        subjects=Sum("image__subject"),
        scales=Sum(scale),
        count=Count("pk"),
    )


def layout(scheme: schemes.Scheme) -> Array | None:
    """The points' places in pixels of the reference picture, if it shows them all."""
    size, places = schemes.picture_size(scheme), [point.reference for point in scheme.points]
    return np.array(places) * size if size and places and all(places) else None
