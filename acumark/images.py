"""Image files in, upright 8-bit pictures out. Every part of Acumark sees an image through this module."""

import io
import re
import struct
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from acumark import tags
from acumark.errors import Refusal
from acumark.formats import dicom
from acumark.i18n import gettext as _

MAX_PIXELS = 120_000_000
MAX_BYTES = 256 * 2**20
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "HEIF")
_JPEG_SUFFIXES = frozenset({".jpg", ".jpeg"})
_COMMON_SUFFIXES = _JPEG_SUFFIXES | {".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".bmp"}
SUFFIXES = _COMMON_SUFFIXES | {".heic", ".heif", ".hif"}
FAULTS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error)

_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|RIFF....WEBP|BM....\0\0\0\0|....ftyp(he[iv][cxms]|m[is]f1)",
    re.DOTALL,
)

_SAVE_OPTIONS: dict[str, dict[str, object]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {"compress_level": 3},
    "WEBP": {"lossless": True, "method": 0},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}

# Pillow warns below MAX_PIXELS, which is the limit that counts here.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# A damaged tag does not make a picture unusable, and a damaged picture is refused with its cause.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
# Pillow can unpack the 64-bit floats that NumPy saves by default, but its table of TIFF layouts lacks them.
TiffImagePlugin.OPEN_INFO.setdefault((TiffImagePlugin.II, 1, (3,), 1, (64,), ()), ("F", "F;64F"))


@dataclass(frozen=True)
class Decoded:
    picture: Image.Image
    """Upright, RGB or grey, and perhaps smaller than the file's image."""
    size: tuple[int, int]
    """Width and height of the full upright image."""
    format: str


def is_image(head: bytes) -> bool:
    """Whether a file that begins with these bytes is in one of the formats."""
    return bool(_SIGNATURE.match(head))


def export_name(name: str, image_format: str) -> str:
    """The name under which `without_metadata` of an image is exported. Trainers find images by suffix."""
    fitting = _JPEG_SUFFIXES if image_format == "HEIF" else _COMMON_SUFFIXES
    if PurePosixPath(name).suffix.lower() in fitting:
        return name
    return f"{name}.{'jpg' if image_format in ('HEIF', 'JPEG') else image_format.lower()}"


def export_format(image_format: str) -> str:
    """Neither Pillow alone nor OpenCV reads HEIC."""
    return "JPEG" if image_format == "HEIF" else image_format


def decode(data: bytes, longest_side: int | None = None, grey: bool = False) -> Decoded:
    """Decode a whole file, which also proves it sound. Asking for less makes JPEG several times faster."""
    try:
        image = _open(data)
        if image.format == "HEIF":
            _check_boxes(data)
        return _decode(image, longest_side, grey)
    except FAULTS as error:
        raise _corrupt(error) from error


def values_of(data: bytes, check_size: Callable[[int, int], None]) -> tuple[NDArray[np.number], int]:
    """The upright numbers of a one-channel image of more than 8 bits, and the orientation that its tag gave."""
    try:
        image = _open(data)
        check_size(*image.size)
        if not image.mode.startswith(("I", "F")):
            raise Refusal(_("A map of measured values needs one channel of 16 bits or more."))
        orientation = _orientation(image)
        return np.asarray(ImageOps.exif_transpose(image)), orientation
    except FAULTS as error:
        raise _corrupt(error) from error


def orientation_of(data: bytes) -> int:
    image = _open(data)
    return _orientation(image) if _may_turn(data, _format(image)) else 1


def encode(picture: Image.Image, image_format: str, **options: object) -> bytes:
    buffer = io.BytesIO()
    options = _SAVE_OPTIONS.get(image_format, {}) | options
    picture.save(buffer, image_format, icc_profile=picture.info.get("icc_profile"), **options)
    return buffer.getvalue()


