"""What the examples say of a part before any network sees them: its size, its shape and its sides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from acumark.locators import holdout
from acumark.locators.alignment import LONE_WINDOW, Aligned, align, one_sided, upright
from acumark.locators.base import WORKING_SIZE, Example
from acumark.locators.descriptors import Places
from acumark.locators.finder import Finder
from acumark.locators.naming import Naming
from acumark.points import Array, normalising_length, placed
from acumark.schemes.model import Scheme

MOST_ALIGNED = 48
MOST_POINTS = 10_000
OUTLIER = 0.06
"""From this share of the shape's size, a point that lies off the shape has less say in where that lies."""
CLEARLY_BETTER = 0.5
"""The share of the other side's misfit under which a shape tells its side."""


class Expected(NamedTuple):
    xy: Array
    """Where the mean shape puts each point. NaN where it has no such point."""
    side: int
    """-1 for left, 1 for right and 0 for unknown."""


@dataclass(frozen=True)
class Layout:
    mean: Array
    """The mean shape, as rows of x and y."""
    frequency: Array
    """The share of the examples that placed each point, their mirror images included."""
    mirror_order: NDArray[np.intp]
    """Empty where a mirror image would teach wrong names."""
    side: int
    """Of the mean shape."""
    extent: float
    """The usual diagonal of the points' box, as a share of the image's longer side."""
    groups: int

    @classmethod
    def fit(cls, examples: Sequence[Example], scheme: Scheme, seed: int) -> Self:
        some = [examples[index] for index in holdout.sample(examples, seed, MOST_ALIGNED)]
        mean, aligned = upright(*align(some, scheme.mirror_order))
        order = np.array(scheme.mirror_order if _mirrors(aligned, scheme, seed) else (), np.intp)
        frequency = np.mean([placed(one.points) for one in examples], axis=0)
        return cls(
            np.column_stack([mean.real, mean.imag]),
            (frequency + frequency[order]) / 2 if len(order) else frequency,
            order,
            Naming.fit(aligned, some, scheme).side,
            float(np.median([_extent(some[one.index], one.picture.size) for one in aligned])),
            len({one.group for one in examples}),
        )

    @classmethod
    def restore(cls, stored: Mapping[str, NDArray[Any]]) -> Self:
        """Raises ValueError, TypeError or LookupError where these are not a layout's fields."""
        mean, frequency = stored["mean"].astype(float), stored["frequency"].astype(float)
        side, extent, groups = (float(stored[name].item()) for name in ("side", "extent", "groups"))
        order, (count,) = stored["mirror_order"].tolist(), frequency.shape
        if not (
            mean.shape == (count, 2)
            and count <= MOST_POINTS
            and frequency.min() >= 0 < frequency.max() <= 1
            and sorted(order) in ([], list(range(count)))
            and side in (-1, 0, 1)
            and 0 < extent < 10
            and 1 <= groups < 1e9
        ):
            raise ValueError("not a layout")
        return cls(mean, frequency, np.array(order, np.intp), int(side), extent, int(groups))

    def longest(self, span: float) -> int:
        """The longer side of an image in which the points usually span so many pixels."""
        return round(min(span / self.extent, WORKING_SIZE))

    def expected(self, xy: Array, weights: Array) -> Expected:
        """Lay the mean shape, or its mirror image, over found points."""
        places, shapes = _places(xy), [_places(self.mean)]
        if len(self.mirror_order):
            shapes.append(-np.conj(shapes[0])[self.mirror_order])
        fits = [_laid(shape, places, weights) for shape in shapes]
        misfits = [misfit for _, misfit in fits]
        best = int(np.argmin(misfits))
        clear = len(fits) == 1 or misfits[best] < CLEARLY_BETTER * misfits[1 - best]
        laid = fits[best][0]
        return Expected(np.column_stack([laid.real, laid.imag]), self.side * (-1) ** best * int(clear))


def _places(xy: Array) -> Places:
    return np.asarray(xy @ (1, 1j), complex)


def _laid(shape: Places, places: Places, weights: Array) -> tuple[Places, float]:
    """A robust similarity fit, and its misfit. Fewer than three points say nothing of a shape."""
    both = np.isfinite(shape + places) & (weights > 0)
    source, target, trust = shape[both], places[both], weights[both]
    if len(source) < 3 or not np.ptp(source.real) + np.ptp(source.imag):
        return np.full_like(shape, complex(np.nan, np.nan)), np.inf
    for _ in range(8):
        start, end = np.average(source, weights=trust), np.average(target, weights=trust)
        factor = np.vdot((source - start) * trust, target - end) / (trust @ np.abs(source - start) ** 2)
        gaps = np.abs(end + factor * (source - start) - target) / (abs(factor) + 1e-9)
        trust = weights[both] / (1 + (gaps / OUTLIER) ** 2)
    return end + factor * (shape - start), float(np.average(np.minimum(gaps, 1), weights=weights[both]))


def _mirrors(aligned: Sequence[Aligned], scheme: Scheme, seed: int) -> bool:
    """A face in a mirror is still a face, so there unpaired names must not be mirrored."""
    if scheme.mirror_order is None:
        return False
    if scheme.all_pairs or not one_sided(aligned):
        return True
    return len(Finder.fit(aligned[:12], True, np.random.default_rng(seed)).templates) == 2


def _extent(example: Example, size: complex) -> float:
    """A few points close together need their surroundings."""
    least = LONE_WINDOW * abs(size) / placed(example.points).sum() ** 0.5
    return float(np.fmax(normalising_length(example.points[:, :2]), least) / max(size.real, size.imag))
