"""Whether one model is better than another on the same targets, or only luckier in its subjects."""

import math

import numpy as np

from acumark.agreement.figures import Figures
from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.metrics.errors import Errors
from acumark.metrics.summary import credit, mean, predicted
from acumark.points import Array
from acumark.resampling import Resampler

EXACT_UP_TO = 14
DRAWN_UP_TO = 500
"""Subjects. Beyond that, the sum of the flipped differences is taken to be normal."""
DRAWS = 9999


def compare(first: Errors, second: Errors) -> Figures:
    """First minus second. The AUC counts missing points; the mean errors use the points that both give."""
    if not np.array_equal(np.isnan(first.px), np.isnan(second.px)):
        raise Refusal(_("Only models that were scored on the same targets can be compared."))
    resampler = Resampler(first.subject)
    differences = {
        "auc": credit(first) - credit(second),
        "mean_error": predicted(first.px) - predicted(second.px),
        "mean_error_mm": predicted(first.mm) - predicted(second.mm),
    }
    if first.dice is not None and second.dice is not None:
        differences["dice"] = first.dice - second.dice
    sums = [resampler.sums(values) for values in differences.values()]
    return {
        name: {
            "difference": mean((totals, counts)),
            "interval": interval,
            "p": sign_flip(totals[counts > 0]) if counts.any() else None,
            "subjects": int(np.count_nonzero(counts)),
        }
        for name, (totals, counts), interval in zip(differences, sums, resampler.intervals(sums), strict=True)
    }


def sign_flip(differences: Array) -> float:
    """The two-sided p-value of a permutation test: were the models alike, each subject could swap them."""
    differences = differences[differences != 0]
    count, observed = len(differences), abs(differences.sum())
    if count > DRAWN_UP_TO:
        return math.erfc(observed / math.sqrt(2 * differences @ differences))
    if count <= EXACT_UP_TO:
        flips = np.arange(2**count)[:, None] >> np.arange(count) & 1
    else:  # the first row is the outcome that was seen, so that p is never zero
        flips = np.random.default_rng(0).integers(2, size=(DRAWS + 1, count), dtype=np.int8)
        flips[0] = 0
    return float((np.abs((1 - 2 * flips) @ differences) >= observed * (1 - 1e-9)).mean())
