"""How many images and targets a project has, and how far the work on them is."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Q, Sum
from django.db.models.functions import Least

from projects import tallies
from projects.models import Project


def work(project: Project) -> dict[str, int]:
    """`made` and `needed` count annotations."""
    counts = _work(project)
    targets, finished = counts["targets"], counts["finished"]
    sums = {"made": counts["made"], "needed": targets * project.raters}
    return {"targets": targets, "finished": finished, "unfinished": targets - finished, **sums}


@tallies.summed
def _work(project: Project, part: tallies.Part) -> Iterable[dict[str, Any]]:
    return part.of(project.targets.filter(image__excluded=False, image__as_clean=None)).annotate(
        targets=Count("pk"),
        finished=Count("pk", filter=Q(rater_count__gte=project.raters)),
        made=Sum(Least("rater_count", project.raters)),
    )


@tallies.kept
def images(project: Project) -> dict[str, int]:
    """Of those that are not excluded."""
    return project.images.filter(excluded=False).aggregate(
        count=Count("pk"),
        subjects=Count("subject", distinct=True),
        anonymous=Count("pk", filter=Q(subject=None)),
        copies=Count("copy_group") - Count("copy_group", distinct=True),
    )
