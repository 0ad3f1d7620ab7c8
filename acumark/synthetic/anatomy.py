"""The shape of a right hand seen from the back, and where its points lie.

Places are complex numbers in millimetres from the middle of the wrist: the real axis runs towards the
little finger, and the imaginary axis towards the fingertips.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Path = NDArray[np.complex128]

LANDMARKS = ("wrist_radial", "wrist_ulnar", "thumb_mcp", "index_mcp", "little_mcp")
ACUPOINTS = ("TE4", "LI5", "LI4", "LI3", "LI2", "TE2", "TE3", "SI3")

# From the index to the little finger: knuckle, length, half width, and degrees of lean when fully spread.
FINGERS = (
    (-26 + 87j, 94, 10.2, -11),
    (-4 + 90j, 103, 10.3, -1),
    (16.5 + 85j, 98, 9.6, 9),
    (34.5 + 75j, 79, 8.7, 22),
)
FOREARM = 400
"""Long enough to leave a picture of any usual shape."""


@dataclass(frozen=True)
class Digit:
    knuckle: complex
    length: float
    radius: float
    heading: complex
    bend: float
    """How far the tip strays to the side, as a share of the length."""

    def at(self, along: float, across: float = 0) -> complex:
        """The place at a share of the length, and at a share of the radius towards the little finger."""
        sideways = across * self.radius + self.bend * self.length * along**2
        return self.knuckle + self.heading * complex(along * self.length, -sideways)

    def outline(self, profile: tuple[tuple[float, float], ...]) -> list[complex]:
        """Up the thumb's side and down the other, through pairs of a share of the length and a width."""
        up = [self.at(along, -width) for along, width in profile]
        return up + [self.at(along, width) for along, width in reversed(profile)]


FINGER_PROFILE = ((0.25, 0.96), (0.35, 0.9), (0.48, 0.98), (0.62, 0.82), (0.75, 0.84), (0.93, 0.76), (1, 0.4))
THUMB_PROFILE = ((0.3, 0.92), (0.5, 1.04), (0.7, 0.88), (0.9, 0.82), (1, 0.42))


@dataclass(frozen=True)
class Skeleton:
    thumb: Digit
    fingers: tuple[Digit, ...]
    wrist: float
    """Half its width."""
    arm: complex
    """The direction from the wrist to the elbow."""

    @classmethod
    def of(cls, build: Generator, pose: Generator) -> Self:
        size = build.uniform(0.92, 1.03)
        breadth, reach = size * build.uniform(0.95, 1.07), size * build.uniform(0.95, 1.03)
        spread, opening = pose.uniform(0.4, 1.15), pose.uniform(0, 1)
        fingers = tuple(
            Digit(
                knuckle=complex(knuckle.real * breadth, knuckle.imag * size + build.uniform(-1, 1)),
                length=length * reach * build.uniform(0.98, 1.02),
                radius=radius * breadth,
                heading=_heading(lean * spread + pose.uniform(-1, 1)),
                bend=-lean * 0.0012,
            )
            for knuckle, length, radius, lean in FINGERS
        )
        root = complex(-19 * breadth, 15 * size)
        knuckle = root + 46 * size * _heading(-33 - 13 * opening)
        thumb = Digit(knuckle, 63 * reach, 10.8 * breadth, _heading(-20 - 20 * opening), -0.07)
        return cls(thumb, fingers, 28 * breadth * build.uniform(0.96, 1.04), _heading(pose.uniform(174, 186)))

    def points(self) -> dict[str, complex]:
        index, _, ring, little = self.fingers
        second_metacarpal = (self.metacarpal_base(index) + index.knuckle) / 2
        fourth_gap = (ring.knuckle + little.knuckle) / 2
        return {
            "wrist_radial": complex(-self.wrist),
            "wrist_ulnar": complex(self.wrist),
            "thumb_mcp": self.thumb.knuckle,
            "index_mcp": index.knuckle,
            "little_mcp": little.knuckle,
            "TE4": complex(0.25 * self.wrist),
            "LI5": complex(-0.76 * self.wrist, 4),
            "LI4": second_metacarpal - index.radius - 2j,
            "LI3": index.knuckle - 0.62 * index.radius - 11j,
            "LI2": index.at(0.14, -0.8),
            "TE2": _web(ring, little) - 5j - 1,
            "TE3": fourth_gap * 0.92 - 6j,
            "SI3": little.knuckle + 0.85 * little.radius - 11j,
        }

    def metacarpal_base(self, finger: Digit) -> complex:
        return complex(finger.knuckle.real * 0.45, 20)

    def forearm(self, distance: float, across: float) -> complex:
        """The place at a distance up the arm, and a share of the wrist's half width to the side."""
        return self.arm * complex(distance, across * self.wrist)

    def outline(self) -> Path:
        thumb, index, little = self.thumb, self.fingers[0], self.fingers[-1]
        arm = ((FOREARM, 1.5), (160, 1.5), (70, 1.2), (22, 1), (4, 0.99))
        places = [self.forearm(distance, -width) for distance, width in arm]
        places += [complex(-self.wrist - 1, 8), complex(-self.wrist - 9, 20), thumb.at(-0.02, -1.2)]
        places += thumb.outline(THUMB_PROFILE)
        crook = index.knuckle - index.radius - 20j
        places += [(thumb.at(0.16, 1) + crook) / 2 - 3j, crook + 3j - 2, index.at(0.02, -1.16)]
        for finger, following in zip(self.fingers, self.fingers[1:], strict=False):
            places += [*finger.outline(FINGER_PROFILE), _web(finger, following) - 1j]
        places += [*little.outline(FINGER_PROFILE), little.at(0, 1.16)]
        places += [complex(little.knuckle.real + 9, 42), complex(self.wrist + 6, 19), self.wrist + 7j]
        places += [self.forearm(distance, width) for distance, width in reversed(arm)]
        return rounded(np.array(places))


def rounded(corners: Path) -> Path:
    """Smooth a closed outline by cutting its corners again and again (Chaikin's method)."""
    for _ in range(3):
        step = (np.roll(corners, -1) - corners) / 4
        corners = np.column_stack([corners + step, corners + 3 * step]).ravel()
    return corners


def _web(finger: Digit, following: Digit) -> complex:
    return (finger.at(0.19, 1) + following.at(0.19, -1)) / 2


def _heading(degrees: float) -> complex:
    """The direction that leans by this much from the fingers' towards the little finger's side."""
    return complex(1j * np.exp(-1j * np.radians(degrees)))
