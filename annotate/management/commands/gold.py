from typing import Annotated

from django.utils.translation import gettext as _
from typer import Argument, Option

from acumark.errors import Refusal
from annotate import gold
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project


class Command(AcumarkCommand):
    help = "List the images that new experts practise on, or add those that are named."

    def handle(
        self,
        project: ProjectSlug,
        names: Annotated[
            list[str] | None, Argument(help="Images with a settled consensus.", show_default=False)
        ] = None,
        remove: Annotated[bool, Option("--remove", help="Take the named images off the list.")] = False,
        as_json: AsJson = False,
    ) -> None:
        found = find_project(project)
        images = list(found.images.filter(name__in=names or ()))
        if unknown := set(names or ()) - {image.name for image in images}:
            raise Refusal(_("The project has no image called “{name}”.").format(name=min(unknown)))
        gold.set_gold(found, images, not remove)
        listed = sorted(set(gold.targets(found).values_list("image__name", flat=True)))
        self.finish({"gold": listed}, *listed)
