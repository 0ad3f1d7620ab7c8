"""A grid of values, its file, and the form in which a browser gets it."""

import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.rasters.camera import Camera

MAX_PIXELS = 25_000_000

Values = NDArray[Any]


@dataclass(frozen=True)
class Raster:
    """It covers the whole upright image, at any resolution. A value means `value * scale + offset`."""

    values: Values
    """Rows of uint16 or float32."""
    scale: float = 1.0
    offset: float = 0.0
    hole: int | None = None
    """The whole number that stands for no measurement. Among floats, that is NaN."""

    @classmethod
    def of(cls, values: Values, scale: float = 1.0, offset: float = 0.0, hole: int | None = None) -> "Raster":
        """From numbers of any type. Whole numbers take 16 bits if their range allows."""
        check_size(values.shape[1], values.shape[0])
        if values.dtype.kind in "iub":
            low = min(int(values.min()), 0)
            if int(values.max()) - low < 2**16:
                shifted = (values.astype(np.int32) - low).astype(np.uint16)
                return cls(shifted, scale, offset + low * scale, None if hole is None else hole - low)
        with np.errstate(over="ignore", invalid="ignore"):
            floats = values.astype(np.float32)
        floats[~np.isfinite(floats) | (values == hole)] = np.nan
        return cls(floats, scale, offset)

    @property
    def size(self) -> tuple[int, int]:
        return self.values.shape[1], self.values.shape[0]

    def measured(self, where: Any = ...) -> NDArray[np.float64]:
        """What the values at an index mean, with NaN for holes."""
        values = self.values[where]
        meant = values.astype(np.float64) * self.scale + self.offset
        return meant if self.hole is None else np.where(values == self.hole, np.nan, meant)


@dataclass(frozen=True)
class Layer:
    """A stored raster, which is read when it is first needed."""

    read: Callable[[], bytes]
    suffix: str
    scale: float
    offset: float
    hole: int | None
    camera: Camera | None

    @cached_property
    def raster(self) -> Raster:
        return Raster(read_values(self.read()), self.scale, self.offset, self.hole)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Refusal(
            _("A map of measured values can have at most {limit} megapixels.").format(
                limit=MAX_PIXELS // 10**6
            )
        )


def write_values(values: Values) -> tuple[bytes, str]:
    """A file with no tags, and its suffix: a 16-bit PNG, or a TIFF for floats."""
    buffer = io.BytesIO()
    if values.dtype == np.uint16:
        Image.fromarray(values).save(buffer, "PNG", compress_level=1)
        return buffer.getvalue(), ".png"
    Image.fromarray(values).save(buffer, "TIFF", compression="tiff_adobe_deflate")
    return buffer.getvalue(), ".tif"


def read_values(data: bytes) -> Values:
    """Of a file from `write_values`."""
    with Image.open(io.BytesIO(data), formats=("PNG", "TIFF")) as image:
        return np.asarray(image, np.float32 if image.mode == "F" else np.uint16)


def pack(raster: Raster, facts: Mapping[str, Any]) -> bytes:
    """A line of JSON, then the lowest byte of every value, then the next: that compresses far better."""
    width, height = raster.size
    head = {"width": width, "height": height, "type": raster.values.dtype.name, "facts": facts}
    head |= {"scale": raster.scale, "offset": raster.offset, "hole": raster.hole}
    little = np.ascontiguousarray(raster.values, raster.values.dtype.newbyteorder("<"))
    planes = little.view(np.uint8).reshape(-1, little.itemsize).T
    return json.dumps(head, allow_nan=False).encode() + b"\n" + planes.tobytes()
