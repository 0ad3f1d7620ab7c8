from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from django.utils.translation import gettext as _
from typer import Option

from annotate import ranking, reports
from annotate.models import Report
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here


class Command(AcumarkCommand):
    help = "Measure how far raters lie from each other (inter) and from their own other rounds (intra)."

    def handle(
        self,
        project: ProjectSlug,
        html: Annotated[
            Path | None, Option(dir_okay=False, help="Also write a self-contained report.")
        ] = None,
        csv: Annotated[
            Path | None, Option(dir_okay=False, help="Also write every figure as a table.")
        ] = None,
        as_json: AsJson = False,
    ) -> None:
        report = Report.objects.get(project=run_here(find_project(project), "agreement").project)
        for file, render in ((html, reports.as_html), (csv, reports.as_csv)):
            if file:
                file.write_text(render(report), encoding="utf-8", newline="")
        self.finish(
            report.content | ({"images": _images(report)} if as_json else {}), *_table(report.content)
        )


def _images(report: Report) -> dict[str, Any]:
    images: dict[str, Any] = {}
    for kind in ranking.KINDS:
        for row in ranking.named(ranking.rank_images(report, kind)[:]):
            images.setdefault(row["name"], {"id": row["id"]})[kind] = {
                "mean": row["mean"],
                "count": row["count"],
            }
    return images


def _table(report: dict[str, Any]) -> Iterator[str]:
    rows = [(_("All points"), report)]
    rows += [(name, report[scope][name]) for scope in ("points", "raters") for name in report["order"][scope]]
    width = max(len(name) for name, _figures in rows)
    yield f"{report['unit']:<{width}}{_('inter'):>10}{_('intra'):>10}"
    for name, figures in rows:
        means = (figures[kind]["mean"] for kind in ranking.KINDS)
        yield f"{name:<{width}}" + "".join(
            f"{'-' if mean is None else format(mean, '.4f'):>10}" for mean in means
        )
