from typing import Annotated

from typer import Option

from acumark.splits import DEFAULT_RATIOS
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug


class Command(AcumarkCommand):
    help = "Bring the consensus up to date and freeze it. No subject and no group of copies is in two splits."

    def handle(
        self,
        project: ProjectSlug,
        split: Annotated[str, Option(help="The shares of train, val and test.")] = DEFAULT_RATIOS,
        seed: Annotated[int, Option(help="The same seed deals the same subjects alike.")] = 0,
        resplit: Annotated[bool, Option("--resplit", help="Forget the splits of earlier releases.")] = False,
        as_json: AsJson = False,
    ) -> None:
        self.do(project, "release", split=split, seed=seed, resplit=resplit)
