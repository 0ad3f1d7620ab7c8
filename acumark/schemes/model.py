"""What a project asks its raters to place."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from acumark.catalogue import read, split_side

Pair = tuple[str, str]


@dataclass(frozen=True)
class Point:
    name: str
    landmark: bool = False
    """An anatomical landmark, from which an indirect dataset derives the other points."""
    hint: Mapping[str, str] = field(default_factory=dict)
    """Where to find the point, by language: `en` and `zh`."""
    tolerance_mm: float | None = None
    reference: tuple[float, float] | None = None
    """Place on the scheme's picture, as shares of its width and height."""


@dataclass(frozen=True)
class Region:
    """An area that raters outline. Its name is the user's own: the catalogue lists points only."""

    name: str
    hint: Mapping[str, str] = field(default_factory=dict)
    """Where the region lies, by language: `en` and `zh`."""


@dataclass(frozen=True)
class Scheme:
    points: tuple[Point, ...]
    """Empty in a scheme of regions alone."""
    name: str = "points"
    pairs: tuple[Pair, ...] = ()
    """Left and right partners beyond those that `_L` and `_R` give: two points, or two regions."""
    lines: tuple[Pair, ...] = ()
    normalise: Pair | None = None
    picture: str | None = None
    """The reference picture: the name of a built-in one, or a data URL."""
    rules: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """The scheme's own rules, by the name of their point. `acumark.rules.for_scheme` adds built-in ones."""
    detector: str | None = None
    """Whose landmarks those rules stand on: `hand`, `face` or `body`. With None, the scheme's other points."""
    regions: tuple[Region, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(point.name for point in self.points)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    @cached_property
    def landmarks(self) -> tuple[str, ...]:
        return tuple(point.name for point in self.points if point.landmark)

    @cached_property
    def all_pairs(self) -> tuple[Pair, ...]:
        """Every (left, right) pair of points."""
        return self._pairs_among(self.index)

    @cached_property
    def region_names(self) -> tuple[str, ...]:
        return tuple(region.name for region in self.regions)

    @cached_property
    def all_names(self) -> tuple[str, ...]:
        """The points, then the regions."""
        return self.names + self.region_names

    @cached_property
    def region_pairs(self) -> tuple[Pair, ...]:
        return self._pairs_among(dict.fromkeys(self.region_names))

    @cached_property
    def region_mirror(self) -> dict[str, str] | None:
        """For each region, the one that it becomes in a mirror. None if a sided region lacks its partner."""
        partner = dict(self.region_pairs) | {right: left for left, right in self.region_pairs}
        if any(name not in partner and split_side(name)[1] for name in self.region_names):
            return None
        return {name: partner.get(name, name) for name in self.region_names}

    def _pairs_among(self, names: Collection[str]) -> tuple[Pair, ...]:
        by_suffix = [(name, f"{name[:-2]}_R") for name in names if name.endswith("_L")]
        pairs: dict[frozenset[str], Pair] = {}
        for pair in (*by_suffix, *self.pairs):
            if pair[1] in names:
                pairs.setdefault(frozenset(pair), pair)
        return tuple(pairs.values())

    @cached_property
    def mirror_order(self) -> tuple[int, ...] | None:
        """For each point, the one that it becomes in a mirror. None if a sided point lacks its partner."""
        partner = dict(self.all_pairs) | {right: left for left, right in self.all_pairs}
        if any(name not in partner and _is_sided(name) for name in self.names):
            return None
        return tuple(self.index[partner.get(name, name)] for name in self.names)

    @property
    def normalising_pair(self) -> tuple[int, int] | None:
        if self.normalise is None:
            return None
        return self.index[self.normalise[0]], self.index[self.normalise[1]]


def _is_sided(name: str) -> bool:
    """Whether a mirror turns this point into another one, as it does `left_eye`, Jinjin and Sishencong."""
    points = read(name).candidates
    return bool(split_side(name)[1]) or any(point.sides in ("left", "right", "group") for point in points)
