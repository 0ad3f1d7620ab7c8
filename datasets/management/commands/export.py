from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from acumark.formats.registry import WRITERS
from datasets.models import Source
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug

FORMATS = ", ".join(WRITERS)


def known_format(name: str) -> str:
    if name.lower() not in WRITERS:
        raise BadParameter(f"choose one of {FORMATS}")
    return name.lower()


class Command(AcumarkCommand):
    help = "Write a dataset to a folder. An earlier export in it is replaced; other files are left alone."

    def handle(
        self,
        project: ProjectSlug,
        folder: Annotated[Path, Argument(show_default=False)],
        format: Annotated[str, Option(callback=known_format, help=f"One of: {FORMATS}.")] = "coco",
        source: Source = Source.RELEASE,
        release: Annotated[
            int | None, Option("--version", min=1, max=10**6, help="Default: the newest.")
        ] = None,
        model: Annotated[str, Option(help="Whose predictions. Default: the newest model's.")] = "",
        opaque: Annotated[bool, Option("--opaque", help="Hide the names of images and subjects.")] = False,
        as_json: AsJson = False,
    ) -> None:
        params = {"format": format, "source": source, "version": release, "model": model, "opaque": opaque}
        self.do(project, "export", folder=str(folder.absolute()), **params)
