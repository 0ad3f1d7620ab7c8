"""Lays a window over each labelled image, so that all show the same part, the same way up and round."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from acumark.locators.base import Example
from acumark.locators.descriptors import Floats, Picture, Places, Pose

CONTEXT = 1.35
"""The window's side, over the extent of the points."""
LONE_WINDOW = 0.55
"""The side for a single point, as a share of the image's diagonal: few points need more surroundings."""
INERTIA = 0.01**2
"""The pull of a guess at size and rotation. It decides only where the points cannot, as with a single one."""
CLEARLY_WORSE = 0.04
"""By how much of the window a shape must fit worse one way round for the points alone to tell its side."""


@dataclass(frozen=True)
class Aligned:
    picture: Picture
    pose: Pose
    shape: Places
    """The points within the window, with NaN for those not placed."""
    index: int = 0
    """Which of the examples this is."""

    def completed(self, mean: Places) -> Places:
        return np.where(np.isnan(self.shape), mean, self.shape)


def align(examples: Sequence[Example], mirror_order: Sequence[int] | None) -> tuple[Places, list[Aligned]]:
    """The mean shape and the examples aligned to it, by Procrustes analysis that also finds each side.

    An example that shares no point with the rest is left out, and the mean is NaN at points never seen.
    """
    pictures = [Picture(example.load()) for example in examples]
    shapes = [example.points[:, 0] + 1j * example.points[:, 1] for example in examples]
    present = np.isfinite(shapes)
    first = int(np.argmax(present @ present.mean(axis=0)))
    pose = _frame(shapes[first], abs(pictures[first].size))
    mean, look = pose.to_window(shapes[first]), _look(pictures[first], pose)
    usual = pose.side / abs(pictures[first].size)
    for _ in range(3):
        aligned = []
        for index, (picture, shape) in enumerate(zip(pictures, shapes, strict=True)):
            if (np.isfinite(shape) & np.isfinite(mean)).any():
                sides = _sides(picture, shape, mean, usual * abs(picture.size), mirror_order)
                aligned.append(replace(_likelier(sides, mean, look), index=index))
        mean = np.ma.masked_invalid([one.shape for one in aligned]).mean(axis=0).filled(np.nan)
        look = np.mean([_look(one.picture, one.pose) for one in aligned], axis=0)
    return mean, aligned


def upright(mean: Places, aligned: Sequence[Aligned]) -> tuple[Places, list[Aligned]]:
    """The same in a window that frames the mean shape, and lies as most of the images do."""
    turns = np.array([np.conj(one.pose.side) if one.pose.mirrored else one.pose.side for one in aligned])
    turns = turns / np.abs(turns)
    near = np.abs(turns[:, None] - turns) < 0.7
    turn = np.exp(1j * np.angle(turns[near[near.sum(axis=1).argmax()]].mean()))
    frame = _frame(mean * turn, float(np.median([abs(one.picture.size / one.pose.side) for one in aligned])))
    window = Pose(frame.centre / turn, frame.side / turn)
    return window.to_window(mean), [
        replace(one, pose=one.pose.moved(window.centre, window.side), shape=window.to_window(one.shape))
        for one in aligned
    ]


def one_sided(aligned: Sequence[Aligned]) -> bool:
    """Whether next to none of the examples had to be mirrored."""
    return bool(np.mean([one.pose.mirrored for one in aligned]) < 0.1)


def fit_pose(shape: Places, places: Places, guess: Pose) -> Pose:
    """The pose that best lays a shape onto places in an image, mirrored if the guess is."""
    both = np.isfinite(shape) & np.isfinite(places)
    source, target = shape[both], guess.to_window(places[both])
    spokes = source - source.mean()
    factor = (np.vdot(spokes, target) + INERTIA) / (np.vdot(spokes, spokes) + INERTIA)
    return guess.moved(target.mean() - factor * source.mean(), factor)


def _frame(shape: Places, diagonal: float) -> Pose:
    placed = shape[np.isfinite(shape)]
    centre = complex(placed.real.min() + placed.real.max(), placed.imag.min() + placed.imag.max()) / 2
    extent = max(np.ptp(placed.real), np.ptp(placed.imag))
    return Pose(centre, max(CONTEXT * extent, LONE_WINDOW * diagonal / len(placed) ** 0.5))


def _sides(
    picture: Picture,
    shape: Places,
    mean: Places,
    side: complex,
    mirror_order: Sequence[int] | None,
) -> list[Aligned]:
    """An example aligned as it is and, where that has a meaning, mirrored."""
    options = [(shape, Pose(0, side))]
    if mirror_order is not None:
        options.append((shape[list(mirror_order)], Pose(0, side, mirrored=True)))
    poses = [
        (places, fit_pose(mean, places, guess))
        for places, guess in options
        if np.isfinite(places + mean).any()
    ]
    return [Aligned(picture, pose, pose.to_window(places)) for places, pose in poses]


def _likelier(sides: list[Aligned], mean: Places, look: Floats) -> Aligned:
    """Choose by the points' fit or, where they lie near a line and so fit both ways, by the pixels."""
    misfits = np.array([np.sqrt(np.nanmean(np.abs(one.shape - mean) ** 2)) for one in sides])
    if len(sides) == 1 or np.ptp(misfits) > CLEARLY_WORSE:
        return sides[int(misfits.argmin())]
    return max(sides, key=lambda one: float(_look(one.picture, one.pose) @ look))


def _look(picture: Picture, pose: Pose) -> Floats:
    cells = picture.grid(pose, 10, 12, 12).ravel()
    cells = cells - cells.mean()
    return cells / (np.linalg.norm(cells) + 1e-6)
