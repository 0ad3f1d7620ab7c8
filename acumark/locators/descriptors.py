"""Dense SIFT: histograms of gradient direction over a window of an image, at any pose.

Places are complex numbers, x + iy. Those in a window are measured from its centre in units of its side.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from acumark.points import Pixels

Places = NDArray[np.complex128]
Floats = NDArray[np.float32]

CELL_PX = 4
"""Images are resampled so that a histogram's cell is this wide."""
AXES, HEADINGS = 6, 4
CHANNELS = AXES + 2 * HEADINGS
NOISE = 12.0
"""The strength of gradient below which contrast is no longer stretched."""

_GRID = (np.arange(4) - 1.5)[None] + 1j * (np.arange(4) - 1.5)[:, None]
_AXES = np.exp(1j * np.pi * np.arange(AXES) / AXES)
_HEADINGS = np.exp(2j * np.pi * np.arange(HEADINGS) / HEADINGS)
_GREY_AND_WARMTH = np.array([[0.3, 0.59, 0.11], [1, -0.5, -0.5]], np.float32)


@dataclass(frozen=True)
class Pose:
    """Where a window lies in an image."""

    centre: complex
    side: complex
    """The window's top edge as a vector, which gives both its size and its rotation."""
    mirrored: bool = False

    def to_image(self, places: Any) -> Any:
        return self.centre + self.side * (-np.conj(places) if self.mirrored else places)

    def to_window(self, places: Any) -> Any:
        inside = (places - self.centre) / self.side
        return -np.conj(inside) if self.mirrored else inside

    def moved(self, shift: complex, factor: complex) -> "Pose":
        """The window shifted, then turned and scaled by a factor, all as seen from within it."""
        return Pose(
            self.to_image(shift), self.side * (np.conj(factor) if self.mirrored else factor), self.mirrored
        )


class Picture:
    """An image with its halvings, so that a small view of it is free of aliasing."""

    def __init__(self, image: Pixels) -> None:
        self.size = complex(image.shape[1], image.shape[0])
        self.levels: list[Any] = [np.ascontiguousarray(image)]
        while min(self.levels[-1].shape[:2]) >= 32:
            self.levels.append(cv2.pyrDown(self.levels[-1]))

    def view(self, pose: Pose, pixels: float, width: int, height: int) -> Any:
        """The image round a window, resampled so that the window's side spans so many pixels."""
        corners = (np.array([0, 1, 1j]) - complex(width - 1, height - 1) / 2) / pixels
        origin, right, down = pose.to_image(corners) - (0.5 + 0.5j)
        level = int(np.clip(np.log2(abs(right - origin)) + 0.3, 0, len(self.levels) - 1))
        axes = np.array([right - origin, down - origin, origin]) / 2**level
        return cv2.warpAffine(
            self.levels[level],
            np.array([axes.real, axes.imag]),
            (width, height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def histograms(self, pose: Pose, cells: float, columns: int, rows: int) -> Floats:
        """A histogram at every pixel of a view of columns by rows cells, of which `cells` span the window."""
        return _histograms(self.view(pose, cells * CELL_PX, columns * CELL_PX, rows * CELL_PX))

    def grid(self, pose: Pose, cells: float, columns: int, rows: int) -> Floats:
        """The same view with one histogram for each cell."""
        middle = slice(CELL_PX // 2, None, CELL_PX)
        return self.histograms(pose, cells, columns, rows)[middle, middle]

    def describe(self, pose: Pose, cells: float, places: Places) -> Floats:
        """SIFT descriptors, of 4 by 4 cells, at places in the window shaped (shapes, points)."""
        columns, rows = (
            2 * int(min(np.abs(axis).max(), 1) * cells + 3) for axis in (places.real, places.imag)
        )
        histograms = self.histograms(pose, cells, columns, rows)
        at = (places[..., None] * cells + _GRID.ravel() + complex(columns, rows) / 2) * CELL_PX - (0.5 + 0.5j)
        at = at.astype(np.complex64).reshape(len(places), -1)
        sampled = cv2.remap(
            histograms, at.real.copy(), at.imag.copy(), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        return np.asarray(sampled, np.float32).reshape(*places.shape, -1)


def _histograms(view: Any) -> Floats:
    """Bins for an edge's axis, whichever side is lighter, and for where it grows lighter and warmer.

    The first hold as skin and background change; the others tell one side of a finger from the other.
    """
    planes = cv2.transform(view.astype(np.float32), _GREY_AND_WARMTH)
    slopes = np.empty(planes.shape, np.complex64)
    slopes.real, slopes.imag = (cv2.Sobel(planes, cv2.CV_32F, x, 1 - x, ksize=1) for x in (1, 0))
    strength = np.abs(slopes) + 1e-3
    contrast = cv2.blur(strength[..., 0] + strength[..., 1], (4 * CELL_PX + 1,) * 2) + NOISE
    # Planes first and pixels last, as NumPy is slow along short axes.
    directions = (slopes / strength).view(np.float32).reshape(-1, 2, 2).transpose(1, 2, 0).copy()
    weights = (strength / contrast[..., None]).reshape(-1, 1, 2).T.copy()
    axes = np.square(np.square(np.square(_compass(_AXES) @ directions))) * weights
    headings = np.square(np.maximum(_compass(_HEADINGS) @ directions, 0)) * weights
    votes = np.concatenate([axes[0] + axes[1], *headings]).reshape(CHANNELS, *view.shape[:2])
    pooled = cv2.merge([cv2.GaussianBlur(plane, (7, 7), 0.45 * CELL_PX) for plane in votes])
    return np.sqrt(pooled, dtype=np.float32)


def _compass(directions: Places) -> Floats:
    return np.column_stack([directions.real, directions.imag]).astype(np.float32)
