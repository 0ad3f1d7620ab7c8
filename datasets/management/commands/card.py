from typing import Annotated

from typer import Option

from datasets import cards, releases
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project


class Command(AcumarkCommand):
    help = "Print a release's dataset card, in Markdown. With --json, also the facts behind it."

    def handle(
        self,
        project: ProjectSlug,
        number: Annotated[int | None, Option("--version", help="Which release. Default: the newest.")] = None,
        as_json: AsJson = False,
    ) -> None:
        release = releases.find(find_project(project), number)
        card = cards.markdown(release)
        self.finish(releases.describe(release) | {"card": card}, card.removesuffix("\n"))
