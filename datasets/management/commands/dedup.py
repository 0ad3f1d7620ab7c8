from dataclasses import asdict
from typing import Annotated

from django.utils.translation import gettext as _
from typer import BadParameter, Option

from datasets.duplicates import review
from datasets.duplicates.threshold import set_threshold
from projects.actions.images import brought_back
from projects.jobs.kinds import outcome
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here


class Command(AcumarkCommand):
    help = "Find copies and look-alikes by SSIM. Each group stays within one split."

    def handle(
        self,
        project: ProjectSlug,
        threshold: Annotated[
            float | None, Option(help="The score from which images are grouped. The project keeps it.")
        ] = None,
        exclude: Annotated[
            bool, Option("--exclude", help="Exclude copies, and keep the best of each.")
        ] = False,
        look_alikes: Annotated[
            bool, Option("--exclude-look-alikes", help="Exclude copies and look-alikes.")
        ] = False,
        undo: Annotated[bool, Option("--undo", help="Bring back what those two options excluded.")] = False,
        as_json: AsJson = False,
    ) -> None:
        if undo and (exclude or look_alikes):
            raise BadParameter(_("It cannot be combined with excluding."), param_hint="--undo")
        found = find_project(project)
        if threshold is not None:
            set_threshold(found, threshold)
        restored = review.bring_back_copies(found) if undo else None
        job = run_here(found, "dedup")
        result = job.result or {}
        lines = [*("  ".join(group) for group in result["groups"]), outcome(job)]
        if result["mixed"]:
            lines.append(_("Groups that hold several subjects: {count}.").format(count=len(result["mixed"])))
        if restored is not None:
            result["brought_back"] = restored
            lines.append(brought_back(restored))
        if exclude or look_alikes:
            exclusion = review.exclude_copies(found, look_alikes)
            result |= asdict(exclusion)
            lines.append(str(exclusion))
        self.finish(result, *lines)
