from typing import Annotated

from typer import Option

from projects.management.base import AcumarkCommand, AsJson, ProjectSlug


class Command(AcumarkCommand):
    help = "Propose points for the targets that still need raters."

    def handle(
        self,
        project: ProjectSlug,
        locator: Annotated[
            str | None, Option(help="Default: the one in use, else one trained now, else the rules.")
        ] = None,
        as_json: AsJson = False,
    ) -> None:
        self.do(project, "preannotate", locator=locator)
