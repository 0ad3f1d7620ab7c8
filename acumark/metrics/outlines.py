"""How well a model draws regions: overlap, the distance between boundaries, and COCO's precision for masks."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from acumark.agreement.distances import EVERY, Selection
from acumark.agreement.figures import Figures
from acumark.formats import areas
from acumark.metrics.inputs import UNLABELLED
from acumark.metrics.precision import THRESHOLDS, by_threshold, interpolated
from acumark.metrics.summary import WHOLE, mean
from acumark.points import Array
from acumark.ratings import Flags, Index
from acumark.regions import Outline, Regions, comparing, majority, runs
from acumark.regions.outlines import Size
from acumark.resampling import Resampler

MAX_DETECTIONS = 100
"""For each image and region, as in pycocotools."""
MEASURES = ("dice", "iou", "boundary", "boundary_p95", "boundary_mm")


@dataclass(frozen=True)
class RegionTruth:
    """A row for each target."""

    regions: Sequence[Regions]
    names: Sequence[str]
    sizes: Sequence[Size]
    image: Index
    subject: Index
    mm_per_px: Array

    @classmethod
    def of(
        cls,
        regions: Sequence[Regions],
        size: ArrayLike,
        names: Sequence[str] = (),
        *,
        image: ArrayLike | None = None,
        subject: ArrayLike | None = None,
        mm_per_px: ArrayLike = np.nan,
    ) -> Self:
        """As `Truth.of`. `size` is a width and height, or a row for each target."""
        shape = (len(regions), 2)
        images = np.arange(len(regions)) if image is None else np.asarray(image, np.intp)
        return cls(
            regions,
            names or list(dict.fromkeys(name for each in regions for name in each)),
            [(width, height) for width, height in np.broadcast_to(size, shape).tolist()],
            images,
            np.unique(images if subject is None else np.asarray(subject), return_inverse=True)[1],
            np.broadcast_to(np.asarray(mm_per_px, float), shape),
        )


class Segment(NamedTuple):
    """One region that a model reports."""

    image: int
    name: str
    outline: Outline
    score: float = 1.0
    target: int = UNLABELLED
    """The row of the truth that it is about, or UNLABELLED to have it matched by position."""


@dataclass(frozen=True)
class ScoredRegions:
    figures: Figures
    """With each region's under `by_name`."""
    groups: list[Figures]
    dice: Array
    """(targets, regions); 0 where the region is missing, and NaN where the truth has none."""
    predicted: list[Regions]


def evaluate_regions(
    truth: RegionTruth, segments: Iterable[Segment], groups: Sequence[Index] = ()
) -> ScoredRegions:
    """`groups` are sets of targets that get figures of their own."""
    found, rows_in = defaultdict(list), defaultdict(list)
    for segment in sorted(segments, key=lambda segment: -segment.score):
        found[segment.image, segment.name].append(segment)
    for row, image in enumerate(truth.image.tolist()):
        rows_in[image].append(row)
    values = np.full((len(MEASURES), len(truth.regions), len(truth.names)), np.nan)
    predicted: list[Regions] = [{} for _row in truth.regions]
    precisions = []
    for column, name in enumerate(truth.names):
        scores, hits = [], [np.empty((len(THRESHOLDS), 0), bool)]
        for image in sorted(rows_in):
            contest = _Contest(truth, rows_in[image], name, found[image, name][:MAX_DETECTIONS])
            scores += [segment.score for segment in contest.segments]
            hits.append(contest.hits())
            for row, true, at in zip(contest.rows, contest.true, contest.answers(), strict=True):
                answer = true[:0] if at is None else contest.drawn[at]
                values[:, row, column] = _measures(true, answer, truth.mm_per_px[row])
                predicted[row] |= {} if at is None else {name: contest.segments[at].outline}
        ranked = np.hstack(hits)[:, np.argsort(np.negative(scores), kind="stable")]
        count = int((~np.isnan(values[0, :, column])).sum())
        precisions.append([interpolated(each, count) for each in ranked] if count else [])
    figures, by_group = _report(values, truth.subject, truth.names, groups)
    for own, precision in zip(figures["by_name"].values(), precisions, strict=True):
        own |= _precision([precision])
    surplus = sum(map(len, found.values())) - sum(map(len, predicted))
    return ScoredRegions(
        figures | _precision(precisions) | {"surplus": surplus}, by_group, values[0], predicted
    )


def against_the_others(truth: RegionTruth, drawings: Sequence[Sequence[Regions]]) -> Figures | None:
    """The raters of each target, each scored against the majority of the others. None if no two shared a region."""
    rows = [row for row, raters in enumerate(drawings) for _rater in raters]
    values = np.full((len(MEASURES), len(rows), len(truth.names)), np.nan)
    places = ((row, rater) for row, raters in enumerate(drawings) for rater in range(len(raters)))
    for at, (row, rater) in enumerate(places):
        others, size = list(drawings[row]), truth.sizes[row]
        own = others.pop(rater)
        for column, name in enumerate(truth.names):
            agreed = majority([each[name] for each in others if name in each], size)
            if name in own and truth.regions[row].get(name) and len(true := runs.of_outline(agreed, size)):
                values[:, at, column] = _measures(
                    true, runs.of_outline(own[name], size), truth.mm_per_px[row]
                )
    figures, _groups = _report(values, truth.subject[rows], truth.names)
    return figures if figures["count"] else None


