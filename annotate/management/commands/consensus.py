from typing import Annotated

from typer import Option

from acumark.consensus import Method
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug


class Command(AcumarkCommand):
    help = "Compute the ground truth afresh, from every rater of each target that has enough."

    def handle(
        self,
        project: ProjectSlug,
        method: Annotated[
            Method | None, Option(help="Becomes the project's method. At first: guarded.")
        ] = None,
        as_json: AsJson = False,
    ) -> None:
        self.do(project, "consensus", method=method)
