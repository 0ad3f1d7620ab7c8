"""COCO's average precision and recall for keypoints, computed for all images at once."""

import numpy as np

from acumark.metrics.inputs import Detections, Truth
from acumark.points import Array
from acumark.ratings import Flags, Index, starts

THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
MAX_DETECTIONS = 20
"""For each image."""
CHUNK = 20_000


def average_precision(truth: Truth, detections: Detections) -> dict[str, float | None]:
    """`ap` and `ar` over OKS 0.5 to 0.95, and each at 0.5 and 0.75. Labels play no part."""
    targets = np.flatnonzero(truth.placed.any(axis=1))
    if not len(targets):
        return by_threshold(None)
    rows = detections.in_order()
    rank = np.arange(len(rows)) - np.searchsorted(detections.image[rows], detections.image[rows])
    rows, rank = rows[rank < MAX_DETECTIONS], rank[rank < MAX_DETECTIONS]
    hits = _hits(truth, targets, detections, rows, rank)[
        :, np.argsort(-detections.score[rows], kind="stable")
    ]
    return by_threshold(np.array([interpolated(each, len(targets)) for each in hits]))


def by_threshold(table: Array | None) -> dict[str, float | None]:
    """From a row of precision and recall for each threshold, or None where the truth is empty."""
    return {
        name + suffix: None if table is None else float(table[which, column].mean())
        for column, name in enumerate(("ap", "ar"))
        for suffix, which in (("", slice(None)), ("_50", slice(0, 1)), ("_75", slice(5, 6)))
    }


def similarity(truth: Truth, targets: Index, xy: Array) -> Array:
    """The OKS of each row of `xy` to its target. A missing point stands at 0, 0, as a COCO file has it."""
    squares = ((np.nan_to_num(xy) - truth.xy[targets]) ** 2).sum(axis=2)
    exponents = squares / (2 * truth.sigmas) ** 2 / (truth.area[targets, None] + np.spacing(1)) / 2
    return np.nansum(np.exp(-exponents), axis=1) / truth.placed[targets].sum(axis=1)


def _hits(truth: Truth, targets: Index, detections: Detections, rows: Index, rank: Index) -> Flags:
    """For each threshold and detection, whether it finds a target that no better-scored one has taken."""
    place, target = _sharing_an_image(detections.image[rows], truth.image, targets)
    oks = np.empty(len(place))
    for start in range(0, len(place), CHUNK):
        part = slice(start, start + CHUNK)
        oks[part] = similarity(truth, target[part], detections.xy[rows[place[part]]])
    by_preference = np.lexsort([-target, -oks, place])  # among equals, pycocotools takes the last
    place, target, oks = place[by_preference], target[by_preference], oks[by_preference]

    hits = np.zeros((len(THRESHOLDS), len(rows)), bool)
    taken = np.zeros((len(THRESHOLDS), len(truth.xy)), bool)
    for turn in range(rank.max(initial=-1) + 1):
        pairs = np.flatnonzero(rank[place] == turn)
        for level, threshold in enumerate(THRESHOLDS):
            possible = pairs[(oks[pairs] >= threshold) & ~taken[level, target[pairs]]]
            best = possible[starts(place[possible])]
            hits[level, place[best]] = taken[level, target[best]] = True
    return hits


def _sharing_an_image(images: Index, image_of_target: Index, targets: Index) -> tuple[Index, Index]:
    """Each place in `images`, paired with every target in that image."""
    targets = targets[np.argsort(image_of_target[targets], kind="stable")]
    first, end = (np.searchsorted(image_of_target[targets], images, side) for side in ("left", "right"))
    counts = end - first
    place = np.repeat(np.arange(len(images)), counts)
    return place, targets[first[place] + np.arange(len(place)) - (counts.cumsum() - counts)[place]]


def interpolated(hits: Flags, targets: int) -> tuple[float, float]:
    """The interpolated precision's mean over 101 recalls, and the recall that is reached."""
    found = hits.cumsum()
    precision = np.maximum.accumulate((found / np.arange(1, len(hits) + 1))[::-1])[::-1]
    at_recalls = np.append(precision, 0)[np.searchsorted(found / targets, RECALLS)]
    return float(at_recalls.mean()), float(hits.sum() / targets)