def without_metadata(data: bytes, image_format: str | None = None) -> bytes:
    """The image upright, in 8 bits and with no tags. It is encoded again only where that needs it."""
    image = _open(data)
    image_format = image_format or export_format(_format(image))
    is_plain = image.mode in ("RGB", "L") and not image.has_transparency_data
    stripped = image_format == _format(image) and is_plain and tags.strip(data, image_format)
    if stripped and (not _may_turn(data, image_format) or _orientation(image) == 1):
        return stripped
    return encode(decode(data).picture, image_format)


def check_pixels(width: float, height: float) -> None:
    if width * height > MAX_PIXELS:
        raise _too_large()


def _check_boxes(data: bytes) -> None:
    """The HEIF decoder fills the tiles of a file that was cut short with green, and reports nothing."""
    at = 0
    while data[at + 4 : at + 8].isalnum():  # anything else is a trailer that a phone appended
        size = int.from_bytes(data[at : at + 4])
        size = int.from_bytes(data[at + 8 : at + 16]) if size == 1 else size
        if size < 8:  # the box takes the rest of the file
            return
        at += size
        if at > len(data):
            raise EOFError(_("its end is missing"))


def _open(data: bytes) -> Image.Image:
    if dicom.is_dicom(data):  # its preamble may make it a TIFF too, which would be stored with all its tags
        raise Refusal(_("A DICOM file is read only as a file of its own, in an import."))
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError as error:
        raise Refusal(_("The file is corrupt, or not a JPEG, PNG, TIFF, WebP, BMP or HEIC image.")) from error
    except Image.DecompressionBombError as error:
        raise _too_large() from error
    check_pixels(*image.size)
    image.tile = list(map(_in_native_order, image.tile))
    return image


def _in_native_order(tile: Any) -> Any:
    """libtiff unpacks into this machine's byte order, and Pillow would swap big-endian floats once more."""
    if tile[0] != "libtiff" or tile[3][0] not in ("F;32BF", "I;16BS", "I;32BS"):
        return tile
    return tile._replace(args=(tile[3][0].replace("B", "N"), *tile[3][1:]))


def _may_turn(data: bytes, image_format: str) -> bool:
    """Pillow decodes a whole PNG to look for its orientation, which only these chunks can hold."""
    return image_format != "PNG" or any(word in data for word in (b"eXIf", b"type exif", b"adobe.xmp"))


def _corrupt(error: Exception) -> Refusal:
    return Refusal(_("The image is corrupt or cut short ({detail}).").format(detail=error))


def _too_large() -> Refusal:
    return Refusal(_("The image has more than {limit} megapixels.").format(limit=MAX_PIXELS // 10**6))


def _format(image: Image.Image) -> str:
    return "JPEG" if image.format == "MPO" else str(image.format)


def _orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def _decode(image: Image.Image, longest_side: int | None, grey: bool) -> Decoded:
    image_format, size = _format(image), image.size
    if longest_side and longest_side < max(size):
        image.draft(
            "L" if grey else None,
            (-(-size[0] * longest_side // max(size)), -(-size[1] * longest_side // max(size))),
        )
    # Pillow turns a TIFF by itself, and reports its upright size from the start.
    if image_format != "TIFF" and _orientation(image) in (5, 6, 7, 8):
        size = (size[1], size[0])
    ImageOps.exif_transpose(image, in_place=True)
    picture = _eight_bit(image).convert("L") if grey else _eight_bit(image)
    if longest_side:
        picture.thumbnail((longest_side, longest_side), reducing_gap=None)
    return Decoded(picture, size, image_format)


def _eight_bit(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA") else None
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips at 255, which would turn most 16-bit images white.
        values = np.asarray(image, np.float32)
        known = np.isfinite(values)  # holes go black, and leave the contrast to the rest
        values = np.where(known, values, values[known].min() if known.any() else 0)
        stretched = (values - values.min()) * (255 / (float(np.ptp(values)) or 1))
        picture = Image.fromarray(stretched.round().astype(np.uint8))
    elif image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        picture = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    else:
        picture = image.convert("L" if image.mode in ("1", "L") else "RGB")
    picture.info = {"icc_profile": profile} if profile else {}
    return picture
