"""Images that annotation files carry within them."""

import io
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial

import numpy as np

from acumark import images
from acumark.errors import Refusal
from acumark.formats.model import Reading
from datasets.importing import documents, finder
from datasets.importing.files import File, clean_name
from datasets.importing.ledger import Named
from datasets.importing.pictures import PictureImport
from datasets.importing.sorting import Sorted
from projects import storage
from projects.models.images import stored_path

ALIKE_WITHIN = 2
"""Grey levels by which a picture and its re-encoded copy may differ, on average, when both are shrunk."""


class EmbeddedImport:
    def __init__(self, pictures: PictureImport, files: Sorted) -> None:
        self.pictures, self.files = pictures, files
        self._unpacked: set[str] = set()

    def add(self, file: File, reading: Reading) -> None:
        """Store the image, unless it came as a file of its own, now or earlier."""
        first, match = reading.records[0], None
        with suppress(Refusal):
            match = finder.find(self.pictures.ledger, file, reading, first.image, first.other_name)
        if match and match.is_exact and match.image.is_fresh and match.image.name not in self._unpacked:
            return
        data = documents.embedded_image(file)
        if match and any(_look_alike(data, original) for original in self._originals(match.image)):
            return
        name = posixpath.basename(clean_name(first.image))
        if match or not name:  # that name is another picture's
            name = first.other_name + posixpath.splitext(name)[1]
        for record in reading.records:
            record.image = name
        path = posixpath.join(posixpath.dirname(file.name), name)
        self.pictures.add([File(file.origin, path, len(data), partial(io.BytesIO, data))])
        self._unpacked.add(path)

    def _originals(self, image: Named) -> Iterator[bytes]:
        if not image.is_fresh:
            yield storage.read(stored_path(self.pictures.project.pk, image.sha256))
        elif file := self._by_name.get(image.name):  # a dry run has not stored it
            yield file.read(images.MAX_BYTES)

    @cached_property
    def _by_name(self) -> dict[str, File]:
        return {file.name: file for file in self.files.pictures()}


def _look_alike(data: bytes, original: bytes) -> bool:
    """LabelMe encodes the picture anew, so the bytes differ."""
    try:
        both = [images.decode(each, 256) for each in (data, original)]
    except Refusal:
        return True  # the embedded copy is damaged, so the name must do
    first, second = (np.asarray(each.picture.convert("L").resize((32, 32)), float) for each in both)
    return both[0].size == both[1].size and bool(np.abs(first - second).mean() <= ALIKE_WITHIN)
