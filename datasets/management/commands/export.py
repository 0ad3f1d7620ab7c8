import sys
from pathlib import Path
from typing import Annotated

from django.utils.translation import gettext as _
from typer import Argument, BadParameter

from acumark.exports.arguments import with_export_options
from acumark.exports.options import ExportOptions
from acumark.formats.writers import FORMATS
from projects.jobs.kinds import outcome
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here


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
        if options.format not in FORMATS:
            raise BadParameter(f"choose one of {', '.join(FORMATS)}", param_hint="--format")
        job = run_here(find_project(project), "export", folder=str(folder.absolute()), **options.to_dict())
        for entry in (job.result or {})["left_out"]:
            print(_("Left out: {image}, target {target} ({cause})").format(**entry), file=sys.stderr)
        if (job.result or {}).get("regions_left_out"):
            print(_("This format cannot hold the regions. COCO and PNG masks do."), file=sys.stderr)
        self.finish(job.result or {}, outcome(job))
