"""A model's errors in three dimensions."""

from dataclasses import replace

import numpy as np

from acumark.agreement.distances import EVERY
from acumark.agreement.figures import Figures
from acumark.metrics.errors import Errors
from acumark.metrics.summary import WHOLE, summarise
from acumark.points import Array
from acumark.ratings import lengths


def in_3d(errors: Errors, truth: Array, predicted: Array) -> list[Figures | None]:
    """For all points, then for each. Positions are millimetres, and NaN where there is none.

    A prediction on a hole is missing, so that no model gains by it. A truth on a hole is not scored.
    """
    distances = lengths(predicted - truth)
    distances[np.isnan(distances) & ~np.isnan(truth[..., 0])] = np.inf
    selections = [WHOLE, *((EVERY, [column]) for column in range(truth.shape[1]))]
    return [figures["mm"] for figures in summarise(replace(errors, mm=distances), selections)]
