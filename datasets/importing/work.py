"""One rater's or model's marks on one target, as an import compares and merges them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from acumark.formats import areas, positions
from acumark.points import ABSENT, UNASKED, VISIBLE, Array, blank, placed
from acumark.regions import Regions, bounds
from acumark.schemes import Scheme


@dataclass(frozen=True, slots=True)
class Work:
    scheme: Scheme
    points: Array
    """UNASKED where nothing is said of one."""
    regions: Regions

    @property
    def has_points(self) -> bool:
        return bool((self.points[:, 2] != UNASKED).any())

    @property
    def is_empty(self) -> bool:
        return not (placed(self.points).any() or any(self.regions.values()))

    def places(self) -> Array:
        """What tells one target from another: the points, then two corners of each region's box."""
        if not self.scheme.regions:
            return self.points
        corners = blank(2 * len(self.scheme.regions)).reshape(-1, 2, 3)
        for pair, name in zip(corners, self.scheme.region_names, strict=True):
            if outline := self.regions.get(name):
                pair[:, :2], pair[:, 2] = bounds([outline]).reshape(2, 2).cumsum(axis=0), VISIBLE
        return np.vstack([self.points, *corners])

    def completed(self) -> Self:
        """What a rater's file leaves out is absent, unless it has no points at all, or no regions."""
        points, regions = self.points, self.regions
        if self.has_points:
            points = np.column_stack([points[:, :2], np.maximum(points[:, 2], ABSENT)])
        if regions:
            regions = {name: regions.get(name, []) for name in self.scheme.region_names}
        return replace(self, points=points, regions=regions)

    def is_in(self, other: Self) -> bool:
        """Whether the other says all that this says."""
        given = self.points[:, 2] != UNASKED
        return same(self.points[given], other.points[given]) and all(
            name in other.regions and areas.same(outline, other.regions[name])
            for name, outline in self.regions.items()
        )

    def changes(self, other: Self) -> bool:
        """Whether it would move or remove a mark of the other."""
        both = (self.points[:, 2] != UNASKED) & placed(other.points)
        return not same(self.points[both], other.points[both]) or any(
            not areas.same(outline, other.regions[name])
            for name, outline in self.regions.items()
            if other.regions.get(name)
        )

    def over(self, earlier: Self) -> Self:
        """A rater's revision, in which what the file does not mention stays."""
        whole, given = self.completed(), self.points[:, 2:] != UNASKED
        points = np.where(given, self.points, earlier.points) if earlier.has_points else whole.points
        regions = earlier.regions | self.regions if earlier.regions else whole.regions
        return replace(self, points=points, regions=regions)

    def replacing(self, earlier: Self) -> Self:
        """A model's new prediction. Its points and its regions may come in different imports."""
        points = self.points if self.has_points else earlier.points
        return replace(self, points=points, regions=self.regions or earlier.regions)


def same(first: Array, second: Array) -> bool:
    return bool(np.allclose(first, second, rtol=0, atol=positions.SAME_WITHIN, equal_nan=True))
