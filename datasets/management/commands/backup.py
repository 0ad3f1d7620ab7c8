from pathlib import Path
from typing import Annotated

from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _
from typer import Argument, Option

from datasets.backups.making import make_backup
from datasets.backups.working import warn_if_empty
from projects.management.base import AcumarkCommand, AsJson, shown_progress
from projects.serving.schema import migrate_if_needed


class Command(AcumarkCommand):
    help = "Write the whole instance to one file. The server may be running."

    def open_home(self) -> None:
        migrate_if_needed(upgrade=False)  # so that a newer program can make the backup before its upgrade

    def handle(
        self,
        file: Annotated[Path, Argument(help="Such as acumark.tar.", show_default=False)],
        overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
        as_json: AsJson = False,
    ) -> None:
        with shown_progress(_("Backing up")) as progress:
            result = make_backup(file, progress, overwrite)
        warn_if_empty(result)
        line = _(
            "Wrote {file} ({size}). Files: {files}. Rows: {rows}. It holds photos and secrets: keep it private."
        )
        self.finish(result, line.format(size=filesizeformat(result["bytes"]), **result))
