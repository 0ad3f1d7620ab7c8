from typing import Annotated

from typer import Argument

from acumark import prose
from datasets import changelog, differences
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project


class Command(AcumarkCommand):
    help = "Say what changed between two releases, in Markdown."

    def handle(
        self,
        project: ProjectSlug,
        old: Annotated[int | None, Argument(help="Default: the release before NEW.")] = None,
        new: Annotated[int | None, Argument(help="Default: the newest.")] = None,
        as_json: AsJson = False,
    ) -> None:
        changes = differences.compare(*differences.find_pair(find_project(project), old, new), opaque=False)
        self.finish(changes, prose.markdown(changelog.title(changes), changelog.sections(changes)).rstrip())
