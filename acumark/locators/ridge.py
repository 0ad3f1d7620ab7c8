"""Ridge regression, with the penalty given as a multiple of the inputs' mean variance."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from acumark.locators.descriptors import Floats


def solve_ridge(covariance: Floats, targets: Floats, shrinkage: float) -> Floats:
    penalised = covariance.copy()
    # The constant keeps blank images, whose covariance is zero, solvable.
    penalised[np.diag_indices_from(penalised)] += shrinkage * covariance.diagonal().mean() + 1e-4
    return cho_solve(cho_factor(penalised, overwrite_a=True, check_finite=False), targets, check_finite=False)


def fit_ridge(batches: Iterable[tuple[Floats, Floats]], shrinkage: float) -> Floats:
    """Weights of several regressions at once, from batches shaped (regressions, samples, values).

    The last input is 1, and its weight is not penalised. A sample whose inputs are all 0 does not count.
    """
    gram: Any = 0
    cross: Any = 0
    for x, y in batches:
        gram += x.swapaxes(1, 2) @ x
        cross += x.swapaxes(1, 2) @ y
    return np.array([_solve(*sums, shrinkage) for sums in zip(gram, cross, strict=True)])


def _solve(gram: Floats, cross: Floats, shrinkage: float) -> Floats:
    count = max(float(gram[-1, -1]), 1)
    mean_x, mean_y = gram[-1, :-1] / count, cross[-1] / count
    covariance = gram[:-1, :-1] / count - np.outer(mean_x, mean_x)
    weights = solve_ridge(covariance, cross[:-1] / count - np.outer(mean_x, mean_y), shrinkage)
    return np.vstack([weights, mean_y - mean_x @ weights])
