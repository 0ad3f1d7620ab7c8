"""One DICOM file, frame by frame. pydicom quotes tags in its warnings and errors, so none of those gets out."""

import hashlib
import io
import logging
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import uid
from pydicom.filereader import read_dataset, read_preamble
from pydicom.pixels import get_decoder, pixel_array

from acumark.errors import Refusal, too_large
from acumark.formats import dicom
from acumark.formats.dicom import paths, rendering, tags
from acumark.formats.dicom.tags import Tags
from acumark.i18n import gettext as _
from acumark.points import Pixels

_PIXEL_DATA = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_NOT_ANATOMY = ("SEG", "RTDOSE")
_WITH_THE_EXTRA = (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)


@dataclass(frozen=True)
class Frame:
    number: int
    """Its place in the file, from 0."""
    pixels: Pixels
    """Grey or RGB, as the file asks to be shown."""
    values: rendering.Values | None
    """None for a colour image, as is the window."""
    window: rendering.Window | None
    mm_per_px: tuple[float, float] | None
    content: str
    """Equal for the same slice in two files, whatever else their tags say. Empty for a blank frame."""


class Scan:
    """`pseudonym` is a keyed hash. What identifies the patient and the series is kept in that form alone."""

    def __init__(self, data: bytes, pseudonym: Callable[[str], str]) -> None:
        with _guarded():
            self._data, self._dataset, self._pseudonym = data, _parse(data), pseudonym
            self._tags = found = Tags(self._dataset)
            self.is_index = "DirectoryRecordSequence" in self._dataset
            """A DICOMDIR, which only lists other files."""
            self.count = 0 if self.is_index else _checked_count(self._dataset, found)
            self.modality, self.declares_text = tags.modality(found), tags.declares_text(found)
            self.patient = pseudonym(f"patient {tags.patient(found) or self.sha256}")
            self.series = pseudonym(f"series {self.patient} {found.text('SeriesInstanceUID') or self.sha256}")
            places = [tags.place(Tags(self._dataset, number)) for number in range(self.count)]
            self._order = sorted(range(self.count), key=places.__getitem__)
            self.rank = (*min(places, default=(0, 0)), found.number("InstanceNumber", 0))
            """Sorts the files of a series into anatomical order."""

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self._data).hexdigest()

    def masked(self, path: str) -> str:
        """Archives name files and folders after the patient or a UID. Each such part becomes a pseudonym."""
        with _guarded():
            telling = paths.telling(self._tags)
        parts = path.split("/")
        return "/".join(self._pseudonym(f"path {p}") if paths.repeats(p, telling) else p for p in parts)

    def frames(self) -> Iterator[Frame]:
        """In anatomical order where they have positions, else in the file's."""
        with _guarded():
            stored = self._decoded()
        for number in self._order:
            with _guarded():
                frame = self._frame(number, next(stored))
            yield frame

    def _decoded(self) -> Iterator[NDArray[Any]]:
        """Pillow goes first, so that installing further decoders changes no picture that was read before."""
        syntax = self._dataset.file_meta.TransferSyntaxUID
        try:
            plugins = get_decoder(syntax).available_plugins
        except NotImplementedError:
            raise Refusal(_("This DICOM file holds a video, or a compression that is not read.")) from None
        for plugin in ("pillow", "") if "pillow" in plugins else ("",):
            with suppress(RuntimeError):  # no decoder for it, or each has failed
                # Not `iter_pixels`, which fails on JPEG 2000 whose sign needs correcting.
                arrays = (pixel_array(self._dataset, index=at, decoding_plugin=plugin) for at in self._order)
                return chain([next(arrays)], arrays)
        if syntax in _WITH_THE_EXTRA and "pylibjpeg" not in plugins:
            message = _("This DICOM file is corrupt, or its compression needs further decoders: {command}")
            raise Refusal(message.format(command='pip install ".[dicom]"'))
        raise _corrupt()

    def _frame(self, number: int, stored: NDArray[Any]) -> Frame:
        found, values, window = Tags(self._dataset, number), None, None
        if stored.shape[2:] not in ((), (3,)):
            raise _corrupt()
        if stored.ndim == 3 or found.text("PhotometricInterpretation") == "PALETTE COLOR":
            pixels = rendering.colour(stored, self._dataset)
        else:
            little_endian = self._dataset.file_meta.TransferSyntaxUID.is_little_endian
            values = rendering.true_values(stored, found, little_endian)
            pixels, window = rendering.grey(values, found, little_endian)
        shown = np.ascontiguousarray(pixels if values is None else values)
        content = hashlib.sha256(repr((shown.shape, number, tags.place(found), self.rank[2])).encode())
        content.update(shown.data)
        is_blank = shown.min() == shown.max()
        return Frame(
            number, pixels, values, window, tags.spacing(found), "" if is_blank else content.hexdigest()
        )


@contextmanager
def _guarded() -> Iterator[None]:
    for name in ("pydicom", "pylibjpeg"):
        logger = logging.getLogger(name)
        logger.propagate, logger.handlers = False, [logging.NullHandler()]
    # Not `catch_warnings`, which would lift the filter for other threads as it ends.
    warnings.filterwarnings("ignore", module=r"pydicom|acumark\.formats\.dicom")
    try:
        yield
    except Refusal:
        raise
    except Exception:
        raise _corrupt() from None


def _corrupt() -> Refusal:
    return Refusal(_("The DICOM file is corrupt or cut short."))


def _parse(data: bytes) -> pydicom.Dataset:
    if not dicom.is_dicom(data):
        raise _corrupt()
    _check_inflated_size(data)
    dataset = pydicom.dcmread(io.BytesIO(data), force=True)
    if not dataset.file_meta.get("TransferSyntaxUID"):
        is_implicit = dataset.original_encoding[0]
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
        )
    return dataset


def _check_inflated_size(data: bytes) -> None:
    """pydicom inflates a deflated file whole, however large it turns out."""
    stream = io.BytesIO(data)
    read_preamble(stream, force=True)
    meta = read_dataset(stream, False, True, stop_when=lambda tag, _vr, _length: tag.group != 2)
    if meta.get("TransferSyntaxUID") != uid.DeflatedExplicitVRLittleEndian:
        return
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while not inflater.eof and (piece := stream.read(2**14)):
        if (size := size + len(inflater.decompress(piece))) > dicom.MAX_BYTES:
            raise too_large(dicom.MAX_BYTES)


def _checked_count(dataset: pydicom.Dataset, found: Tags) -> int:
    has_pixels = any(name in dataset for name in _PIXEL_DATA)
    if not has_pixels and "Rows" in dataset:
        raise _corrupt()
    if not has_pixels or found.text("Modality") in _NOT_ANATOMY:
        raise Refusal(_("This DICOM file is no image. It may be a report, a plan, a dose or a segmentation."))
    count, pixels = int(dataset.get("NumberOfFrames") or 1), int(dataset.Rows) * int(dataset.Columns)
    if count < 1 or pixels < 1:
        raise _corrupt()
    if pixels > dicom.MAX_PIXELS:
        message = _("The image has more than {limit} megapixels.")
        raise Refusal(message.format(limit=dicom.MAX_PIXELS // 10**6))
    if count > dicom.MAX_FRAMES or count * pixels > dicom.MAX_TOTAL_PIXELS:
        message = _("The DICOM file has more than {frames} frames, or more than {limit} megapixels in all.")
        limits = {"frames": f"{dicom.MAX_FRAMES:,}", "limit": f"{dicom.MAX_TOTAL_PIXELS // 10**6:,}"}
        raise Refusal(message.format(**limits))
    return count
