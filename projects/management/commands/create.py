from typing import Annotated

from django.utils.translation import gettext as _
from typer import Option

from acumark import schemes
from projects.actions.projects import create_project
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug
from projects.models import Project


class Command(AcumarkCommand):
    help = "Create a project. With no scheme, the first imported annotations define it."

    def handle(
        self,
        project: ProjectSlug,
        scheme: Annotated[str, Option(help="A built-in scheme's name, or a YAML or JSON file.")] = "",
        kind: Annotated[
            Project.Kind, Option(help="Points on images, or prescriptions for lists of symptoms.")
        ] = Project.Kind.IMAGES,
        raters: Annotated[
            int | None, Option(help="Annotations needed per target. Default: 3, or for prescriptions 1.")
        ] = None,
        mm_per_px: Annotated[float | None, Option(help="The scale, if all photos share one.")] = None,
        name: Annotated[str, Option(help="The name shown on pages.")] = "",
        as_json: AsJson = False,
    ) -> None:
        chosen = schemes.load(scheme) if scheme else None
        created = create_project(project, name, chosen, kind=str(kind), raters=raters, mm_per_px=mm_per_px)
        result = {"project": created.slug, "kind": created.kind, "points": chosen.names if chosen else []}
        self.finish(result, _("Created the project “{slug}”.").format(slug=created.slug))
