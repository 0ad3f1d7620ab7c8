import sys
from pathlib import Path
from typing import Annotated

from django.utils.translation import gettext as _
from typer import Argument

from datasets.backups.verifying import verify, verify_backup
from datasets.backups.working import warn_if_empty
from projects.management.base import FAILED, AcumarkCommand, AsJson, shown_progress
from projects.serving.schema import migrate_if_needed


class Command(AcumarkCommand):
    help = "Check the database, every release and every stored file; or check a backup without restoring it."

    def open_home(self) -> None:
        """Checking a backup needs none."""

    def handle(
        self,
        file: Annotated[Path | None, Argument(help="A backup to check instead of the home.")] = None,
        as_json: AsJson = False,
    ) -> None:
        if file is None:
            migrate_if_needed()
        with shown_progress(_("Checking")) as progress:
            result = verify_backup(file, progress) if file else verify(progress)
        for fault in result["faults"]:
            print("{what}: {cause}".format(**fault), file=sys.stderr)
        if not result["ok"]:
            self.finish(result, _("Faults found: {count}.").format(count=len(result["faults"])))
            sys.exit(FAILED)
        if file:
            line = _("The backup of {created} is whole. Files: {files}. Rows: {rows}.")
        else:
            warn_if_empty(result)
            line = _("No faults. Files checked: {files}. Releases checked: {releases}.")
        self.finish(result, line.format(**result))
