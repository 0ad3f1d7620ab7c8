"""The step of an import that stores images, and the frames of videos."""

import base64
import hashlib
import io
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext as _

from acumark import images
from acumark.errors import Refusal, Skip
from acumark.formats import dicom, video
from datasets.importing import decoding
from datasets.importing.files import File
from datasets.importing.ledger import Ledger
from datasets.models import Fingerprint
from projects import consent, outages, storage
from projects.bulk import batches
from projects.jobs import chunks
from projects.jobs.progress import Cancelled, Progress
from projects.models import BarredFile, Image, ImageName, Project, Target
from projects.models.images import stored_path

PHOTOS_AT_ONCE = 100
DECODED_AT_ONCE = 20
"""By another worker, in a small upload."""
FRAMES_AT_ONCE = 16
"""Frames wait in memory."""


@dataclass(frozen=True)
class Examined:
    file: File
    sha256: str
    image: Image | None = None
    """The new row, unless the project has these bytes already."""
    fingerprint: Fingerprint | None = None


class PictureImport:
    """A dry run decodes each image too, and so finds the same faults, but it writes to the ledger alone."""

    def __init__(self, project: Project, ledger: Ledger, skips: list[Skip], dry_run: bool) -> None:
        self.project, self.ledger, self.skips, self.dry_run = project, ledger, skips, dry_run
        self.added = 0
        self.scans: list[File] = []
        """DICOM files under a photo's suffix."""
        self._unrecorded: set[str] = set()
        self._barred = set(BarredFile.objects.filter(project=project).values_list("digest", flat=True))
        self._language = translation.get_language()

    def add(
        self, files: Iterable[File], at_once: int = PHOTOS_AT_ONCE, advance: Callable[[], None] = lambda: None
    ) -> None:
        self._add(((batch, {}) for batch in batches(files, at_once)), advance)

    def add_upload(self, files: Iterable[File], count: int, progress: Progress) -> None:
        """It lies in the storage, so other workers can help."""
        if count <= DECODED_AT_ONCE or not chunks.helpers(progress):
            self.add(files, advance=progress.advance)
            return
        size = DECODED_AT_ONCE if count < 20 * PHOTOS_AT_ONCE else PHOTOS_AT_ONCE
        with closing(decoding.ahead(self.project, progress, batches(files, size))) as decoded:
            self._add(decoded, progress.advance)

    def _add(self, groups: Iterable[tuple[list[File], decoding.Known]], advance: Callable[[], None]) -> None:
        with self._no_file_without_a_row(), decoding.pool() as pool:
            for batch, known in groups:
                examined = []
                for result in pool.map(partial(self._examine, known), batch):
                    if isinstance(result, Skip):
                        self.skips.append(result)
                    elif isinstance(result, File):
                        self.scans.append(result)
                    else:
                        examined.append(result)
                    advance()
                self._record(examined)
                self._unrecorded.clear()

    @contextmanager
    def _no_file_without_a_row(self) -> Iterator[None]:
        """After other errors the job runs again, and its next attempt may have stored these files already."""
        try:
            yield
        except BaseException as error:
            outage = outages.behind(error)
            if isinstance(error, Cancelled | KeyboardInterrupt) or (outage and outage.is_full):
                rows = self.project.images.filter(sha256__in=self._unrecorded)
                for sha256 in self._unrecorded - set(rows.values_list("sha256", flat=True)):
                    default_storage.delete(stored_path(self.project.pk, sha256))
            raise

    def add_videos(self, files: Sequence[File], per_second: float, progress: Progress) -> None:
        for file in progress.track(files, _("Sampling videos"), len(files)):
            self.add(self._frames(file, per_second), FRAMES_AT_ONCE, partial(progress.advance, 0))

    def _frames(self, file: File, per_second: float) -> Iterator[File]:
        try:
            if not per_second:
                raise Refusal(_("Videos were left out, since the rate is 0 frames per second."))
            with _seekable(file) as stream:
                for number, picture in video.frames(stream, per_second):
                    data, name = images.encode(picture, "JPEG"), video.frame_name(file.name, number)
                    yield File(file.origin, name, len(data), partial(io.BytesIO, data), file.name, number)
        except Refusal as refusal:
            self.skips.append(Skip(file.name, str(refusal)))

    def _examine(self, known: decoding.Known, file: File) -> Examined | Skip | File:
        try:
            with translation.override(self._language):
                data = file.read(images.MAX_BYTES)
                if dicom.is_dicom(data):
                    return file
                sha256 = hashlib.sha256(data).hexdigest()
                if self._barred and consent.digest(self.project, sha256) in self._barred:
                    raise Refusal(_("This image is of a subject who has withdrawn, so it was not imported."))
                if self.ledger.has(sha256):
                    return Examined(file, sha256)
                facts = decoding.Facts(*known.get(sha256) or decoding.facts_of(data, not self.dry_run))
        except Refusal as refusal:
            return Skip(file.name, str(refusal))
        image = Image(project=self.project, sha256=sha256, format=facts.format)
        image.width, image.height = facts.width, facts.height
        if file.video:
            image.frame, image.attributes = file.frame, {"video": file.video}
        if self.dry_run:
            return Examined(file, sha256, image)
        self._unrecorded.add(sha256)
        storage.write(stored_path(self.project.pk, sha256), data)
        return Examined(
            file, sha256, image, Fingerprint(pixels=base64.b64decode(facts.pixels), blur=facts.blur)
        )

    def _record(self, examined: Sequence[Examined]) -> None:
        new: dict[str, Examined] = {}
        for item in examined:
            if (image := item.image) and item.sha256 not in new:
                image.name = self.ledger.add_image(
                    item.sha256, image.name or item.file.name, image.width, image.height, image.format
                )
                new[item.sha256] = item
            self.ledger.add_file(item.file, item.sha256)
        self.added += len(new)
        if not self.dry_run:
            self._store(list(new.values()), examined)

    @transaction.atomic
    def _store(self, new: Sequence[Examined], examined: Sequence[Examined]) -> None:
        rows = Image.objects.bulk_create(item.image for item in new if item.image)
        prints = [item.fingerprint for item in new if item.fingerprint]
        for image, its_print in zip(rows, prints, strict=True):
            its_print.image_id = image.pk
        Fingerprint.objects.bulk_create(prints)
        Target.objects.bulk_create(Target(project=self.project, image=image) for image in rows)
        ids = dict(
            self.project.images.filter(sha256__in={item.sha256 for item in examined}).values_list(
                "sha256", "pk"
            )
        )
        names = (
            ImageName(image_id=ids[item.sha256], name=item.file.name, folder=item.file.root)
            for item in examined
        )
        ImageName.objects.bulk_create(names, ignore_conflicts=True)


@contextmanager
def _seekable(file: File) -> Iterator[io.BufferedIOBase]:
    """A video in a zip or in a bucket is copied to the disk first."""
    with file.opened(video.MAX_BYTES) as source:
        if isinstance(on_disk := getattr(source, "file", source), io.BufferedReader):
            yield on_disk
            return
        with tempfile.TemporaryFile(dir=settings.HOME / "tmp") as copy:
            shutil.copyfileobj(source, copy)
            copy.seek(0)
            yield copy
