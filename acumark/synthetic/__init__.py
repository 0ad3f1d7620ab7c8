"""Drawn pictures of the back of a hand, with known points, for the demo, tests and benchmarks."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from acumark.synthetic.anatomy import ACUPOINTS, LANDMARKS, Skeleton
from acumark.synthetic.painting import Camera, paint

__all__ = ["ACUPOINTS", "LANDMARKS", "MM_PER_PX", "DrawnHand", "hand"]

DEFAULT_SIZE = (1200, 900)
MM_PER_PX = 0.28
"""The scale at the default size, give or take the 5% by which the camera's distance varies."""


@dataclass(frozen=True)
class DrawnHand:
    image: Image.Image
    points: dict[str, tuple[float, float]]
    left: bool


def hand(person: int, shot: int = 0, size: tuple[int, int] = DEFAULT_SIZE) -> DrawnHand:
    """Draw a hand. The person fixes its side, build, skin and cloth; the shot, its pose."""
    build, pose = np.random.default_rng([person, 0]), np.random.default_rng([person, 1, shot])
    left = person % 3 == 2
    skeleton = Skeleton.of(build, pose)
    zoom = min(size[0] / DEFAULT_SIZE[0], size[1] / DEFAULT_SIZE[1]) / MM_PER_PX
    lowest = skeleton.fingers[1].at(1).imag - 114  # A lower aim would cut off the middle finger.
    camera = Camera(
        size=size,
        target=complex(-6 + pose.uniform(-28, 28), max(lowest, 82 + pose.uniform(-6, 6))),
        px_per_mm=zoom * pose.uniform(0.95, 1.05),
        turn=np.radians(pose.uniform(-25, 25)),
        mirrored=left,
    )
    places = {name: camera.project(np.array([place]))[0] for name, place in skeleton.points().items()}
    points = {name: (float(x), float(y)) for name, (x, y) in places.items()}
    return DrawnHand(Image.fromarray(paint(skeleton, camera, person, pose)), points, left)
