from pathlib import Path
from typing import Annotated

from django.utils.translation import gettext as _
from typer import Argument, Option

from datasets.backups.restoring import restore_backup
from projects.management.base import AcumarkCommand, AsJson, shown_progress


class Command(AcumarkCommand):
    help = "Make this home the instance that a backup holds. Stop the server first."

    def open_home(self) -> None:
        """The home may be empty, damaged or half restored."""

    def handle(
        self,
        file: Annotated[Path, Argument(help="Made by `acumark backup`.", show_default=False)],
        overwrite: Annotated[
            bool, Option("--overwrite", help="Replace what the home holds, after keeping a copy of it.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        with shown_progress(_("Restoring")) as progress:
            result = restore_backup(file, progress, overwrite)
        lines = [_("Restored the backup of {created}. Files: {files}. Rows: {rows}.").format(**result)]
        if result["kept"]:
            lines.append(_("What was here before is in {kept}").format(**result))
        self.finish(result, *lines)
