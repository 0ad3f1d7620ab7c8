"""The options of the commands that train."""

from typing import Annotated, Any

from typer import Option

from projects.jobs.courses import HELP, LIMITS


def _option(name: str) -> Any:
    return Option(min=LIMITS[name][0], max=LIMITS[name][1], help=HELP[name])


Seed = Annotated[int, _option("seed")]
Minutes = Annotated[float, _option("minutes")]
Effort = Annotated[float, _option("effort")]
