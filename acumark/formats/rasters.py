"""Regions as other tools store pixels: the run lengths of COCO and of CVAT, and PNG files."""

import io
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from acumark import images
from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.regions import MAX_LENGTH, Outline, runs
from acumark.regions.outlines import Size

MAX_SIDE = 100_000
_FIRST, _MORE, _NEGATIVE = 48, 0x20, 0x10
"""COCO writes five bits to a character, from “0” on. The sixth says that the number goes on."""
_PLACES = 7
"""Characters that the number of an image's pixels may need."""


class Encoded(NamedTuple):
    segmentation: dict[str, Any]
    area: int
    box: list[int]


def to_coco(outline: Outline, size: Size) -> Encoded | None:
    """Compressed run lengths, since COCO's polygons hold no holes. None if no pixel is inside."""
    if not len(pixels := runs.of_outline(outline, size)):
        return None
    # COCO goes down the columns. Once traced, no pixel's centre is on the outline, so it can be turned over.
    columns, rows = runs.places(runs.of_outline(_turned(runs.to_outline(pixels))))
    flat, total = columns * size[1] + rows, size[0] * size[1]
    joins = np.flatnonzero(flat[1:] == flat[:-1])
    flat = np.delete(flat, np.concatenate([joins, joins + 1]))
    counts = np.diff(flat[flat < total], prepend=0, append=total)
    origin, extent = runs.window(pixels)
    segmentation = {"size": [size[1], size[0]], "counts": _compressed(counts)}
    return Encoded(segmentation, runs.count(pixels), [*origin, *extent])


def from_coco(counts: str | Sequence[Any], size: Size) -> Outline:
    lengths = _expanded(counts) if isinstance(counts, str) else counts
    return _turned(from_lengths(lengths, size[::-1]))


def from_lengths(lengths: Sequence[Any] | NDArray[np.int64], size: Size) -> Outline:
    """Pixels that are in turn outside and inside, row by row through a frame of this size."""
    width, height = size
    images.check_pixels(width, height)
    _check_count(len(lengths))
    counts = np.array(lengths, float)
    is_sound = counts.ndim == 1 and (counts >= 0).all() and (counts == counts.round()).all()
    if not (
        is_sound and counts.clip(max=2**40).sum() == width * height and 0 < min(size) <= max(size) <= MAX_SIDE
    ):
        message = _("The mask's run lengths do not add up to {width} × {height} pixels.")
        raise Refusal(message.format(width=width, height=height))
    ends = counts.astype(np.int64).cumsum()
    # A run that goes on into the next row is cut there.
    cuts = np.union1d(ends, np.arange(height + 1) * width)
    inside = np.searchsorted(ends, cuts[:-1], "right") % 2 == 1
    rows, columns = np.divmod(cuts[:-1][inside], width)
    firsts = rows * runs.ROW + columns
    pieces = np.column_stack([firsts, firsts + np.diff(cuts)[inside]]).ravel()
    return _outline(runs.covered([pieces], 1))


def from_png(data: bytes) -> tuple[Outline, Size]:
    """The pixels that are not black, and the file's size."""
    try:
        with Image.open(io.BytesIO(data), formats=["PNG"]) as picture:
            images.check_pixels(*picture.size)
            pixels = np.asarray(picture.convert("RGB") if len(picture.getbands()) > 1 else picture) > 0
    except (OSError, SyntaxError, EOFError, ValueError, struct.error, Image.DecompressionBombError) as error:
        raise Refusal(_("The mask is not a sound PNG file.")) from error
    return _outline(runs.of_mask(pixels.max(axis=2) if pixels.ndim > 2 else pixels)), picture.size


def to_png(pixels: NDArray[Any]) -> bytes:
    """Grey. Booleans become 0 and 255."""
    import cv2  # slow to load, but it writes a mask several times faster than Pillow

    grey = pixels.view(np.uint8) * np.uint8(255) if pixels.dtype == bool else pixels
    return cv2.imencode(".png", grey)[1].tobytes()


def _outline(pixels: runs.Runs) -> Outline:
    _check_count(len(pixels))
    return runs.to_outline(pixels)


def _check_count(count: int) -> None:
    if count > MAX_LENGTH:
        raise Refusal(_("The mask has more than {limit} runs of pixels.").format(limit=f"{MAX_LENGTH:,}"))


def _turned(outline: Outline) -> Outline:
    return [ring[:, ::-1] for ring in outline]


def _compressed(counts: NDArray[np.int64]) -> str:
    values = counts.copy()
    values[3:] -= counts[1:-2]  # from the fourth on, the change since the last run of its kind
    rests = values[:, None] >> 5 * np.arange(_PLACES)
    goes_on = (rests >= _NEGATIVE) | (rests < -_NEGATIVE)
    is_written = np.column_stack([np.ones(len(values), bool), goes_on[:, :-1]])
    return (_FIRST + (rests & 0x1F) + _MORE * goes_on)[is_written].astype(np.uint8).tobytes().decode()


def _expanded(text: str) -> NDArray[np.int64]:
    _check_count(len(text) // _PLACES)
    codes = np.frombuffer(text.encode(), np.uint8).astype(np.int64) - _FIRST
    lasts = np.flatnonzero(codes < _MORE)
    widths = np.diff(lasts, prepend=-1)
    if not len(codes) or codes[-1] >= _MORE or (codes >> 6).any() or widths.max() > _PLACES:
        raise Refusal(_("The mask's run lengths are damaged."))
    firsts = lasts + 1 - widths
    values = np.add.reduceat((codes & 0x1F) << 5 * (np.arange(len(codes)) - firsts.repeat(widths)), firsts)
    values -= (codes[lasts] >= _NEGATIVE).astype(np.int64) << 5 * widths
    values[1::2], values[2::2] = values[1::2].cumsum(), values[2::2].cumsum()
    return values
