from collections.abc import Iterable, Iterator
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
    if report["points"]:
        yield from _distances(report)
    if "in_3d" in report:
        yield from _distances(report["in_3d"] | {"unit": "3D, mm", "order": report["order"] | {"raters": []}})
    if "regions" in report:
        yield from _overlaps(report["regions"])


def _overlaps(report: dict[str, Any]) -> Iterator[str]:
    rows = [(_("All regions"), report), *((name, report["by_region"][name]) for name in report["order"])]
    rows += sorted(report["by_rater"].items())
    width = max(len(name) for name, _figures in rows)
    yield " " * width + "".join(f"{head:>10}" for head in ("Dice", "IoU", report["unit"], _("intra")))
    for name, row in rows:
        values = [*(row["inter"][key] for key in ("dice", "iou", "boundary_mean")), row["intra"]["dice"]]
        yield _line(name, width, values)


def _line(name: str, width: int, values: Iterable[float | None]) -> str:
    return f"{name:<{width}}" + "".join(f"{'-' if one is None else format(one, '.4f'):>10}" for one in values)


def _distances(report: dict[str, Any]) -> Iterator[str]:
    rows = [(_("All points"), report)]
    rows += [(name, report[scope][name]) for scope in ("points", "raters") for name in report["order"][scope]]
    width = max(len(name) for name, _figures in rows)
    yield f"{report['unit']:<{width}}{_('inter'):>10}{_('intra'):>10}"
    for name, figures in rows:
        yield _line(name, width, (figures[kind]["mean"] for kind in ranking.KINDS))
