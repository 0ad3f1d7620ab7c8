"""A model's whole report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from acumark.agreement.distances import EVERY
from acumark.agreement.figures import Figures
from acumark.metrics import matching
from acumark.metrics.errors import Errors
from acumark.metrics.inputs import Detections, Truth
from acumark.metrics.precision import average_precision
from acumark.metrics.summary import WHOLE, credit, curve, failed_targets, predicted, summarise
from acumark.points import Array
from acumark.ratings import Index, ratio


@dataclass(frozen=True)
class Scored:
    figures: Figures
    groups: list[Figures]
    errors: Errors
    predicted: Array
    """The model's points for each target."""

    def worst(self, count: int) -> Index:
        """The targets that cost the most AUC, and among equals those with the largest error."""
        lost, px = 1 - credit(self.errors), predicted(self.errors.px)
        keys = [np.nan_to_num(ratio(np.nansum(v, axis=1), (~np.isnan(v)).sum(axis=1))) for v in (px, lost)]
        order = np.lexsort([-key for key in keys])
        return order[(self.errors.px[order] > 0).any(axis=1)][:count]


def evaluate(truth: Truth, detections: Detections, groups: Sequence[Index] = ()) -> Scored:
    """`groups` are sets of targets, such as those of one sex, that get figures of their own."""
    answers, surplus = answers_to(truth, detections)
    errors = Errors.of(truth, answers)
    figures, by_group = report(errors, truth.names, groups)
    figures |= average_precision(truth, detections) | {"surplus": surplus}
    return Scored(figures, by_group, errors, answers)


def answers_to(truth: Truth, detections: Detections) -> tuple[Array, int]:
    """The points for each target, and the number of detections that are left over."""
    chosen = matching.match(truth, detections)
    found = chosen != matching.NONE
    answers = np.full_like(truth.xy, np.nan)
    answers[found] = detections.xy[chosen[found]]
    return answers, len(detections.xy) - int(found.sum())


def report(
    errors: Errors, names: Sequence[str], groups: Sequence[Index] = ()
) -> tuple[Figures, list[Figures]]:
    """The figures for all points, with each point's under `points`; and those of the groups."""
    by_point = [(EVERY, [column]) for column in range(len(names))]
    whole, *parts = summarise(errors, [WHOLE, *by_point, *((rows, EVERY) for rows in groups)])
    unmeasured = np.isnan(errors.length) & ~np.isnan(errors.px).all(axis=1)
    return whole | {
        "failed_targets": failed_targets(errors),
        "without_length": len(np.unique(errors.target[unmeasured])),
        "curve": curve(errors),
        "points": dict(zip(names, parts, strict=False)),
    }, parts[len(names) :]
