"""Reading stored evaluations: the ranking, one model's report, and the test between two."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from acumark import metrics
from acumark.agreement.figures import Figures
from acumark.errors import Refusal
from datasets.evaluating import attributes
from datasets.evaluating.ground import check_split
from datasets.models import Evaluation, Release
from projects import tallies
from projects.access import Can, Viewer
from projects.models import Project

Ranked = tuple[int | None, Evaluation]


def ranked(evaluations: QuerySet[Evaluation], release: Release, split: str) -> list[Ranked]:
    """The best first, and equals share a rank. Those that were trained on scored subjects come last, with none."""
    rows = evaluations.filter(release=release, split=split).defer("details", "errors").order_by("pk")
    ranks: dict[object, int] = {}
    return [
        (None if row.flagged else ranks.setdefault(metrics.standing(row.figures), place), row)
        for place, row in enumerate(
            sorted(rows, key=lambda row: (row.flagged, metrics.standing(row.figures))), 1
        )
    ]


def rank_of(evaluation: Evaluation) -> int | None:
    rows = ranked(Evaluation.objects.all(), evaluation.release, evaluation.split)
    return next((rank for rank, row in rows if row == evaluation), None)


def bar(release: Release, split: str) -> Figures | None:
    """The experts' own figures, if two of them shared a target."""
    return release.expert_errors.filter(split=split).values_list("figures", flat=True).first()


def summary(evaluation: Evaluation, rank: int | None) -> dict[str, Any]:
    own = ("id", "name", "split", "flagged", "seen_subjects", "declared_seen", "seconds", "size")
    about = {name: getattr(evaluation, name) for name in own}
    return about | {"rank": rank, "created": evaluation.created.isoformat()} | evaluation.figures


def leaderboard(evaluations: QuerySet[Evaluation], release: Release, split: str) -> dict[str, Any]:
    check_split(release, split)
    experts = bar(release, split)
    return {
        "version": release.version,
        "split": split,
        "experts": experts and without_details(experts, "points"),
        "results": [summary(row, rank) for rank, row in ranked(evaluations, release, split)],
    }


def named(release: Release, split: str, name: str) -> Evaluation:
    if evaluation := release.evaluations.filter(split=split, name=name).first():
        return evaluation
    raise Refusal(_("This leaderboard has no model called “{name}”.").format(name=name[:100]))


def describe(evaluation: Evaluation, opaque: bool) -> dict[str, Any]:
    """The whole report. With `opaque`, only what a model team may read."""
    report = summary(evaluation, rank_of(evaluation))
    if "regions" in report:
        report["regions"] = report["regions"] | {"by_name": evaluation.details["regions"]}
    return report | {
        "version": evaluation.release.version,
        "notes": evaluation.details["notes"],
        "points": evaluation.details["points"],
        "attributes": attributes.shown(evaluation.details["attributes"], opaque),
    }


def without_details(figures: Figures, *names: str) -> Figures:
    return {name: value for name, value in figures.items() if name not in names}


def paired_test(first: Evaluation, second: Evaluation) -> Figures:
    if (first.release_id, first.split) != (second.release_id, second.split):
        raise Refusal(_("Only models that were scored on the same release and split can be compared."))
    return _paired_test(first.release.project, first, second)


@tallies.kept
def _paired_test(_project: Project, first: Evaluation, second: Evaluation) -> Figures:
    return metrics.compare(*(metrics.Errors.from_bytes(each.errors) for each in (first, second)))


def may_remove(viewer: Viewer, evaluation: Evaluation) -> bool:
    return viewer.can(Can.MANAGE) or (viewer.can(Can.PREDICT) and evaluation.sender_id == viewer.user.pk)


def remove(viewer: Viewer, evaluation: Evaluation) -> None:
    if not may_remove(viewer, evaluation):
        raise PermissionDenied(_("Only a manager or its sender can remove an evaluation."))
    evaluation.delete()


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """Two rows of one leaderboard never read alike."""
    used = set(taken)
    return next(
        name for n in range(1, len(used) + 2) if (name := f"{wanted} ({n})" if n > 1 else wanted) not in used
    )
