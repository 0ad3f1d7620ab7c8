"""The first of two steps: small networks that say roughly where a hand, face or body is, and which way up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from acumark.landmarks.network import Canvas, Network, Places, Window, places, sigmoid

SAME_OVERLAP = 0.3
MOST_PER_VIEW = 16


@dataclass(frozen=True)
class Candidate:
    score: float
    window: Window
    """What the landmark network should look at."""


@dataclass(frozen=True)
class Detector:
    network: Network
    anchors: Places
    frame: Callable[[complex, float, Places], Window]
    """From a box's centre, its size and its key points."""

    def candidates(self, canvas: Canvas, view: Window, least_score: float) -> list[Candidate]:
        boxes, logits = self.network.run(canvas, view)
        scores = sigmoid(logits.ravel())
        rows = np.flatnonzero(scores >= least_score)
        rows = rows[np.argsort(-scores[rows])]
        # The centre, then width and height, then the key points.
        parts = places(boxes[rows].reshape(len(rows), boxes.shape[1] // 2, 2)) / self.network.pixels
        parts[:, np.arange(parts.shape[1]) != 1] += self.anchors[rows, None]
        scores, found = scores[rows], list[Candidate]()
        while len(scores) and len(found) < MOST_PER_VIEW:
            same = _overlaps(parts[:, 0], parts[:, 1].real) > SAME_OVERLAP
            same[0] = True
            mean = np.average(parts[same], axis=0, weights=scores[same])
            size, in_image = max(mean[1].real, mean[1].imag) * abs(view.side), view.to_image(mean)
            found.append(Candidate(float(scores[0]), self.frame(in_image[0], size, in_image[2:])))
            parts, scores = parts[~same], scores[~same]
        return found


def _overlaps(centres: Places, sizes: np.ndarray) -> np.ndarray:
    """Intersection over union of square boxes with the first."""
    apart = centres - centres[0]
    width, height = (
        np.clip((sizes + sizes[0]) / 2 - np.abs(gap), 0, np.minimum(sizes, sizes[0]))
        for gap in (apart.real, apart.imag)
    )
    return width * height / (sizes**2 + sizes[0] ** 2 - width * height + 1e-9)


def _anchors(*grids: tuple[int, int]) -> Places:
    """The middles of the cells of square grids, each given as its cells across and its boxes per cell."""
    middles = []
    for cells, boxes in grids:
        steps = (np.arange(cells) + 0.5) / cells
        middles.append(np.repeat(steps + 1j * steps[:, None], boxes))
    return np.concatenate(middles)


def direction(vector: complex) -> complex:
    return vector / abs(vector) if vector else 1


def _frame_hand(centre: complex, size: float, keys: Places) -> Window:
    up = size * direction(keys[2] - keys[0])
    return Window(centre + 0.5 * up, 2.6j * up)


def _frame_face(centre: complex, size: float, keys: Places) -> Window:
    return Window(centre, 1.5 * size * direction(keys[1] - keys[0]))


def frame_body(hips: complex, top: complex) -> Window:
    return Window(hips, 2.5j * (top - hips))


PALM = Detector(Network("palm-detector", 192, 0), _anchors((24, 2), (12, 6)), _frame_hand)
NEAR_FACE = Detector(Network("near-face-detector", 128, -1), _anchors((16, 2), (8, 6)), _frame_face)
FAR_FACE = Detector(Network("far-face-detector", 192, -1), _anchors((48, 1)), _frame_face)
PERSON = Detector(
    Network("body-detector", 224, -1),
    _anchors((28, 2), (14, 2), (7, 6)),
    lambda centre, size, keys: frame_body(keys[0], keys[1]),
)
