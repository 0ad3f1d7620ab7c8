"""Intraclass correlations after Shrout and Fleiss (1979), with their 95% intervals.

A queue gives different targets to different raters, so the table has gaps. The mean squares are therefore
Henderson's: each factor is adjusted for the other. On a complete table they are the classical ones.
"""

from dataclasses import dataclass

import numpy as np

from acumark.agreement import figures as why
from acumark.agreement.figures import Figures, figures
from acumark.points import Array
from acumark.ratings import Index, ratio

FORMS = ("1,1", "2,1", "3,1", "1,k", "2,k", "3,k")
MIN_TARGETS = 3


@dataclass(frozen=True)
class Squares:
    """A mean square, its degrees of freedom, and how many values stand behind each level."""

    mean: float
    df: int
    size: float = 1


def icc(table: Array) -> dict[str, Figures]:
    """Each form's `value` and `interval`, for a table of targets by raters with NaN in its gaps."""
    target, rater = np.indices(table.shape).reshape(2, -1)
    return icc_of(table.ravel(), target, rater)


def icc_of(values: Array, target: Index, rater: Index) -> dict[str, Figures]:
    known = ~np.isnan(values)
    known &= np.bincount(target, known)[target] > 1
    sizes = np.bincount(target[known])
    squares = (
        _mean_squares(values[known], target[known], rater[known])
        if np.count_nonzero(sizes) >= MIN_TARGETS
        else None
    )
    if squares is None:
        return {form: figures(value=why.FEW_TARGETS, interval=why.FEW_TARGETS) for form in FORMS}
    unadjusted, within, targets, raters, error = squares
    k = sizes[sizes > 0].mean()
    with np.errstate(divide="ignore", invalid="ignore"):
        singles = {
            "1": _from_ratio(unadjusted, within),
            "2": _absolute(targets, raters, error),
            "3": _from_ratio(targets, error),
        }
    if unadjusted.mean + within.mean < 1e-18:
        singles = {case: np.full(3, np.nan) for case in singles}
    forms = {f"{case},1": _figures(single, single) for case, single in singles.items()}
    # Spearman and Brown's step up to the mean of k raters has a pole at -1 / (k - 1).
    return forms | {
        f"{case},k": _figures(ratio(k * single, 1 + (k - 1) * single), single)
        for case, single in singles.items()
    }


def _mean_squares(values: Array, target: Index, rater: Index) -> tuple[Squares, ...] | None:
    """Between and within targets, ignoring raters; then targets, raters and error of the two-way model."""
    from scipy.sparse import csr_array  # slow to load

    values, total = values - values.mean(), len(values)
    per_target, per_rater = np.bincount(target), np.bincount(rater)
    n, k = int(np.count_nonzero(per_target)), int(np.count_nonzero(per_rater))
    off_target = values - ratio(np.bincount(target, values), per_target)[target]
    off_rater = values - ratio(np.bincount(rater, values), per_rater)[rater]
    weighted = csr_array((per_target[target] ** -0.5, (target, rater)))
    sums = np.bincount(rater, off_target)
    effects, _misfit, found_rank, _singular = np.linalg.lstsq(
        np.diag(per_rater) - (weighted.T @ weighted).toarray(), sums, 1e-9
    )
    rank = int(found_rank)
    within, by_raters = off_target @ off_target, max(effects @ sums, 0)
    residual, df_error, df_targets = max(within - by_raters, 0), total - n - rank, n + rank - k
    if min(df_error, df_targets) < 1:
        return None
    return (
        Squares(
            (values @ values - within) / (n - 1), n - 1, (total - per_target @ per_target / total) / (n - 1)
        ),
        Squares(within / (total - n), total - n),
        Squares(max(off_rater @ off_rater - residual, 0) / df_targets, df_targets, (total - k) / df_targets),
        Squares(by_raters / rank, rank, (total - n) / rank),
        Squares(residual / df_error, df_error),
    )


def _bounded(between: Squares, df_noise: float | Array) -> Array:
    """The mean square, then its lower and upper bound."""
    from scipy.special import fdtri  # slow to load

    return between.mean * np.array(
        [1, 1 / fdtri(between.df, df_noise, 0.975), fdtri(df_noise, between.df, 0.975)]
    )


def _from_ratio(between: Squares, noise: Squares) -> Array:
    scaled = _bounded(between, noise.df)
    return (scaled - noise.mean) / (scaled + (between.size - 1) * noise.mean)


def _absolute(targets: Squares, raters: Squares, error: Squares) -> Array:
    k, n = targets.size, raters.size

    def correlation(between: Array) -> Array:
        return (between - error.mean) / (between + (k - 1) * error.mean + k * (raters.mean - error.mean) / n)

    value = correlation(np.array(targets.mean))
    # Satterthwaite's degrees of freedom for the mix of rater and error variance.
    a, b = k * value * raters.mean, (n * (1 + (k - 1) * value) - k * value) * error.mean
    return correlation(_bounded(targets, (a + b) ** 2 / (a**2 / raters.df + b**2 / error.df)))


def _figures(values: Array, single: Array) -> Figures:
    def missing(part: slice) -> why.Undefined:
        return why.BELOW_THE_POLE if np.isfinite(single[part]).all() else why.NO_VARIATION

    return figures(
        value=float(values[0]) if np.isfinite(values[0]) else missing(slice(1)),
        interval=values[1:].tolist() if np.isfinite(values).all() else missing(slice(None)),
    )
