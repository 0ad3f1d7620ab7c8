from typing import Annotated

from django.utils.translation import gettext as _
from typer import Argument, BadParameter, Option

from annotate.management.tables import aligned
from prescriptions import vocabulary
from prescriptions.models import Symptom
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project


class Command(AcumarkCommand):
    help = "List the symptoms of a project of prescriptions, merge synonyms, or separate them again."

    def handle(
        self,
        project: ProjectSlug,
        names: Annotated[list[str] | None, Argument(show_default=False)] = None,
        into: Annotated[str, Option(help="Merge those named into this one, which may be new.")] = "",
        unmerge: Annotated[bool, Option("--unmerge", help="Those named stand for themselves again.")] = False,
        as_json: AsJson = False,
    ) -> None:
        if bool(into) + unmerge != bool(names):
            raise BadParameter("name symptoms, and give either --into or --unmerge")
        found = find_project(project)
        if into:
            vocabulary.merge(found, names or [], into)
        elif unmerge:
            vocabulary.unmerge(found, names or [])
        words = Symptom.objects.filter(project=found).order_by("key")
        rows = list(words.values_list("name", "cases", "meaning__name"))
        self.finish(
            {
                "symptoms": [
                    {"name": name, "cases": cases, "meaning": meaning} for name, cases, meaning in rows
                ]
            },
            *aligned(
                [_("Symptom"), _("Cases"), _("Merged into")], *([*row[:2], row[2] or ""] for row in rows)
            ),
        )
