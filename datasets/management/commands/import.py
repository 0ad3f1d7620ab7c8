from pathlib import Path
from typing import Annotated

from django.utils.translation import gettext as _
from typer import Argument, Option

from acumark.errors import Refusal
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug


class Command(AcumarkCommand):
    help = "Import images, folders, zips, points tables and subject tables. Importing again changes nothing."

    def handle(
        self,
        project: ProjectSlug,
        paths: Annotated[list[Path], Argument(help="Files and folders.", show_default=False)],
        rater: Annotated[str, Option(help="The rater, where a file names none.")] = "",
        model: Annotated[str, Option(help="Store the points as this model's predictions.")] = "",
        as_json: AsJson = False,
    ) -> None:
        if missing := [path for path in paths if not path.exists()]:
            raise Refusal(_("There is no file or folder {path}.").format(path=missing[0]))
        if max(len(rater), len(model)) > 100:
            raise Refusal(_("A name must be text of at most {limit} characters.").format(limit=100))
        absolute = [str(path.absolute()) for path in paths]
        self.do(project, "import", paths=absolute, rater=rater.strip(), model=model.strip())
