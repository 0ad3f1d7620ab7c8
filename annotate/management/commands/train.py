from typing import Annotated

from typer import Option

from acumark import locators
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug


class Command(AcumarkCommand):
    help = "Bring the consensus up to date and fit a locator to it."

    def handle(
        self,
        project: ProjectSlug,
        locator: Annotated[str | None, Option(help=f"One of: {', '.join(locators.NAMES)}.")] = None,
        as_json: AsJson = False,
    ) -> None:
        self.do(project, "train", locator=locator)