class _Contest:
    """One region in one image: the targets that have it, and the model's tries, the highest score first."""

    def __init__(self, truth: RegionTruth, rows: list[int], name: str, segments: list[Segment]) -> None:
        size, self.segments = truth.sizes[rows[0]], segments
        pixels = {row: runs.of_outline(truth.regions[row].get(name, []), size) for row in rows}
        self.rows = [row for row in rows if len(pixels[row])]
        self.true, self.outlines = (
            [pixels[row] for row in self.rows],
            [truth.regions[r][name] for r in self.rows],
        )
        self.drawn = [runs.of_outline(segment.outline, size) for segment in segments]
        overlaps = [_iou(true, drawn) for drawn in self.drawn for true in self.true]
        self.ious = np.reshape(overlaps, (len(segments), len(self.rows)))

    def hits(self) -> Flags:
        """For each threshold and try, whether it finds a target that no better-scored one has taken."""
        hits = np.zeros((len(THRESHOLDS), len(self.segments)), bool)
        taken = np.zeros((len(THRESHOLDS), len(self.rows)), bool)
        for at in np.flatnonzero((self.ious >= THRESHOLDS[0]).any(axis=1)):
            free = np.where(taken, -1, self.ious[at])
            best = (
                len(self.rows) - 1 - free[:, ::-1].argmax(axis=1)
            )  # among equals, pycocotools takes the last
            hits[:, at] = free.max(axis=1) >= THRESHOLDS
            taken[hits[:, at], best[hits[:, at]]] = True
        return hits

    def answers(self) -> list[int | None]:
        """Each target's try. Labelled ones choose first, then those that touch a target, each in order of score."""
        chosen: list[int | None] = [None] * len(self.rows)
        touches = self.ious.sum(axis=1) > 0
        tries = [at for at, drawn in enumerate(self.drawn) if len(drawn)]
        for at in sorted(tries, key=lambda at: (self.segments[at].target == UNLABELLED, not touches[at])):
            if (place := self._meant(at)) is not None and chosen[place] is None:
                chosen[place] = at
        return chosen

    def _meant(self, at: int) -> int | None:
        segment = self.segments[at]
        if segment.target != UNLABELLED or not self.rows:
            return self.rows.index(segment.target) if segment.target in self.rows else None
        if self.ious[at].any():
            return int(self.ious[at].argmax())
        return areas.nearest([np.vstack(outline) for outline in self.outlines], areas.middle(segment.outline))


def _iou(a: runs.Runs, b: runs.Runs) -> float:
    shared = runs.count_shared(a, b)
    return shared / (runs.count(a) + runs.count(b) - shared)


def _measures(true: runs.Runs, drawn: runs.Runs, scale: Array) -> list[float]:
    if not len(drawn):
        return [0, 0, math.nan, math.nan, math.nan]
    distance, p95, _largest = comparing.distances(comparing.border(true), comparing.border(drawn))
    in_mm = distance * scale[0]
    if abs(scale[0] - scale[1]) > 0:
        in_mm = comparing.distances(*(comparing.border(each, scale.tolist()) for each in (true, drawn)))[0]
    return [comparing.dice(true, drawn), _iou(true, drawn), distance, p95, in_mm]


def _precision(by_region: Sequence[Sequence[tuple[float, float]]]) -> dict[str, float | None]:
    """The mean over the regions that the truth has."""
    known = [each for each in by_region if each]
    return by_threshold(np.mean(known, axis=0) if known else None)


def _report(
    values: Array, subjects: Index, names: Sequence[str], groups: Sequence[Index] = ()
) -> tuple[Figures, list[Figures]]:
    by_name = [(EVERY, [column]) for column in range(len(names))]
    selections: list[Selection] = [WHOLE, *by_name, *((rows, EVERY) for rows in groups)]
    resampler = Resampler(subjects)
    whole, *parts = (_summary(values[:, rows][..., columns], rows, resampler) for rows, columns in selections)
    return whole | {"by_name": dict(zip(names, parts, strict=False))}, parts[len(names) :]


def _summary(values: Array, rows: Index | slice, resampler: Resampler) -> Figures:
    sums = [resampler.sums(each, rows) for each in values]
    count, answered = (int((~np.isnan(values[MEASURES.index(key)])).sum()) for key in ("dice", "boundary"))
    return {
        "count": count,
        "missing": count - answered,
        **dict(zip(MEASURES, map(mean, sums), strict=True)),
        "intervals": dict(zip(MEASURES, resampler.intervals(sums), strict=True)),
    }
