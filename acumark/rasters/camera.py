"""A pinhole camera with OpenCV's lens distortion."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.points import Array

COEFFICIENTS = 8
ROUNDS = 50
SETTLED_PX = 0.01
LARGEST = 10**6


@dataclass(frozen=True)
class Camera:
    """As OpenCV, ROS, Open3D and RealSense count, the first pixel's centre is (0, 0) for `cx` and `cy`."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int = 0
    """Of the image that it describes, or 0 if that was not said."""
    height: int = 0
    distortion: tuple[float, ...] = ()
    """k1, k2, p1, p2, k3, k4, k5 and k6, or nothing."""

    def __post_init__(self) -> None:
        numbers = (self.fx, self.fy, self.cx, self.cy, self.width, self.height, *self.distortion)
        if not all(math.isfinite(value) and abs(value) <= LARGEST for value in numbers):
            raise Refusal(_("The intrinsics hold a number that no camera has."))
        if min(self.fx, self.fy) < 10 or min(self.width, self.height) < 0:
            raise Refusal(_("The focal lengths must be in pixels, and not in millimetres or shares."))
        if any(self.distortion[COEFFICIENTS:]):
            raise Refusal(
                _("Of the lens distortion, only k1 to k6, p1 and p2 are read. Undistort the images.")
            )
        padded = (*self.distortion, *[0.0] * COEFFICIENTS)[:COEFFICIENTS]
        object.__setattr__(self, "distortion", padded if any(padded) else ())

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "distortion": tuple(stored["distortion"])})

    def to_dict(self) -> dict[str, Any]:
        """Adding 0 turns -0.0 into 0.0, as a database would."""
        plain = {name: round(value, 9) + 0 for name, value in asdict(self).items() if name != "distortion"}
        return plain | {"distortion": [value + 0 for value in self.distortion]}

    def framed(self, window: tuple[float, ...], size: tuple[int, int]) -> Self:
        """For the image's part within left, top, right and bottom, stretched to a size."""
        left, top, right, bottom = window
        across, down = size[0] / (right - left), size[1] / (bottom - top)
        cx, cy = (self.cx + 0.5 - left) * across - 0.5, (self.cy + 0.5 - top) * down - 0.5
        return replace(
            self, fx=self.fx * across, fy=self.fy * down, cx=cx, cy=cy, width=size[0], height=size[1]
        )

    def turned(self, transposed: bool, flips_x: bool, flips_y: bool) -> "Camera":
        """For the image after these steps, in this order."""
        fx, fy, cx, cy, width, height = self.fx, self.fy, self.cx, self.cy, self.width, self.height
        k1, k2, p1, p2, *rest = self.distortion or (0.0,) * COEFFICIENTS
        if transposed:
            fx, fy, cx, cy, width, height, p1, p2 = fy, fx, cy, cx, height, width, p2, p1
        if flips_x:
            cx, p2 = width - 1 - cx, -p2
        if flips_y:
            cy, p1 = height - 1 - cy, -p1
        return Camera(fx, fy, cx, cy, width, height, (k1, k2, p1, p2, *rest))

    def rays(self, xy: Array) -> Array:
        """For places as Acumark counts them, x, y and z where z is 1. NaN where the lens model has no answer."""
        seen = (xy - 0.5 - (self.cx, self.cy)) / (self.fx, self.fy)
        straight = self._undistorted(seen) if self.distortion else seen
        return np.concatenate([straight, np.ones_like(straight[..., :1])], axis=-1)

    def project(self, positions: Array) -> Array:
        """The places, as Acumark counts them, at which it sees these positions."""
        with np.errstate(all="ignore"):
            straight = positions[..., :2] / positions[..., 2:]
            radial, tangential = self._lens(straight)
            return (straight * radial + tangential) * (self.fx, self.fy) + (self.cx, self.cy) + 0.5

    def _lens(self, straight: Array) -> tuple[Array, Array]:
        """What it multiplies a ray's x and y by, and what it then adds."""
        k1, k2, p1, p2, k3, k4, k5, k6 = self.distortion or (0.0,) * COEFFICIENTS
        tilt, r2 = np.array([p2, p1]), (straight**2).sum(axis=-1, keepdims=True)
        radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        return radial, r2 * tilt + 2 * (straight @ tilt)[..., None] * straight

    def _undistorted(self, seen: Array) -> Array:
        guess = seen
        with np.errstate(all="ignore"):
            for _round in range(ROUNDS):
                radial, tangential = self._lens(guess)
                last, guess = guess, (seen - tangential) / radial
                moved = np.abs(guess - last).max(axis=-1, keepdims=True) * self.fx
                if not (moved > SETTLED_PX / 100).any():
                    break
        return np.where((moved < SETTLED_PX) & (radial > 0), guess, np.nan)
