from collections.abc import Iterator
from typing import Annotated, Any

from django.utils.translation import gettext as _
from django.utils.translation import pgettext
from typer import Option

from acumark import locators
from annotate.management.tables import aligned
from datasets.templatetags.evaluations import fine_percent, megabytes, milliseconds
from projects.jobs.courses import Settings
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here
from projects.management.training import Effort, Minutes, Seed, listed_names
from projects.templatetags.ui import figure, percent


class Command(AcumarkCommand):
    help = "Train locators on a release, and put their error, speed and size on its leaderboard."

    def handle(
        self,
        project: ProjectSlug,
        locator: Annotated[
            list[str] | None,
            Option(
                "--locator",
                "--locators",
                help=f"Repeat it, or put commas between: {', '.join(locators.NAMES)}. Default: all installed.",
            ),
        ] = None,
        release: Annotated[
            int | None, Option("--version", min=1, max=10**6, help="Default: the newest release.")
        ] = None,
        split: Annotated[
            str, Option(help="Score on test, or on val, which is then not trained on.")
        ] = "test",
        seed: Seed = Settings.seed,
        minutes: Minutes = Settings.minutes,
        effort: Effort = Settings.effort,
        as_json: AsJson = False,
    ) -> None:
        names = listed_names(locator)
        asked = {"names": names, "version": release, "split": split}
        job = run_here(find_project(project), "compare", **asked, **vars(Settings(seed, minutes, effort)))
        self.finish(job.result or {}, *_table(job.result or {}))


def _table(result: dict[str, Any]) -> Iterator[str]:
    yield from aligned(
        [
            "",
            _("Locator"),
            "AUC",
            "NME",
            _("Mean error"),
            _("Missing"),
            pgettext("duration", "Time"),
            _("Size"),
            pgettext("duration", "Training"),
        ],
        *(
            [
                row["rank"] or "-",
                row["name"],
                percent(row["auc"]),
                fine_percent(row["nme"]),
                f"{figure(row['mean_error'])} px",
                f"{row['missing']} / {row['count']}",
                milliseconds(row["seconds"]),
                megabytes(row["size"]),
                f"{row['training_seconds'] or 0:.0f} s",
            ]
            for row in result["results"]
        ),
    )
    for row in result["results"]:
        if row["hurried"]:
            yield f"{row['name']}: {_('The time budget cut the training short.')}"
    for row in result["not_applicable"]:
        yield f"{row['name']}: {row['cause']}"
