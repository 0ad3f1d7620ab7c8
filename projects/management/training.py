"""What the commands that train have in common."""

from collections.abc import Iterator
from typing import Annotated, Any

from django.utils.translation import gettext as _
from typer import Option

from projects.jobs.courses import HELP, LIMITS


def _option(name: str) -> Any:
    return Option(min=LIMITS[name][0], max=LIMITS[name][1], help=HELP[name])


Seed = Annotated[int, _option("seed")]
Minutes = Annotated[float, _option("minutes")]
Effort = Annotated[float, _option("effort")]


def listed_names(given: list[str] | None) -> list[str]:
    """From an option that may be repeated, or have commas between."""
    return ",".join(given or ()).replace(",", " ").split()


def course_remarks(result: dict[str, Any]) -> Iterator[str]:
    """On what `courses.describe` has put in a job's result."""
    if result["resumed"]:
        yield _("It went on from where an earlier training stopped.")
    if result["hurried"]:
        yield _("The time budget cut the training short.")
