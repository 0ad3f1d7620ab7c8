"""Which body a dataset's images show, and which of the limbs in an image lies under a target's points."""

from collections.abc import Callable, Sequence

import numpy as np

from acumark import landmarks, weights
from acumark.landmarks import BODIES, Detection
from acumark.points import OCCLUDED, VISIBLE, Array, placed

MARGIN = 0.15
"""Round a detection's box, as a share of its longer side: acupoints lie on the forehead and the wrist too."""
CLEARLY, AT_LEAST = 0.6, 0.25
"""Shares of the targets that have a detection under their points."""
WHOLE_BODY = "body"


def choose_body(found_share: Callable[[str], float], likely: str | None = None) -> str | None:
    """The closest-fitting body that is found under most targets. `likely` is tried first."""
    # A whole body holds the hands and the face too, so it comes last.
    order = sorted(BODIES, key=lambda body: (body != likely, body == WHOLE_BODY, not landmarks.at_hand(body)))
    shares: dict[str, float] = {}
    missing = None
    for body in order:
        if missing and body == WHOLE_BODY:
            break
        try:
            landmarks.prepare(body)
        except weights.Unavailable as error:
            missing = missing or error
            continue
        shares[body] = found_share(body)
        if shares[body] >= CLEARLY:
            return body
    if missing:  # the choice is kept for good, so it must not rest on which files happen to be here
        raise missing
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= AT_LEAST else None


def under(detections: Sequence[Detection], points: Array) -> Detection | None:
    """Of those whose box holds at least half of the points, the one whose landmarks are nearest to them."""
    xy = points[placed(points), :2]

    def holds(detection: Detection) -> bool:
        corner, extent = np.reshape(detection.box, (2, 2))
        inside = np.abs(xy - corner - extent / 2) <= extent / 2 + MARGIN * extent.max()
        return bool(len(xy) and inside.all(axis=1).mean() >= 0.5)

    def distance(detection: Detection) -> float:
        return float(np.linalg.norm(xy[:, None] - detection.xy, axis=-1).min(axis=1).mean())

    return min(filter(holds, detections), key=distance, default=None)


def usual_points(detection: Detection) -> Array:
    """Rows of x, y and visibility, in the order of the body's usual scheme."""
    rows = list(BODIES[detection.body].usual_index)
    seen = np.ones(len(rows)) if detection.seen is None else detection.seen[rows]
    return np.column_stack([detection.xy[rows], np.where(seen >= 0.5, VISIBLE, OCCLUDED)])
