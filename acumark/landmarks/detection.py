"""One hand, face or body that was found, and which of its surfaces faces the camera."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from acumark.landmarks.bodies import BODIES
from acumark.points import Array, padded_box

FACE_TURNED = 25
"""Degrees beyond which a face's far cheek is out of sight."""
EDGE_ON = 30
"""Degrees either side of a quarter turn within which a hand or a body is seen from its side."""


@dataclass(frozen=True, eq=False)
class Detection:
    body: str
    xy: Array
    """A row for each of the body's `names`. Those beyond the image's edge are guesses."""
    depth: Array
    """Away from the camera, in about the same pixels, from an arbitrary zero."""
    score: float
    side: str = ""
    """Which of the subject's hands it is, in a photo that is not mirrored. Empty for other bodies."""
    seen: Array | None = None
    """For a whole body, how likely each landmark is to be in view."""

    @cached_property
    def box(self) -> list[float]:
        """x, y, width and height. It may reach beyond the image."""
        xy = self.xy if self.seen is None or self.seen.max() < 0.5 else self.xy[self.seen >= 0.5]
        return [float(value) for value in padded_box(xy)]

    @cached_property
    def turn(self) -> float:
        """Degrees from -180 to 180 by which it is turned about its long axis.

        A hand shows its back at 0, its thumb's edge at 90, its palm at 180 and its little finger's edge at
        -90. A face or a body shows its front at 0, its left side at 90 and its right side at -90.
        """
        xyz = np.column_stack([self.xy, self.depth])
        if self.body == "hand":
            across, up = xyz[5] - xyz[17], xyz[[5, 9, 13, 17]].mean(axis=0) - xyz[0]
        elif self.body == "face":
            across, up = xyz[454] - xyz[234], xyz[10] - xyz[152]
        else:
            across, up = xyz[11] - xyz[12], xyz[11] + xyz[12] - xyz[23] - xyz[24]
        outward = _unit(np.cross(across, up))
        sideways = _unit(np.cross(up, outward))
        sign = -1 if self.side == "right" else 1
        return math.degrees(math.atan2(-sideways[2], -sign * outward[2]))

    @property
    def facing(self) -> float:
        """1 where the back of a hand, or the front of a face or body, faces the camera; -1 where it faces away."""
        return math.cos(math.radians(self.turn))

    @property
    def posture(self) -> str:
        """The surface that faces the camera: one of the body's `postures`."""
        postures, away = BODIES[self.body].postures, abs(self.turn)
        if away <= (FACE_TURNED if self.body == "face" else 90 - EDGE_ON):
            return postures[0]
        if self.body != "face" and away >= 90 + EDGE_ON:
            return postures[2]
        return postures[1] if self.turn > 0 else postures[-1]


def _unit(vector: Array) -> Array:
    return vector / (np.linalg.norm(vector) or 1)
