"""Which image a name in a table means."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from acumark.errors import Refusal
from datasets.importing.files import File, clean_name
from projects.models import ImageName, Project
from projects.models.images import opaque_name


class ImageFinder:
    def __init__(self, project: Project, just_imported: Mapping[tuple[str, str], int]) -> None:
        self._just_imported = just_imported
        self._just_imported_ids = set(just_imported.values())
        self._by_file_name: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for pk, sha256, name in project.images.values_list("pk", "sha256", "name").iterator():
            self._add(name, pk)
            self._add(opaque_name(sha256, name), pk)
        for pk, name in (
            ImageName.objects.filter(image__project=project).values_list("image", "name").iterator()
        ):
            self._add(name, pk)

    def _add(self, name: str, pk: int) -> None:
        # A table may leave the suffix out.
        for form in {name, name.rpartition(".")[0]}:
            self._by_file_name[form.rpartition("/")[2].casefold()].append((form, pk))

    def find(self, written: str, table: File) -> int:
        name, folder = clean_name(written), PurePosixPath(table.name).parent
        for nearby in (name, str(folder / name), str(folder / "images" / name)):
            if (table.origin, nearby) in self._just_imported:
                return self._just_imported[table.origin, nearby]
        candidates = self._by_file_name.get(name.rpartition("/")[2].casefold(), [])
        for matches in (str.__eq__, _ends_alike):
            ids = {pk for known, pk in candidates if matches(known, name)}
            ids = ids & self._just_imported_ids or ids
            if len(ids) == 1:
                return ids.pop()
            if ids:
                message = _("{count} images are called “{name}”. Give its path, with the folder.")
                raise Refusal(message.format(count=len(ids), name=written))
        raise Refusal(_("The project has no image called “{name}”.").format(name=written))


def _ends_alike(first: str, second: str) -> bool:
    """Whether one path is the end of the other: `a/1.jpg` matches `1.jpg`, and never `b/1.jpg`."""
    first, second = f"/{first.casefold()}", f"/{second.casefold()}"
    return first.endswith(second) or second.endswith(first)
