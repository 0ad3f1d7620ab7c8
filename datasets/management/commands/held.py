from pathlib import Path
from typing import Annotated

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from typer import Option

from acumark import images
from acumark.errors import Refusal
from acumark.formats import dicom
from datasets import screening
from projects import audit, consent, storage
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project
from projects.models import Image, ImageName, Project


def _names(flag: str, help_text: str) -> object:
    return Option(flag, metavar="NAME", help=help_text)


class Command(AcumarkCommand):
    help = "List the medical images that are held back for burned-in text, and let them in or exclude them."

    def handle(
        self,
        project: ProjectSlug,
        undeclared: Annotated[
            bool, Option("--undeclared", help="List those whose files say nothing, which are not held.")
        ] = False,
        save: Annotated[
            Path | None, Option(metavar="DIR", help="Write the listed pictures there, to look at.")
        ] = None,
        let_in: Annotated[list[str] | None, _names("--let-in", "An image, or a file's frames.")] = None,
        exclude: Annotated[list[str] | None, _names("--exclude", "Keep it out for good.")] = None,
        hold: Annotated[list[str] | None, _names("--hold", "Hold it back after all.")] = None,
        as_json: AsJson = False,
    ) -> None:
        found, changed = find_project(project), {}
        with transaction.atomic():
            for decision, names in (("let-in", let_in), ("exclude", exclude), ("hold", hold)):
                if names:
                    changed[decision] = sum(
                        screening.decide(found, _named(found, n), decision) for n in names
                    )
        rows = list(screening.listed(consent.present(found), "undeclared" if undeclared else "held"))
        if save:
            _save(rows, save)
            audit.record("view.pictures", found, count=len(rows))
        counts, names = screening.counts(found), [image.name for image in rows]
        self.finish(
            {"images": names, "changed": changed, "counts": counts},
            *names,
            *(screening.outcome(*done) for done in changed.items()),
            _("Held back: {held}. Undeclared: {undeclared}.").format(**counts),
        )


def _named(project: Project, name: str) -> QuerySet[Image]:
    """By its name or its original path, or by those of the file that it is a frame of."""
    head = dicom.frame_name(name, 0).rpartition("_frame")[0]
    alike = ImageName.objects.filter(image__project=project, name__startswith=head).values_list(
        "image", "name"
    )
    ids = [pk for pk, path in alike if name in (path, dicom.file_name(path))]
    named = Q(name=name) | Q(attributes__file=name) | Q(pk__in=ids)
    found = consent.present(project).filter(named, slice__isnull=False)
    if not found.exists():
        raise Refusal(_("The project has no medical image called “{name}”.").format(name=name))
    return found


def _save(rows: list[Image], folder: Path) -> None:
    for image in rows:
        path = folder / images.export_name(image.name, image.format)
        path.parent.mkdir(parents=True, exist_ok=True)
        with storage.atomic_file(path) as file:
            file.write(images.without_metadata(storage.read(image.path)))
