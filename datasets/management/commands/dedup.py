from typing import Annotated

from django.utils.translation import gettext as _
from typer import Option

from datasets.duplicates import keep_one_of_each
from projects.jobs.kinds import outcome
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here


class Command(AcumarkCommand):
    help = "Find copies and look-alikes by SSIM. Each group stays within one split."

    def handle(
        self,
        project: ProjectSlug,
        exclude: Annotated[bool, Option("--exclude", help="Keep only the best image of each group.")] = False,
        as_json: AsJson = False,
    ) -> None:
        job = run_here(find_project(project), "dedup")
        result = job.result or {}
        lines = [*("  ".join(group) for group in result["groups"]), outcome(job)]
        if exclude:
            result["excluded"] = keep_one_of_each(job.project.copy_groups.all())
            lines.append(_("Images excluded: {count}.").format(count=result["excluded"]))
        self.finish(result, *lines)
