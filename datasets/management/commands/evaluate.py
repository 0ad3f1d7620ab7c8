from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from django.utils.translation import gettext as _
from typer import Argument, BadParameter, Option

from acumark.agreement.figures import Figures
from acumark.schemes import Scheme
from annotate.templatetags.figures import interval
from datasets import releases
from datasets.evaluating import board
from datasets.models import Evaluation
from datasets.templatetags.evaluations import overlap
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here
from projects.models import Project
from projects.templatetags.ui import figure, percent


class Command(AcumarkCommand):
    help = "Score predictions against a release, and put them on its leaderboard. With none, show that."

    def handle(
        self,
        project: ProjectSlug,
        file: Annotated[
            Path | None, Argument(help="A points table or a COCO results file.", show_default=False)
        ] = None,
        split: Annotated[str, Option(help="test, val, train, or a fold such as fold-1.")] = "test",
        release: Annotated[
            int | None, Option("--version", min=1, max=10**6, help="Default: the newest release.")
        ] = None,
        name: Annotated[str, Option(help="On the leaderboard. Default: the model's or the file's.")] = "",
        model: Annotated[str, Option(help="In place of a file: a stored model, or a locator to run.")] = "",
        trained_on_split: Annotated[
            bool, Option("--trained-on-split", help="It learnt from these subjects, so do not rank it.")
        ] = False,
        against: Annotated[str, Option(help="Test it against the model of this name on the board.")] = "",
        origins: Annotated[
            Path | None, Option(help="For a resized or cropped export: its acumark-origins.json.")
        ] = None,
        as_json: AsJson = False,
    ) -> None:
        if file and model:
            raise BadParameter("give a file or --model, not both")
        found = find_project(project)
        if not (file or model):
            self._show_board(found, release, split)
            return
        rival = board.named(releases.find(found, release), split, against) if against else None
        asked: dict[str, Any] = {"version": release, "split": split, "name": name, "model": model}
        asked |= {key: str(path.absolute()) for key, path in (("file", file), ("origins", origins)) if path}
        result = run_here(found, "evaluate", trained_on_split=trained_on_split, **asked).result or {}
        lines = [result["headline"], *(_figures(result) if result["count"] else ())]
        lines += [*(_regions(result["regions"]) if "regions" in result else ()), *result["notes"]]
        if rival:
            result["against"] = test = board.paired_test(Evaluation.objects.get(pk=result["id"]), rival)
            lines += _differences(rival.name, test)
        self.finish(result, *lines)

    def _show_board(self, project: Project, version: int | None, split: str) -> None:
        release = releases.find(project, version)
        content = board.leaderboard(Evaluation.objects.all(), release, split)
        rows = [(row["rank"] or "-", row, row["name"]) for row in content["results"]]
        rows += [("", content["experts"], _("Experts"))] if content["experts"] else []
        lines = [
            f"{rank:>3}  {'  '.join(_columns(row, release.scheme_version.scheme))}  {name}"
            for rank, row, name in rows
        ]
        self.finish(content, *lines or [_("No model has been scored yet")])


def _columns(row: Figures, scheme: Scheme) -> Iterator[str]:
    if scheme.points:
        yield f"AUC {percent(row['auc']):>6}  {figure(row['mean_error']):>7} px"
    if scheme.regions:
        yield f"Dice {overlap(row.get('regions', {}).get('dice')):>5}"


def _regions(figures: Figures) -> Iterator[str]:
    for name, each in [(_("All regions"), figures), *figures["by_name"].items()]:
        distance = f"{_('Boundary')} {figure(each['boundary']):>6} px"
        overlaps = f"Dice {overlap(each['dice'])}  IoU {overlap(each['iou'])}"
        yield f"{overlaps}  {distance}  AP {percent(each['ap']):>6}  {name}"


def _figures(result: Figures) -> Iterator[str]:
    def error(figures: Figures, unit: str) -> str:
        message = _("Targets: {targets}. Mean error: {error}")
        text = f"{figure(figures['mean_error'])} {unit} {interval(figures['intervals']['mean_error'])}"
        return message.format(targets=figures["targets"], error=text).strip()

    yield error(result, "px")
    if mm := result["mm"]:
        yield f"{error(mm, 'mm')}  ≤ 5 mm {percent(mm['within_5'])}  ≤ 10 mm {percent(mm['within_10'])}"
    if mm := result.get("in_3d"):
        yield f"3D  {error(mm, 'mm')}  ≤ 5 mm {percent(mm['within_5'])}  ≤ 10 mm {percent(mm['within_10'])}"
    titles = {"nme": "NME", "pck": "PCK", "failure_rate": _("Failures"), "auc": "AUC", "ap": "AP", "ar": "AR"}
    yield "  ".join(f"{title} {percent(result[key])}" for key, title in titles.items())


def _differences(name: str, test: Figures) -> Iterator[str]:
    for key, title, unit in (
        ("auc", "AUC", ""),
        ("mean_error", _("Mean error"), " px"),
        ("dice", "Dice", ""),
    ):
        if key in test and test[key]["p"] is not None:
            difference = f"{title} {test[key]['difference']:+.4f}{unit}, p = {test[key]['p']:.3g}"
            yield _("Against {name}: {difference}").format(name=name, difference=difference)
