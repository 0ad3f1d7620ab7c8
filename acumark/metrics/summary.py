"""From errors to figures. Means are over the predicted points; in every rate, a missing point is a failure."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from acumark.agreement.distances import EVERY, WITHIN_MM, Selection
from acumark.agreement.figures import Figures
from acumark.metrics.errors import Errors
from acumark.points import Array
from acumark.ratings import Flags, ratio
from acumark.resampling import Resampler, Sums

PCK_WITHIN = 0.05
FAILS_BEYOND = 0.1
"""Both are shares of the normalising length. The AUC runs up to the second."""
CURVE_STEPS = np.arange(101) / 500
BOX = (0.05, 0.25, 0.5, 0.75, 0.95)
WHOLE = (EVERY, EVERY)


def mean(sums: Sums) -> float | None:
    totals, counts = sums
    return float(totals.sum() / counts.sum()) if counts.any() else None


def predicted(errors: Array) -> Array:
    return np.where(np.isinf(errors), np.nan, errors)


def credit(errors: Errors) -> Array:
    """Each point's part in the AUC: 1 on the spot, falling to 0 where it fails or is missing."""
    return np.maximum(1 - errors.shares / FAILS_BEYOND, 0)


def summarise(errors: Errors, selections: Sequence[Selection] = (WHOLE,)) -> list[Figures]:
    """Figures for each selection, which is an index of rows and one of points. What is undefined is None."""
    resampler = Resampler(errors.subject)
    summaries = [_counts(errors, *selection) for selection in selections]
    for in_mm, name, values in _measures(errors):
        wanted = [
            (
                summary["mm"] if in_mm else summary,
                resampler.sums(values[rows][:, columns], rows, name == "nme"),
            )
            for summary, (rows, columns) in zip(summaries, selections, strict=True)
            if summary["mm"] or not in_mm
        ]
        intervals = resampler.intervals(sums for _figures, sums in wanted)
        for (figures, sums), interval in zip(wanted, intervals, strict=True):
            figures[name], figures["intervals"][name] = mean(sums), interval
    return summaries


def curve(errors: Errors, steps: Array = CURVE_STEPS) -> list[float]:
    """The PCK at each of these shares of the normalising length."""
    shares = np.sort(errors.shares[~np.isnan(errors.shares)])
    return (np.searchsorted(shares, steps, "right") / len(shares)).round(5).tolist() if len(shares) else []


def failed_targets(errors: Errors) -> float | None:
    """The failure rate as face alignment has it: the share of targets whose NME is too large or incomplete."""
    nme = ratio(np.nansum(errors.shares, axis=1), (~np.isnan(errors.shares)).sum(axis=1))
    known = nme[~np.isnan(nme)]
    return float((known > FAILS_BEYOND).mean()) if len(known) else None


def standing(figures: Figures) -> tuple[float, int, float, float]:
    """Sorts the better model first. Leaving a point or a region out can only make this worse."""
    auc, error, dice = figures["auc"], figures["mean_error"], (figures.get("regions") or {}).get("dice")
    return -round(auc or 0, 9), figures["missing"], round(error or 0, 9), -round(dice or 0, 9)


def _measures(errors: Errors) -> Iterable[tuple[bool, str, Array]]:
    """Every figure is the mean of a value that each point has."""

    def share(of: Array, holds: Flags) -> Array:
        return np.where(np.isnan(of), np.nan, holds)

    yield False, "mean_error", predicted(errors.px)
    yield False, "nme", predicted(errors.shares)
    yield False, "pck", share(errors.shares, errors.shares <= PCK_WITHIN)
    yield False, "failure_rate", share(errors.shares, errors.shares > FAILS_BEYOND)
    yield False, "auc", credit(errors)
    yield True, "mean_error", predicted(errors.mm)
    for limit in WITHIN_MM:
        yield True, f"within_{limit}", share(errors.mm, errors.mm <= limit)


def _counts(errors: Errors, rows: Any, columns: Any) -> Figures:
    def of(values: Array) -> Figures:
        asked, known = ~np.isnan(values), values[np.isfinite(values)]
        used = asked.any(axis=1)
        return {
            "targets": len(np.unique(errors.target[rows][used])),
            "subjects": len(np.unique(errors.subject[rows][used])),
            "count": int(asked.sum()),
            "missing": int(asked.sum()) - len(known),
            "rmse": float(np.sqrt((known**2).mean())) if len(known) else None,
            "quantiles": np.quantile(known, BOX).tolist() if len(known) else None,
            "intervals": {},
        }

    in_mm = of(errors.mm[rows][:, columns])
    return of(errors.px[rows][:, columns]) | {"mm": in_mm if in_mm["count"] else None}
