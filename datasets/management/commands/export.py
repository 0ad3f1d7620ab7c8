from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter

from acumark.exports.arguments import with_export_options
from acumark.exports.options import ExportOptions
from acumark.formats.registry import WRITERS
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug


class Command(AcumarkCommand):
    help = "Write a dataset to a folder. An earlier export in it is replaced; other files are left alone."

    @with_export_options()
    def handle(
        self,
        project: ProjectSlug,
        folder: Annotated[Path, Argument(show_default=False)],
        *,
        options: ExportOptions,
        as_json: AsJson = False,
    ) -> None:
        if options.format not in WRITERS:
            raise BadParameter(f"choose one of {', '.join(WRITERS)}", param_hint="--format")
        self.do(project, "export", folder=str(folder.absolute()), **options.to_dict())
