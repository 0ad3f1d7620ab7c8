from collections.abc import Iterator
from typing import Annotated, Any

from django.utils.translation import gettext as _
from typer import Option

from acumark import locators
from annotate.management.tables import aligned
from projects.jobs.courses import Settings
from projects.jobs.kinds import outcome
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here
from projects.management.training import Effort, Minutes, Seed, course_remarks
from projects.templatetags.ui import figure, percent


class Command(AcumarkCommand):
    help = "Bring the consensus up to date, fit a locator to it, and put that in use if it does better."

    def handle(
        self,
        project: ProjectSlug,
        locator: Annotated[
            str | None, Option(help=f"One of: {', '.join(locators.NAMES)}. Default: the best of a trial.")
        ] = None,
        seed: Seed = Settings.seed,
        minutes: Minutes = Settings.minutes,
        effort: Effort = Settings.effort,
        as_json: AsJson = False,
    ) -> None:
        job = run_here(
            find_project(project), "train", locator=locator, **vars(Settings(seed, minutes, effort))
        )
        result = job.result or {}
        self.finish(result, *_tables(result), f"{result['locator']}: {result['why']}", outcome(job))


def _tables(result: dict[str, Any]) -> Iterator[str]:
    unit = result["unit"]
    yield from aligned(
        [_("Point"), _("Held-out error"), "", _("Between raters"), ""],
        *(
            [
                row["name"],
                f"{figure(row['error'])} {unit}",
                percent(row["error_share"]),
                f"{figure(row['between_raters'])} {unit}",
                percent(row["between_raters_share"]),
            ]
            for row in result["points"]
        ),
    )
    yield ""
    yield from aligned(
        [_("Locator"), _("Held-out error"), _("Declined"), ""],
        *(
            [row["name"], percent(row["error"]), f"{row['declined']} / {row['held_out']}", row["reason"]]
            for row in result["tried"]
        ),
    )
    yield ""
    yield from course_remarks(result)
    if count := result["left_out_for_test"]:
        yield _("Left out, so that locators can be ranked on the test split: {count}.").format(count=count)
