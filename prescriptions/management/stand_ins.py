"""What the usual commands do in a project of prescriptions. Each names the options that it takes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _
from typer import BadParameter

from acumark.errors import Refusal
from acumark.formats.table import csv_text
from acumark.prescriptions import lists
from acumark.prescriptions.cases import Overlap
from acumark.prescriptions.models.validation import BASELINE
from annotate.management.tables import aligned
from annotate.models import Rater
from annotate.raters import named
from datasets.releases import find
from prescriptions import evaluating, releases
from prescriptions.raters import set_excluded, with_counts
from projects.actions.projects import change_settings
from projects.jobs.kinds import outcome
from projects.management.base import AcumarkCommand, run_here
from projects.management.training import course_remarks, listed_names
from projects.models import Project
from projects.templatetags.ui import percent


def agreement(command: AcumarkCommand, project: Project, csv: str | None) -> None:
    report = run_here(project, "agreement").result or {}
    rows = [("all", "", report["inter"])]
    rows += [
        (scope, name, each["inter"]) for scope in ("raters", "points") for name, each in report[scope].items()
    ]
    if csv:
        cells = [(scope, name, figures["mean"], figures["count"]) for scope, name, figures in rows]
        Path(csv).write_text(
            csv_text([("scope", "name", "iou", "pairs"), *cells]), encoding="utf-8", newline=""
        )
    lines = (
        [name or _("All cases"), percent(figures["mean"]), figures["count"]] for _scope, name, figures in rows
    )
    command.finish(report, *aligned(["", "IoU", _("Pairs")], *lines), report["outcome"])


def raters(command: AcumarkCommand, project: Project, names: list[str] | None, excluded: bool | None) -> None:
    chosen = named(project, names or ())
    if excluded is not None:
        if not chosen:
            raise BadParameter("name the raters to change")
        for rater in chosen:
            set_excluded(rater, excluded)
    found = with_counts(Rater.objects.filter(project=project))
    rows = list(found.values("name", "excluded", "annotation_count"))
    lines = ([row["name"], row["annotation_count"], _("Excluded") if row["excluded"] else ""] for row in rows)
    command.finish({"raters": rows}, *aligned([_("Rater"), _("Prescriptions"), ""], *lines))


def release(
    command: AcumarkCommand,
    project: Project,
    split: str,
    seed: int,
    resplit: bool,
    dry_run: bool,
    licence: str | None,
    credit: str | None,
    description: str | None,
) -> None:
    about = {"licence": licence, "credit": credit, "description": description}
    if not dry_run and (given := {name: text for name, text in about.items() if text is not None}):
        change_settings(project, **given)
    job = run_here(project, "dry-release" if dry_run else "release", split=split, seed=seed, resplit=resplit)
    facts = job.result or {}
    kept = _("Cases that keep an earlier split, whatever is asked: {kept}. --resplit deals them anew.")
    notes = [kept.format(**facts)] if facts["kept"] else []
    command.finish(facts, outcome(job), *notes, *releases.left_out(facts), *releases.warnings(facts))


def card(command: AcumarkCommand, project: Project, number: int | None) -> None:
    text = releases.card(found := find(project, number))
    command.finish(releases.describe(found) | {"card": text}, text.removesuffix("\n"))


def train(
    command: AcumarkCommand, project: Project, locator: str | None, seed: int, minutes: float, effort: float
) -> None:
    job = run_here(project, "fit", name=locator or "", seed=seed, minutes=minutes, effort=effort)
    result = job.result or {}
    command.finish(result, *_trial(result), outcome(job), *_remarks(result))


def compare(
    command: AcumarkCommand,
    project: Project,
    locator: list[str] | None,
    seed: int,
    minutes: float,
    effort: float,
) -> None:
    names = listed_names(locator)
    job = run_here(project, "validate", names=names, seed=seed, minutes=minutes, effort=effort)
    result = job.result or {}
    rows = [
        [row["name"], title, *_figures(row[key])]
        for key, title in (("by_case", _("by case")), ("by_variant", _("over variants")))
        for row in result["results"]
    ]
    command.finish(
        result, *aligned([_("Model"), _("Split"), *_heads()], *rows), outcome(job), *_remarks(result)
    )


def evaluate(
    command: AcumarkCommand,
    project: Project,
    file: str | None,
    split: str,
    release: int | None,
    name: str,
    model: str,
    trained_on_split: bool,
) -> None:
    if file and model:
        raise Refusal(_("Give a file or a model, not both."))
    if file or model:
        asked: dict[str, Any] = {"version": release, "split": split, "name": name, "model": model}
        asked |= {"file": str(Path(file).absolute()) if file else "", "trained_on_split": trained_on_split}
        result = run_here(project, "evaluate", **asked).result or {}
        rows, lines = [result], [result["outcome"]]
    else:
        found = evaluating.check(project, release, split)
        rows = [row for row in evaluating.board(found) if row["split"] == split]
        result = {"version": found.version, "split": split, "results": rows}
        lines = [] if rows else [_("No model has been scored yet")]
    table = aligned([_("Model"), *_heads()], *([row["name"], *_figures(row)] for row in rows))
    command.finish(result, *(table if rows else ()), *lines)


def _trial(result: dict[str, Any]) -> Iterator[str]:
    if not result["held_out"]:
        yield _("There are too few unlinked cases to hold any out, so there is no score.")
        return
    scores = {result["model"]: result["held_out"], BASELINE: result["baseline"]}
    yield from aligned([_("Model"), *_heads()], *([name, *_figures(own)] for name, own in scores.items()))
    message = _(
        "Held out from a first fit: {cases} cases. `acumark compare` gives the full cross-validation."
    )
    yield message.format(cases=result["held_out"]["cases"])


def _heads() -> list[str]:
    return ["IoU", _("Precision"), _("Recall"), "F1"]


def _figures(scores: dict[str, Any]) -> list[str]:
    return [percent(scores[name]) for name in Overlap._fields]


def _remarks(result: dict[str, Any]) -> Iterator[str]:
    yield from course_remarks(result)
    yield lists.not_advice()
