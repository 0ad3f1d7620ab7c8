from typing import Annotated

from django.utils.translation import gettext as _
from typer import Argument, BadParameter, Option

from annotate.models import Rater
from annotate.raters import change_rater, named, with_counts
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project


class Command(AcumarkCommand):
    help = "List the raters, or change those that are named."

    def handle(
        self,
        project: ProjectSlug,
        names: Annotated[list[str] | None, Argument(show_default=False)] = None,
        group: Annotated[str | None, Option(help="Such as experts or trainees.")] = None,
        excluded: Annotated[
            bool | None, Option("--exclude/--include", help="From agreement and consensus.")
        ] = None,
        qualify: Annotated[bool, Option("--qualify", help="End their practice on gold targets.")] = False,
        as_json: AsJson = False,
    ) -> None:
        raters = Rater.objects.filter(project=find_project(project)).order_by("name")
        if not names and (group or qualify or excluded is not None):
            raise BadParameter("name the raters to change")
        for rater in named(find_project(project), names or ()):
            change_rater(rater, group, excluded, qualify)
        rows = list(
            with_counts(find_project(project), raters).values(
                "name", "group", "excluded", "qualified", "annotation_count"
            )
        )
        lines = (
            "{name}\t{group}\t{annotation_count}\t".format_map(row)
            + (_("Excluded") if row["excluded"] else "")
            for row in rows
        )
        self.finish({"raters": rows}, *lines)
