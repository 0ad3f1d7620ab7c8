"""The step of an import that renders DICOM files to pictures. Neither the files nor their tags are stored."""

import hashlib
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import PIL.Image
from django.db import transaction
from django.utils.translation import gettext as _
from PIL.PngImagePlugin import PngInfo

from acumark import images
from acumark.errors import Refusal, Skip
from acumark.formats import dicom
from acumark.formats.dicom.reader import Frame, Scan
from acumark.rasters import Raster
from acumark.tags import PNG_SOURCE
from datasets.importing import decoding
from datasets.importing.files import File
from datasets.importing.pictures import FRAMES_AT_ONCE, Examined, PictureImport
from projects import companions
from projects.jobs.progress import Progress
from projects.models import Companion, Slice

MOST_PIXELS_WAITING = 50_000_000


@dataclass(frozen=True)
class Rendered:
    file: File
    """Under the name that a table would give it."""
    name: str
    """Without the parts of the path that repeat the patient's tags."""
    frame: Frame
    identity: str
    attributes: dict[str, str]
    patient: str
    text: str


class ScanImport(PictureImport):
    def __init__(self, photos: PictureImport, hold_undeclared: bool) -> None:
        super().__init__(photos.project, photos.ledger, photos.skips, photos.dry_run)
        undeclared = Slice.Text.HELD if hold_undeclared else Slice.Text.UNDECLARED
        self._texts = {True: Slice.Text.HELD, False: Slice.Text.NONE, None: undeclared}
        self._waiting: dict[File, Rendered] = {}
        self._companions: dict[str, Companion] = {}
        self._counts: Counter[str] = Counter()

    def run(self, files: Sequence[File], progress: Progress) -> dict[str, int]:
        """It gives the numbers of new images that a manager must, or should, look at."""
        series = self._in_order(progress.track(files, _("Sorting medical images"), len(files)))
        progress.begin(_("Rendering medical images"), sum(map(len, series)))
        frames = (frame for its_files in series for frame in self._frames_of(its_files, progress))
        self._add(((batch, {}) for batch in self._encoded(frames)), partial(progress.advance, 0))
        return {str(text): self._counts[text] for text in (Slice.Text.HELD, Slice.Text.UNDECLARED)}

    def _scan(self, file: File) -> Scan:
        return Scan(file.read(dicom.MAX_BYTES), self.project.pseudonym)

    def _in_order(self, files: Iterable[File]) -> list[list[File]]:
        found = defaultdict(list)
        for file in files:
            try:
                if not (scan := self._scan(file)).is_index:
                    found[scan.series].append((scan.rank, file))
            except Refusal as refusal:
                self.skips.append(Skip(file.name, str(refusal)))
        return [[file for _rank, file in sorted(each, key=lambda pair: pair[0])] for each in found.values()]

    def _frames_of(self, series: Sequence[File], progress: Progress) -> Iterator[Rendered]:
        places: dict[str, int] = {}
        for file in series:
            try:
                scan = self._scan(file)
                for frame in scan.frames():
                    # A hash of the file, so that as with photos the same bytes are one image, and no others.
                    identity = hashlib.sha256(f"{scan.sha256} {frame.number}".encode()).hexdigest()
                    place = places.setdefault(identity, len(places) + 1)
                    yield self._rendered(file, scan, frame, identity, place)
            except Refusal as refusal:
                self.skips.append(Skip(file.name, str(refusal)))
            progress.advance()

    def _rendered(self, file: File, scan: Scan, frame: Frame, identity: str, place: int) -> Rendered:
        name = scan.masked(file.name)
        attributes = {"modality": scan.modality, "series": scan.series, "slice": str(place)}
        if scan.count > 1:
            file = replace(
                file, name=dicom.frame_name(file.name, frame.number), video=file.name, frame=frame.number
            )
            name, attributes["file"] = dicom.frame_name(name, frame.number), name
        return Rendered(
            file, name, frame, identity, attributes, scan.patient, self._texts[scan.declares_text]
        )

    def _encoded(self, frames: Iterable[Rendered]) -> Iterator[list[File]]:
        with decoding.pool() as pool:
            for batch in _few_at_once(frames):
                self._waiting = dict(zip(pool.map(_as_png, batch), batch, strict=True))
                yield list(self._waiting)

    def _examine(self, known: decoding.Known, file: File) -> Examined | Skip | File:
        found, rendered = super()._examine(known, file), self._waiting[file]
        if isinstance(found, Examined) and (image := found.image):
            image.name, image.attributes = rendered.name, rendered.attributes
            image.mm_per_px_x, image.mm_per_px_y = rendered.frame.mm_per_px or (None, None)
            image.excluded = rendered.text == Slice.Text.HELD
            if not self.dry_run and (values := self._values(rendered)):
                self._companions[found.sha256] = values
        return found

    def _values(self, rendered: Rendered) -> Companion | None:
        """What window and level work on. A colour image has none."""
        values, window = rendered.frame.values, rendered.frame.window
        if values is None or window is None:
            return None
        is_whole = np.abs(values).max() < 2**24 and (values == values.round()).all()
        raster = Raster.of(values.astype(np.int32) if is_whole else values)
        facts = asdict(window) | {"modality": rendered.attributes["modality"]}
        return companions.prepare(self.project.pk, Companion.Kind.MEDICAL, raster, facts)

    def _record(self, examined: Sequence[Examined]) -> None:
        new = {item.sha256: self._waiting[item.file].text for item in examined if item.image}
        self._counts.update(new.values())
        super()._record(examined)

    @transaction.atomic
    def _store(self, new: Sequence[Examined], examined: Sequence[Examined]) -> None:
        super()._store(new, examined)
        pairs = [(item.image, self._waiting[item.file]) for item in new if item.image]
        Slice.objects.bulk_create(
            Slice(image=image, patient=each.patient, content=each.frame.content, text=each.text)
            for image, each in pairs
        )
        rows = []
        for image, _each in pairs:
            if row := self._companions.pop(image.sha256, None):
                row.image = image
                rows.append(row)
        companions.attach(rows)


def any_undeclared(files: Sequence[File], progress: Progress) -> bool:
    for file in progress.track(files, _("Sorting medical images"), len(files)):
        with suppress(Refusal):  # the import reports it
            scan = Scan(file.read(dicom.MAX_BYTES), lambda _text: "")
            if scan.count and scan.declares_text is None:
                return True
    return False


def _few_at_once(frames: Iterable[Rendered]) -> Iterator[list[Rendered]]:
    batch: list[Rendered] = []
    for each in frames:
        batch.append(each)
        if len(batch) >= FRAMES_AT_ONCE or sum(one.frame.pixels.size for one in batch) > MOST_PIXELS_WAITING:
            yield batch
            batch = []
    if batch:
        yield batch


def _as_png(rendered: Rendered) -> File:
    """Exports keep the chunk, so that an exported slice is the same image when it is imported again."""
    info = PngInfo()
    info.add(PNG_SOURCE, bytes.fromhex(rendered.identity))
    data = images.encode(PIL.Image.fromarray(rendered.frame.pixels), "PNG", pnginfo=info)
    return replace(rendered.file, size=len(data), open=partial(io.BytesIO, data), stored="", member=None)
