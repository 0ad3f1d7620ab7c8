"""From a frame's stored numbers to its true values, and to the picture that the file asks for (PS3.3 C.11)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels import apply_color_lut

from acumark.formats.dicom.tags import Tags
from acumark.points import Pixels

Values = NDArray[np.float32]


@dataclass(frozen=True)
class Window:
    """A ramp that starts from black, unless inverted."""

    level: float
    width: float
    step: float
    """The standard's linear window counts whole values: its ramp is one narrower, and lies half of one lower."""
    inverted: bool
    curved: bool
    """The file asks for a table or a sigmoid, and this is only where a viewer's own window starts from."""


def colour(stored: NDArray[Any], dataset: Dataset) -> Pixels:
    """The decoder has turned YBR into RGB already."""
    bits = int(dataset.BitsStored)
    if stored.ndim == 2:
        palette = apply_color_lut(np.arange(2 ** min(bits, 16), dtype=stored.dtype), dataset)[:, :3]
        # Some scanners fill only the lower byte of their 16-bit entries.
        stored, bits = palette[stored], 16 if palette.max() > 255 else 8
    return stored.astype(np.uint8) if bits == 8 else _bytes(stored / (2**bits - 1))


def true_values(stored: NDArray[Any], tags: Tags, little_endian: bool) -> Values:
    """After the modality LUT or the rescale: Hounsfield units, in CT."""
    if tables := tags.get("ModalityLUTSequence"):
        return _looked_up(stored, tables[0], little_endian).astype(np.float32)
    values = stored * (tags.number("RescaleSlope", 1.0) or 1.0) + tags.number("RescaleIntercept", 0.0)
    return np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)


def grey(values: Values, tags: Tags, little_endian: bool) -> tuple[Pixels, Window]:
    level, width, step = _window(values, tags)
    tables, is_sigmoid = tags.get("VOILUTSequence"), tags.text("VOILUTFunction") == "SIGMOID"
    if tables:
        bits = tables[0].LUTDescriptor[2]
        shares = _looked_up(values.round(), tables[0], little_endian) / (2 ** min(bits, 16) - 1)
    elif is_sigmoid:
        shares = (1 + np.tanh(2 * (values - level) / width)) / 2
    else:
        shares = (values - level + step / 2) / max(width - step, 1e-9) + 0.5
    # An X-ray says the same thing in both tags, and is inverted once.
    shape = tags.text("PresentationLUTShape")
    inverted = tags.text("PhotometricInterpretation") == "MONOCHROME1" or shape == "INVERSE"
    return _bytes(1 - shares if inverted else shares), Window(
        level, width, step, inverted, bool(tables) or is_sigmoid
    )


def _window(values: Values, tags: Tags) -> tuple[float, float, float]:
    levels, width = tags.numbers("WindowCenter"), tags.number("WindowWidth", 0)
    if levels and width > 0:
        is_exact = tags.text("VOILUTFunction") in ("SIGMOID", "LINEAR_EXACT") or width < 1
        return levels[0], width, 0 if is_exact else 1
    low, high = float(values.min()), float(values.max())
    if tags.get("BitsStored") == 8 and 0 <= low <= high <= 255:  # made for a screen already
        low, high = 0, 255
    return (low + high) / 2, (high - low) or 1.0, 0


def _looked_up(values: NDArray[Any], item: Dataset, little_endian: bool) -> NDArray[Any]:
    """pydicom's own lookups wrap around where a table is longer than the values' type can count."""
    count, first, _bits = item.LUTDescriptor
    table = item.LUTData
    if isinstance(table, bytes):
        table = np.frombuffer(table, "u1" if len(table) == count else "<u2" if little_endian else ">u2")
    table = np.atleast_1d(table)[: count or 2**16]
    return table[np.clip(values.astype(np.float64) - first, 0, len(table) - 1).astype(np.intp)]


def _bytes(shares: NDArray[Any]) -> Pixels:
    return (np.clip(np.nan_to_num(shares), 0, 1) * 255).round().astype(np.uint8)
