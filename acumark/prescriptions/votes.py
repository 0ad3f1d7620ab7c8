"""Several raters' prescriptions for one case: their majority, and how far they agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, combinations
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from acumark.prescriptions.cases import overlap
from acumark.resampling import Resampler

Prescription = Sequence[str]


class Majority(NamedTuple):
    acupoints: tuple[str, ...]
    """Those of more than half of the raters, in the order in which they were first named."""
    tied: tuple[str, ...]
    """Those of exactly half."""
    iou: float | None
    """The mean over all pairs of raters."""

    @property
    def unsettled(self) -> bool:
        return bool(self.tied) or not self.acupoints


def majority(prescriptions: Sequence[Prescription]) -> Majority:
    votes, raters = Counter(chain.from_iterable(prescriptions)), len(prescriptions)
    pairs = [overlap(*pair).iou for pair in combinations(prescriptions, 2)]
    return Majority(
        tuple(point for point, count in votes.items() if 2 * count > raters),
        tuple(point for point, count in votes.items() if 2 * count == raters),
        fmean(pairs) if pairs else None,
    )


def agreement(cases: Iterable[Mapping[str, Prescription]]) -> dict[str, Any]:
    """Each case maps its raters to their prescriptions. `inter.mean` is over all pairs of raters and cases.

    An acupoint's figure is the share of pairs in which both chose it, of those in which either did.
    """
    of_cases: list[list[float]] = []
    of_pairs: dict[tuple[str, str], list[float]] = defaultdict(list)
    both, either = Counter[str](), Counter[str]()
    for case in (case for case in cases if len(case) > 1):
        of_cases.append([])
        for first, second in combinations(sorted(case), 2):
            of_cases[-1].append(iou := overlap(case[first], case[second]).iou)
            of_pairs[first, second].append(iou)
            both.update(set(case[first]) & set(case[second]))
            either.update({*case[first], *case[second]})
    of_raters: dict[str, list[float]] = defaultdict(list)
    for pair, values in of_pairs.items():
        for rater in pair:
            of_raters[rater] += values
    return {
        "unit": "iou",
        "cases": len(of_cases),
        "inter": _figures(list(chain.from_iterable(of_cases))) | {"interval": interval(of_cases)},
        "intra": _figures([]),
        "raters": {rater: {"inter": _figures(values)} for rater, values in sorted(of_raters.items())},
        "pairs": [{"raters": list(pair), **_figures(values)} for pair, values in sorted(of_pairs.items())],
        "points": {
            point: {"inter": {"mean": both[point] / count, "count": count}}
            for point, count in sorted(either.items())
        },
    }


def interval(grouped: Sequence[Sequence[float]]) -> list[float] | None:
    """95%, of the mean of all values, from resampling whole groups."""
    if not grouped:
        return None
    sums = np.array([sum(values) for values in grouped]), np.array([float(len(values)) for values in grouped])
    return next(Resampler(np.arange(len(grouped))).intervals([sums]))


def _figures(values: Sequence[float]) -> dict[str, Any]:
    return {"mean": fmean(values) if values else None, "count": len(values)}
