"""Agreement on regions. docs/regions.md defines each figure."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from acumark.agreement import figures as why
from acumark.agreement.distances import EVERY, Pairs, Selection
from acumark.agreement.figures import Figures, Undefined, figures
from acumark.i18n import gettext_noop
from acumark.points import Array
from acumark.ratings import Index
from acumark.regions import comparing, runs
from acumark.regions.outlines import Regions, Size
from acumark.resampling import Resampler

DRAWN, DICE, BOUNDARY = 0, 1, slice(2, 5)
COLUMNS = 5
"""For a pair and a region: how many of the two drew it, Dice, and the three boundary distances."""
DISTANCES = ("boundary_mean", "boundary_p95", "hausdorff")

NO_SECOND_RATER = Undefined(gettext_noop("No two raters have drawn this on the same target."))
NO_REPEAT = Undefined(gettext_noop("No rater has drawn this twice on the same target."))
NOT_SAMPLED = Undefined(gettext_noop("None of these pairs is in the sample for boundary distances."))


def compare_pairs(
    drawn: Sequence[Regions],
    pairs: Sequence[Sequence[int]],
    names: Sequence[str],
    size: Size | None = None,
    scale: Sequence[float] | None = None,
    boundaries: bool = True,
) -> Array:
    """(pairs, regions, COLUMNS) for the annotations of one target; NaN where a figure does not apply."""
    pixels = cache(lambda row, name: runs.of_outline(drawn[row][name], size))
    border = cache(lambda row, name: comparing.border(pixels(row, name), scale))
    values = np.full((len(pairs), len(names), COLUMNS), np.nan)
    for (left, right), of_pair in zip(pairs, values, strict=True):
        for name, found in zip(names, of_pair, strict=True):
            if name not in drawn[left] or name not in drawn[right]:
                continue
            a, b = pixels(left, name), pixels(right, name)
            found[DRAWN] = (len(a) > 0) + (len(b) > 0)
            if len(a) and len(b):
                found[DICE] = comparing.dice(a, b)
                if boundaries:
                    found[BOUNDARY] = comparing.distances(border(left, name), border(right, name))
    return values


def report(
    inter: Pairs, intra: Pairs, names: Sequence[str], raters: Sequence[str], subjects: Index, helped: Index
) -> Figures:
    """The pairs' `distances` are rows of `compare_pairs`. `subjects` has a number from 0 for each target.

    `helped` says for each inter pair how many of the two began from a proposal.
    """
    resampler = Resampler(subjects)

    def both(between: Mapping[Any, Selection], within: Mapping[Any, Selection]) -> dict[Any, Figures]:
        first = _summarise(inter, between, resampler, NO_SECOND_RATER)
        second = _summarise(intra, within, resampler, NO_REPEAT)
        return {key: {"inter": first[key], "intra": second[key]} for key in first}

    columns = {None: (EVERY, EVERY)} | {name: (EVERY, [at]) for at, name in enumerate(names)}
    by_region = both(columns, columns)
    rows = [
        {name: (pairs.involving(at), EVERY) for at, name in enumerate(raters)} for pairs in (inter, intra)
    ]
    by_rater = both(*rows)
    for rater, entry in by_rater.items():
        own = inter.distances[rows[0][rater][0], :, DICE]
        entry["regions"] = {
            name: figures(dice=_mean(own[:, at], NO_SECOND_RATER)) for at, name in enumerate(names)
        }
    couples = {
        (raters[a], raters[b]): (inter.involving(a, b), EVERY)
        for a, b in np.unique(inter.raters, axis=0).tolist()
    }
    by_pair = _summarise(inter, couples, resampler, NO_SECOND_RATER)
    by_help = {"unassisted": (helped == 0, EVERY), "assisted": (helped == 2, EVERY)}
    return {
        **by_region.pop(None),
        "assistance": _summarise(inter, by_help, resampler, NO_SECOND_RATER),
        "by_region": by_region,
        "by_rater": by_rater,
        "by_pair": [{"raters": sorted(key), "inter": by_pair[key]} for key in sorted(by_pair, key=sorted)],
    }


def dice_for_ranking(pairs: Pairs) -> Array:
    """(pairs, regions), with 0 where only one of the two drew the region."""
    return np.where(pairs.distances[..., DRAWN] == 1, 0, pairs.distances[..., DICE])


def _summarise(
    pairs: Pairs, selections: Mapping[Any, Selection], resampler: Resampler, empty: Undefined
) -> dict[Any, Figures]:
    intervals = resampler.intervals(
        resampler.sums(pairs.distances[rows][:, columns, DICE], pairs.target[rows])
        for rows, columns in selections.values()
    )
    return {
        key: _summary(pairs.distances[rows][:, columns].reshape(-1, COLUMNS), interval, empty)
        for (key, (rows, columns)), interval in zip(selections.items(), intervals, strict=True)
    }


def _summary(values: Array, interval: list[float] | None, empty: Undefined) -> Figures:
    both = values[values[:, DRAWN] == 2]
    dice, distances = both[:, DICE], both[:, BOUNDARY].T
    return figures(
        count=len(both),
        dice=_mean(dice, empty),
        interval=interval or (why.FEW_SUBJECTS if len(both) else empty),
        median=float(np.median(dice)) if len(both) else empty,
        iou=_mean(comparing.iou(dice), empty),
        boundary_count=int((~np.isnan(distances[0])).sum()),
        **{
            name: _mean(column, NOT_SAMPLED if len(both) else empty)
            for name, column in zip(DISTANCES, distances, strict=True)
        },
        asked=int((~np.isnan(values[:, DRAWN])).sum()),
        only_one=int((values[:, DRAWN] == 1).sum()),
    )


def _mean(values: Array, empty: Undefined) -> float | Undefined:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else empty
