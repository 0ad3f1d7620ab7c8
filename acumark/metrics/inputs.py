"""The ground truth and a model's answers, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from acumark.oks import DEFAULT_SIGMA
from acumark.points import Array, normalising_length, padded_box
from acumark.ratings import Flags, Index

UNLABELLED = -1


@dataclass(frozen=True)
class Truth:
    """A row for each target."""

    xy: Array
    """(targets, points, 2); NaN where the truth has no such point."""
    names: Sequence[str]
    image: Index
    subject: Index
    """Numbers from 0."""
    area: Array
    """Of the target's box, as in COCO."""
    sigmas: Array
    mm_per_px: Array
    """In x and y; NaN where no scale is known."""
    normalise: tuple[int, int] | None

    @classmethod
    def of(
        cls,
        xy: ArrayLike,
        names: Sequence[str] = (),
        *,
        image: ArrayLike | None = None,
        subject: ArrayLike | None = None,
        area: ArrayLike | None = None,
        sigmas: ArrayLike = DEFAULT_SIGMA,
        mm_per_px: ArrayLike = np.nan,
        normalise: tuple[int, int] | None = None,
    ) -> Self:
        """By default each target has an image of its own, numbered from 0, and each image a subject.

        `mm_per_px` is one number, a pair for x and y, or a row for each target.
        """
        places = np.asarray(xy, float)
        targets, points = places.shape[:2]
        images = np.arange(targets) if image is None else np.asarray(image, np.intp)
        return cls(
            places,
            names or [str(number) for number in range(1, points + 1)],
            images,
            np.unique(images if subject is None else np.asarray(subject), return_inverse=True)[1],
            padded_box(places)[:, 2:].prod(axis=1) if area is None else np.asarray(area, float),
            np.broadcast_to(np.asarray(sigmas, float), points),
            np.broadcast_to(np.asarray(mm_per_px, float), (targets, 2)),
            normalise,
        )

    def take(self, rows: Index) -> Self:
        by_target = ("xy", "image", "subject", "area", "mm_per_px")
        return replace(self, **{name: getattr(self, name)[rows] for name in by_target})

    @cached_property
    def placed(self) -> Flags:
        return ~np.isnan(self.xy[..., 0])

    @cached_property
    def length(self) -> Array:
        return normalising_length(self.xy, self.normalise)


@dataclass(frozen=True)
class Detections:
    """A row for each hand, face or back that a model reports."""

    xy: Array
    """(detections, points, 2); NaN where the model gives no such point."""
    image: Index
    score: Array
    target: Index
    """The row of the truth that each is about, or UNLABELLED to have it matched by position."""

    @classmethod
    def of(
        cls,
        xy: ArrayLike,
        image: ArrayLike | None = None,
        score: ArrayLike = 1.0,
        target: ArrayLike = UNLABELLED,
    ) -> Self:
        """By default there is one for each image, in order."""
        places = np.asarray(xy, float)
        return cls(
            places,
            np.arange(len(places)) if image is None else np.asarray(image, np.intp),
            np.broadcast_to(np.asarray(score, float), len(places)),
            np.broadcast_to(np.asarray(target, np.intp), len(places)),
        )

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[Any, ...]], points: int) -> Self:
        """Each row holds one detection's fields."""
        return cls.of(*zip(*rows, strict=True)) if rows else cls.of(np.empty((0, points, 2)))

    def in_order(self) -> Index:
        """The rows by image, then by falling score. Ties keep their order, as in pycocotools."""
        return np.lexsort([-self.score, self.image])
