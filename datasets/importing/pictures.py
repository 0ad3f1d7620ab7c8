"""The first step of an import: store the images."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.db import transaction
from django.utils import translation

from acumark import images
from acumark.errors import Refusal, Skip
from datasets.fingerprints import DECODED_SIZE, fingerprint
from datasets.importing.files import File
from datasets.models import Fingerprint
from projects import storage
from projects.bulk import batches
from projects.jobs.progress import Progress
from projects.models import Image, ImageName, Project, Target
from projects.models.images import stored_path


@dataclass(frozen=True)
class Examined:
    file: File
    sha256: str
    new: tuple[Image, Fingerprint] | None
    """The row and the fingerprint, unless the project has these bytes already."""


class PictureImport:
    def __init__(self, project: Project, skips: list[Skip]) -> None:
        self.project, self.skips = project, skips
        self.added = 0
        self.found: dict[tuple[str, str], int] = {}
        """The image that each file of this import is, by origin and name."""
        self._ids: dict[str, int] = {}
        self._names: set[str] = set()
        self._language = translation.get_language()

    def run(self, files: Sequence[File], progress: Progress) -> None:
        for pk, sha256, name in self.project.images.values_list("pk", "sha256", "name").iterator():
            self._ids[sha256] = pk
            self._names.add(name.casefold())
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            for batch in batches(files, 100):
                examined = []
                for result in pool.map(self._examine, batch):
                    if isinstance(result, Skip):
                        self.skips.append(result)
                    else:
                        examined.append(result)
                    progress.advance()
                self._record(examined)

    def _examine(self, file: File) -> Examined | Skip:
        try:
            with translation.override(self._language):
                data = file.read(images.MAX_BYTES)
                sha256 = hashlib.sha256(data).hexdigest()
                if sha256 in self._ids:
                    return Examined(file, sha256, None)
                decoded = images.decode(data, DECODED_SIZE)
        except Refusal as refusal:
            return Skip(file.name, str(refusal))
        storage.write(stored_path(self.project.pk, sha256), data)
        width, height = decoded.size
        image = Image(project=self.project, sha256=sha256, format=decoded.format, width=width, height=height)
        return Examined(file, sha256, (image, fingerprint(decoded.picture)))

    @transaction.atomic
    def _record(self, examined: Sequence[Examined]) -> None:
        new: dict[str, tuple[Image, Fingerprint]] = {}
        for item in examined:
            if item.new and item.sha256 not in new:
                new[item.sha256] = item.new
                item.new[0].name = self._free_name(item.file.name, item.sha256)
        rows = Image.objects.bulk_create(image for image, _print in new.values())
        for image, its_print in new.values():
            its_print.image = image
        Fingerprint.objects.bulk_create(its_print for _image, its_print in new.values())
        Target.objects.bulk_create(Target(project=self.project, image=image) for image in rows)
        self._ids |= {image.sha256: image.pk for image in rows}
        self.added += len(rows)
        self.found |= {(item.file.origin, item.file.name): self._ids[item.sha256] for item in examined}
        names = (ImageName(image_id=self._ids[item.sha256], name=item.file.name) for item in examined)
        ImageName.objects.bulk_create(names, ignore_conflicts=True)

    def _free_name(self, name: str, sha256: str) -> str:
        """Two images never share a name, not even in another letter case, so that both can be exported."""
        if name.casefold() in self._names:
            path = PurePosixPath(name)
            name = str(path.with_stem(f"{path.stem}-{sha256[:10]}"))
        self._names.add(name.casefold())
        return name
