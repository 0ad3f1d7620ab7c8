"""Removing each target's position, rotation, size and handedness. Points are complex numbers here."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from acumark.points import Array
from acumark.ratings import Index, ratio

Complex = NDArray[np.complex128]

MIN_POINTS = 3
MIRROR_ADVANTAGE = 0.5
"""A target counts as mirrored only if that halves its misfit: points along a line fit either way."""


@dataclass(frozen=True)
class Poses:
    """For each target, the similarity transform onto the mean shape. NaN where it has too few points."""

    shape: Complex
    factor: Complex
    shift: Complex
    mirrored: NDArray[np.bool_]

    @classmethod
    def fit(cls, xy: Array, layout: Array | None = None) -> "Poses":
        """Generalised Procrustes analysis of (targets, points, 2), in the frame of `layout` if there is one."""
        shapes = as_complex(xy)
        start = cls._first_guess(shapes) if layout is None else as_complex(layout)
        poses, everyone = cls._onto(shapes, start), np.arange(len(shapes))
        for _ in range(3):
            aligned = poses.normalise(shapes, everyone)
            mean = np.nansum(aligned, axis=0) * ratio(np.ones(1), (~np.isnan(aligned)).sum(axis=0))
            # Least squares shrinks the mean a little each time; pin it to where it started.
            pinned = cls._onto(mean[None], start).normalise(mean[None], everyone[:1])[0]
            poses = cls._onto(shapes, np.where(np.isnan(pinned), start, pinned))
        return poses

    @classmethod
    def _first_guess(cls, shapes: Complex) -> Complex:
        """Pieced together from as many targets as it takes: no photo shows both a hand's back and its palm."""
        guess, known = np.full(shapes.shape[1], np.nan, complex), ~np.isnan(shapes)
        while (gains := (known & np.isnan(guess)).sum(axis=1)).any():
            piece = shapes[[gains.argmax()]]
            joined = cls._onto(piece, guess).normalise(piece, np.zeros(1, np.intp))[0]
            if np.isnan(joined).all():  # it shares too few points, so it goes beside the rest
                joined = _standardised(piece[0]) + np.fmax.reduce(guess.real + 70, initial=0)
            guess = np.where(np.isnan(guess), joined, guess)
        return guess

    @classmethod
    def _onto(cls, shapes: Complex, shape: Complex) -> "Poses":
        *plain, misfit = _similarity(shapes, shape)
        *mirror, mirror_misfit = _similarity(shapes.conj(), shape)
        mirrored = mirror_misfit < MIRROR_ADVANTAGE * misfit - 1e-12
        factor, shift = np.where(mirrored, mirror, plain)
        return cls(shape, factor, shift, mirrored)

    def normalise(self, points: Complex, target: Index) -> Complex:
        return self._unmirror(points, target) * self.factor[target, None] + self.shift[target, None]

    def turn(self, vectors: Complex, target: Index) -> Complex:
        """Into the mean shape's orientation, keeping their length. Without a pose they stay as they are."""
        rotation = np.exp(1j * np.nan_to_num(np.angle(self.factor)))
        return self._unmirror(vectors, target) * rotation[target, None]

    def _unmirror(self, points: Complex, target: Index) -> Complex:
        return np.where(self.mirrored[target, None], points.conj(), points)


def as_complex(xy: Array) -> Complex:
    return np.ascontiguousarray(xy, float).view(complex)[..., 0]


def _standardised(shape: Complex) -> Complex:
    """Centred and 100 across, so that the mean shape tells nobody where a target's points lie."""
    known = shape[~np.isnan(shape)]
    return (shape - known.mean()) * (50 / (abs(known - known.mean()).max() or 1)) if len(known) else shape


def _similarity(shapes: Complex, goal: Complex) -> tuple[Complex, Complex, Array]:
    shared = ~np.isnan(shapes + goal)
    count = shared.sum(axis=1)
    source, wanted = np.where(shared, shapes, 0), np.where(shared, goal, 0)
    source_centre, wanted_centre = (z.sum(axis=1) / np.maximum(count, 1) for z in (source, wanted))
    source, wanted = (source - source_centre[:, None]) * shared, (wanted - wanted_centre[:, None]) * shared
    spread = np.where(count >= MIN_POINTS, (abs(source) ** 2).sum(axis=1), 0)
    factor = (source.conj() * wanted).sum(axis=1) * ratio(np.ones(len(count)), spread)
    misfit = (abs(source * factor[:, None] - wanted) ** 2).sum(axis=1)
    return factor, wanted_centre - factor * source_centre, misfit
