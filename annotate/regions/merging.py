"""The regions' part of a consensus row, with the reviewers' decisions laid over it."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from acumark.consensus import Part
from acumark.points import Array
from acumark.regions import merging, runs
from acumark.regions.comparing import dice
from acumark.regions.merging import MergedRegion, Vote
from acumark.regions.outlines import Outline, Regions, from_rings, to_rings
from annotate.marks import Mark
from annotate.models import Decision
from annotate.ratings import Loaded
from annotate.regions import reading

SAMPLE = 300
"""The targets on which the limits are measured."""


class Ballot(NamedTuple):
    """One target's annotations, and by region its raters' votes."""

    drawn: reading.Drawn
    votes: dict[str, list[Vote | None]]


class Shown(NamedTuple):
    """One rater's regions on the review screen."""

    regions: list[Mark]
    rounds: list[list[Mark]]


def usual_limits(loaded: Loaded) -> Array:
    names = loaded.scheme.region_names
    if not names:
        return np.empty(0)
    gaps = [list[float]() for _name in names]
    compared, swayed = reading.comparable(loaded)
    for drawn in reading.read(loaded, reading.evenly(compared, SAMPLE)):
        for own, votes in zip(gaps, drawn.without(swayed, names).votes(loaded).values(), strict=True):
            own += merging.gaps(votes)
    return np.array([merging.usual_limit(own) for own in gaps])


class RegionMerger:
    """Targets go by their places in `loaded`."""

    def __init__(self, loaded: Loaded, usual: Array) -> None:
        self.loaded = loaded
        self.limits = dict(zip(loaded.scheme.region_names, map(merging.bounded, usual.tolist()), strict=True))
        self._merged: dict[int, dict[str, MergedRegion]] = {}
        self._last: Ballot | None = None

    def prepare(self, places: Iterable[int]) -> None:
        """Merge these targets, and forget any others. It is slow, so callers do it before they take locks."""
        if self.limits:
            self._merged = {drawn.place: self._merge(drawn) for drawn in reading.read(self.loaded, places)}

    def merged(self, place: int) -> dict[str, MergedRegion]:
        """The regions that some rater was asked for."""
        if self.limits and place not in self._merged:
            self._merged[place] = self._merge(next(reading.read(self.loaded, [place])))
        return self._merged.get(place, {})

    def ballot(self, place: int) -> Ballot:
        if self._last is None or self._last.drawn.place != place:
            drawn = next(reading.read(self.loaded, [place]))
            self._last = Ballot(drawn, drawn.votes(self.loaded))
        return self._last

    def _merge(self, drawn: reading.Drawn) -> dict[str, MergedRegion]:
        self._last = Ballot(drawn, drawn.votes(self.loaded))
        return {
            name: merging.merge(votes, self.limits[name], drawn.size)
            for name, votes in self._last.votes.items()
            if any(votes)
        }

    def of_some(self, place: int, name: str, kept: Sequence[bool]) -> tuple[Outline, list[bool]]:
        """The consensus of the kept raters alone, and for each rater whether they make it up."""
        drawn, votes = self.ballot(place)
        chosen = [vote if keep else None for vote, keep in zip(votes[name], kept, strict=True)]
        outline = merging.merge(chosen, self.limits[name], drawn.size).outline
        return outline, [vote is not None and vote.is_drawn == bool(outline) for vote in chosen]

    def has_moved(self, place: int, decision: Decision, raters: Sequence[int]) -> bool:
        """Whether the raters who made up the decision now lie beyond the limit from it."""
        now = self.of_some(place, decision.point, [rater in decision.raters for rater in raters])[0]
        gap = 1 - dice(runs.of_outline(now), runs.of_outline(from_rings(decision.rings or [])))
        return gap > self.limits[decision.point]

    def gap(self, place: int, regions: Regions, names: Iterable[str]) -> float:
        """How far an annotation lies from the consensus on these regions, in multiples of their limits."""
        merged = self.merged(place)
        overlaps = {
            name: dice(runs.of_outline(regions[name]), runs.of_outline(merged[name].outline))
            for name in names
            if name in regions and name in merged
        }
        return float(np.nansum([(1 - overlap) / self.limits[name] for name, overlap in overlaps.items()]))

    def shown(self, place: int, truth: Regions) -> tuple[list[Mark], list[Shown]]:
        """For the review screen: the consensus, and each rater's regions."""
        if not self.limits:
            return [], [Shown([], [])] * len(self.loaded.raters)
        merged, (drawn, votes) = self.merged(place), self.ballot(place)
        pixels = {name: runs.of_outline(outline, drawn.size) for name, outline in truth.items()}
        raters = [
            Shown(
                [
                    _mark(name, vote.outline, dice(vote.pixels, pixels[name]))
                    for name in truth
                    if (vote := votes[name][at])
                ],
                [
                    [{"name": name, "rings": to_rings(outline)} for name, outline in one.items()]
                    for one in (rounds if len(rounds) > 1 else ())
                ],
            )
            for at, rounds in enumerate(drawn.by_rater(self.loaded))
        ]
        means = {name: region.dice for name, region in merged.items()}
        return [_mark(name, outline, means.get(name, math.nan)) for name, outline in truth.items()], raters

    def parts(self, place: int, raters: int) -> np.ndarray:
        """(raters, regions)"""
        merged, unasked = self.merged(place), [Part.NOT_PLACED] * raters
        columns = [merged[name].parts if name in merged else unasked for name in self.limits]
        return np.array(columns, np.uint8).reshape(-1, raters).T


def _mark(name: str, outline: Outline, overlap: float) -> Mark:
    return {"name": name, "rings": to_rings(outline), "dice": None if math.isnan(overlap) else overlap}
