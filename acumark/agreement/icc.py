"""Intraclass correlations after Shrout and Fleiss (1979), with their 95% intervals."""

from collections import Counter

import numpy as np
from scipy.special import fdtri

from acumark.agreement import figures as why
from acumark.agreement.figures import Figures, figures
from acumark.points import Array
from acumark.ratings import Index

FORMS = ("1,1", "2,1", "3,1", "1,k", "2,k", "3,k")
MIN_TARGETS = 3


def icc(table: Array) -> dict[str, Figures]:
    """Each form's `value` and `interval`, for a table of targets by raters. Rows with a gap are left out."""
    table = table[~np.isnan(table).any(axis=1)]
    n, k = table.shape
    if n < MIN_TARGETS or k < 2:
        return {form: figures(value=why.FEW_TARGETS, interval=why.FEW_TARGETS) for form in FORMS}
    table = table - table.mean()
    rows, columns = table.mean(axis=1, keepdims=True), table.mean(axis=0)
    between_targets, between_raters = k * (rows**2).sum() / (n - 1), n * (columns**2).sum() / (k - 1)
    within = ((table - rows) ** 2).sum() / (n * (k - 1))
    error = ((table - rows - columns) ** 2).sum() / ((n - 1) * (k - 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        singles = {
            "1": _from_ratio(between_targets, within, n - 1, n * (k - 1), k),
            "2": _absolute(between_targets, between_raters, error, n, k),
            "3": _from_ratio(between_targets, error, n - 1, (n - 1) * (k - 1), k),
        }
        forms = {f"{case},1": single for case, single in singles.items()}
        forms |= {f"{case},k": k * single / (1 + (k - 1) * single) for case, single in singles.items()}
    varies = between_targets + within > 1e-18
    return {form: _figures(values if varies else np.full(3, np.nan)) for form, values in forms.items()}


def largest_block(target: Index, rater: Index) -> Index:
    """Row numbers, as targets by raters, for the set of raters that fills the largest complete table.

    A queue gives different targets to different raters, and ICC needs every cell.
    """
    rows = np.full((target.max(initial=-1) + 1, rater.max(initial=-1) + 1), -1)
    rows[target, rater] = np.arange(len(target))
    teams = Counter(tuple(np.flatnonzero(row).tolist()) for row in rows >= 0)
    candidates = [list(team) for team, _count in teams.most_common(200) if len(team) > 1]
    blocks = (rows[:, team][(rows[:, team] >= 0).all(axis=1)] for team in candidates)
    return max(
        blocks, key=lambda block: (len(block) >= MIN_TARGETS, block.size), default=np.empty((0, 0), np.intp)
    )


def _from_ratio(between: float, noise: float, df_between: int, df_noise: int, k: int) -> Array:
    """The estimate, then its lower and upper bound."""
    scaled = between * np.array(
        [1, 1 / fdtri(df_between, df_noise, 0.975), fdtri(df_noise, df_between, 0.975)]
    )
    return (scaled - noise) / (scaled + (k - 1) * noise)


def _absolute(targets: float, raters: float, error: float, n: int, k: int) -> Array:
    value = (targets - error) / (targets + (k - 1) * error + k * (raters - error) / n)
    # Satterthwaite's degrees of freedom for the mix of rater and error variance.
    a, b = k * value * raters, (n * (1 + (k - 1) * value) - k * value) * error
    df = (k - 1) * (n - 1) * (a + b) ** 2 / ((n - 1) * a**2 + b**2)
    scaled = targets * np.array([1, 1 / fdtri(n - 1, df, 0.975), fdtri(df, n - 1, 0.975)])
    bounds = n * (scaled - error) / (k * raters + (k * n - k - n) * error + n * scaled)
    return np.array([value, *bounds[1:]])


def _figures(values: Array) -> Figures:
    return figures(
        value=float(values[0]) if np.isfinite(values[0]) else why.NO_VARIATION,
        interval=values[1:].tolist() if np.isfinite(values).all() else why.NO_VARIATION,
    )
