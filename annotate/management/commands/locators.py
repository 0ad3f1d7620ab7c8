import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from django.utils.translation import gettext as _
from typer import BadParameter, Option

from acumark.errors import Refusal
from annotate import agreement, assistance, locating, scores
from annotate.management.tables import aligned
from annotate.models import Predictor, Report
from projects import storage
from projects.actions.projects import change_settings
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here
from projects.models import Project
from projects.templatetags.ui import figure, percent


class Command(AcumarkCommand):
    help = "Score the locators and outside models, and compare work with and without proposals."

    def handle(
        self,
        project: ProjectSlug,
        show: Annotated[str, Option(help="The name or id of the one whose proposals experts see.")] = "",
        show_best: Annotated[bool, Option("--show-best", help="Return to the locator in use.")] = False,
        weights: Annotated[str, Option(help="The name or id of a locator whose file to save.")] = "",
        to: Annotated[Path, Option(help="The file or folder to save it as or in.")] = Path(),
        learn: Annotated[
            bool | None, Option("--learn/--no-learn", help="Retrain and propose without being asked.")
        ] = None,
        uncertain_first: Annotated[
            bool | None, Option("--uncertain-first/--in-order", help="The order of the experts' queue.")
        ] = None,
        as_json: AsJson = False,
    ) -> None:
        if show and show_best:
            raise BadParameter("give --show or --show-best, not both")
        found = find_project(project)
        if weights:
            path = _save(_named(found, weights), to)
            self.finish({"file": str(path)}, str(path))
            return
        if show or show_best:
            locating.choose(found, _named(found, show) if show else None)
        settings = {"keep_learning": learn, "uncertain_first": uncertain_first}
        if changes := {name: value for name, value in settings.items() if value is not None}:
            change_settings(found, **changes)
        rows = [row | {"created": row["created"].isoformat()} for row in scores.describe_all(found)]
        use = _use(found)
        result = {"predictors": rows, "assistance": use} | {name: getattr(found, name) for name in settings}
        self.finish(result, *_predictors(rows), *(_raters(use) if use else ()))


def _named(project: Project, text: str) -> Predictor:
    rows = list(project.predictors.all())
    found = [row for row in rows if row.name == text] or [row for row in rows if str(row.pk) == text]
    if not found:
        raise Refusal(_("The project has no locator or model called “{name}”.").format(name=text))
    if len(found) > 1:
        message = _("Several are called “{name}”. Give one of their ids: {ids}.")
        raise Refusal(message.format(name=text, ids=", ".join(str(row.pk) for row in found)))
    return found[0]


def _save(predictor: Predictor, to: Path) -> Path:
    file, name = locating.open_weights(predictor)
    path = to / name if to.is_dir() else to
    if path.exists():
        raise Refusal(_("{path} exists already.").format(path=path))
    with file, storage.atomic_file(path) as saved:
        shutil.copyfileobj(file, saved)
    return path


def _use(project: Project) -> dict[str, Any] | None:
    if not project.targets.filter(changes__gt=0).exists():
        return None
    report = Report.objects.filter(project=project).first()
    if report is None or agreement.is_outdated(report):
        run_here(project, "agreement")
    return assistance.summary(Report.objects.get(project=project).content)


def _predictors(rows: list[dict[str, Any]]) -> Iterator[str]:
    if not rows:
        yield _("No locator yet. Run “acumark preannotate”.")
        return
    head = [
        "id",
        _("Name"),
        _("Predictions"),
        _("Held out"),
        _("Against the consensus"),
        _("Independent"),
        "",
    ]
    yield from aligned(
        head,
        *(
            [row["id"], row["name"], row["predictions"], percent(row["held_out_error"])]
            + [
                f"{percent(row[key]['error'])} ({row[key]['targets']})"
                for key in ("consensus", "independent")
            ]
            + [_("Experts see this") if row["shown"] else _("In use") if row["in_use"] else ""]
            for row in rows
        ),
    )


def _raters(use: dict[str, Any]) -> Iterator[str]:
    if not use["proposals"]["annotations"]:
        return
    yield ""
    head = [_("Rater"), _("Seconds without"), _("Seconds with"), _("Points accepted"), _("Moved by"), ""]
    yield from aligned(
        head,
        *(
            [
                row["name"],
                figure(row["unassisted"]["seconds"]),
                figure(row["assisted"]["seconds"]),
                percent(row["proposals"]["accepted"]),
                f"{figure(row['proposals']['moved_median'])} {use['unit']}",
                _("Accepts everything") if row["check"]["flagged"] else "",
            ]
            for row in use["raters"]
        ),
    )
