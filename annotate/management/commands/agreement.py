from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here


class Command(AcumarkCommand):
    help = "Measure the mean distance between raters (inter) and between one rater's rounds (intra)."

    def handle(self, project: ProjectSlug, as_json: AsJson = False) -> None:
        report = run_here(find_project(project), "agreement").result or {}
        self.finish(report, *_table(report))


def _table(report: dict[str, Any]) -> Iterator[str]:
    rows = [(_("All points"), report), *report["points"].items()]
    width = max(len(name) for name, _figures in rows)
    yield f"{report['unit']:<{width}}{_('inter'):>10}{_('intra'):>10}"
    for name, figures in rows:
        means = (figures[kind]["mean"] for kind in ("inter", "intra"))
        yield f"{name:<{width}}" + "".join(
            f"{'-' if mean is None else format(mean, '.4f'):>10}" for mean in means
        )
