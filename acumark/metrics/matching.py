"""Which detection is a model's answer for each target."""

from collections import defaultdict

import numpy as np

from acumark.formats.positions import UNMATCHED
from acumark.metrics.inputs import UNLABELLED, Detections, Truth
from acumark.metrics.precision import MAX_DETECTIONS
from acumark.points import Array, padded_box
from acumark.ratings import Index, lengths

NONE = -1


def match(truth: Truth, detections: Detections) -> Index:
    """For each target its detection's row, or NONE.

    Detections choose in the order of their scores and not of their errors, so that sending many guesses
    does not have the luckiest one scored.
    """
    chosen = np.full(len(truth.xy), NONE)
    rows = detections.in_order()
    rows = rows[~np.isnan(detections.xy[rows, :, 0]).all(axis=1)]
    loose: dict[int, list[int]] = defaultdict(list)
    for row, image, target in np.column_stack(
        [rows, detections.image[rows], detections.target[rows]]
    ).tolist():
        if target == UNLABELLED:
            loose[image].append(row)
        elif chosen[target] == NONE:
            chosen[target] = row
    targets_in = targets_by_image(truth)
    for image, candidates in loose.items():
        targets = targets_in.get(image, [])
        if len(targets) == len(candidates) == 1 and chosen[targets[0]] == NONE:
            chosen[targets[0]] = candidates[0]
        elif targets:
            _by_position(truth, np.array(targets), detections, candidates, chosen)
    return chosen


def targets_by_image(truth: Truth) -> dict[int, list[int]]:
    """Those that have any point."""
    found = defaultdict(list)
    for target in np.flatnonzero(truth.placed.any(axis=1)).tolist():
        found[int(truth.image[target])].append(target)
    return found


def _by_position(
    truth: Truth, targets: Index, detections: Detections, rows: list[int], chosen: Index
) -> None:
    """Those near a target go first. One that is near a taken target repeats it, and is no try at another."""
    rows = rows[: MAX_DETECTIONS + len(targets)]
    gaps = _gaps(truth.xy[targets], detections.xy[rows])
    near = gaps < UNMATCHED
    for place in np.argsort(~near.any(axis=1), kind="stable"):
        free = (chosen[targets] == NONE) & (near[place] if near[place].any() else True)
        if free.any():
            chosen[targets[free][gaps[place, free].argmin()]] = rows[place]


def _gaps(targets: Array, found: Array) -> Array:
    """(detections, targets): the mean distance as a share of the target's diagonal."""
    distances = lengths(found[:, None] - targets)
    shared = (~np.isnan(distances)).sum(axis=2)
    between_centres = lengths(np.nanmean(found, axis=1)[:, None] - np.nanmean(targets, axis=1))
    gaps = np.where(shared > 0, np.nansum(distances, axis=2) / np.maximum(shared, 1), between_centres)
    return gaps / lengths(padded_box(targets)[:, 2:])


def share_out(targets: Array, column: int, places: Array) -> Index:
    """A target for each of one point's places, of which there are no more than targets."""
    from scipy.optimize import linear_sum_assignment  # slow to load, and seldom needed

    own = targets[:, column]
    homes = np.where(np.isnan(own), np.nanmean(targets, axis=1), own)
    return linear_sum_assignment(lengths(places[:, None] - homes))[1]
