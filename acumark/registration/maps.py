"""What the methods share. Here, as in OpenCV, places count from the centre of the first pixel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from acumark.points import Array, Pixels

Floats = NDArray[np.float32]

SIDE, LEAST_SIDE = 512, 64
"""Photos are registered with so many pixels on their longer side. A thinner strip is declined."""
DETAIL, NEIGHBOURHOOD = 4, 10
"""In pixels: the blur that detail stands out from, and that over which likeness is judged."""
NOISE = 1.0
CHANCE_LIKENESS, SURE_LIKENESS = 0.35, 0.8
"""A dense fit can bend any two patches of skin into some likeness."""
DOUBTFUL_SLACK = 2.5


@dataclass(frozen=True)
class Map:
    places: Floats
    """For each pixel of the source, its place in the target."""
    slack: Floats | None = None
    """For each, by how many pixels the way there and back misses it. A global fit has none."""

    def slack_at(self, places: Array) -> Array:
        return np.zeros(len(places)) if self.slack is None else at(self.slack, places)


Method = Callable[[Pixels, Pixels, Array], Map | None]
"""From the source, the target, and the places in the source that matter."""


def working(image: Pixels) -> tuple[Pixels, Array]:
    """An RGB copy at the working size, and the factors on x and y that lead to it."""
    copy = resized(image, SIDE / max(image.shape[:2]))
    return np.dstack([copy] * 3) if copy.ndim == 2 else copy, np.divide(copy.shape[1::-1], image.shape[1::-1])


def resized(image: Any, factor: float) -> Any:
    size = [max(round(side * factor), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)


def grey(image: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def smooth(values: Any, sigma: float) -> Floats:
    """Two box blurs, which come near a Gaussian at a cost that does not grow with its width."""
    size = (2 * round(1.22 * sigma - 0.5) + 1,) * 2
    return np.asarray(cv2.blur(cv2.blur(values, size), size), np.float32)


def detail(image: Pixels, sigma: float = DETAIL) -> Floats:
    """Grey in local contrast, which light and shade leave as it is."""
    values = grey(image).astype(np.float32)
    values -= smooth(values, sigma)
    return values / (smooth(np.abs(values), 2 * sigma) + NOISE)


def contrast(image: Pixels, sigma: float) -> Pixels:
    """The same as bytes."""
    return np.clip(128 + 25 * detail(image, sigma), 0, 255).astype(np.uint8)


def grid(image: Any) -> Floats:
    return np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in image.shape[1::-1])))


def of_matrix(matrix: Array, source: Any) -> Floats:
    """The places for an affine matrix or a homography."""
    square = np.vstack([matrix, [0, 0, 1]])[:3]
    return np.asarray(cv2.perspectiveTransform(grid(source), square), np.float32)


def pulled(values: Any, places: Floats) -> Any:
    """The target's values, laid over the source."""
    return cv2.remap(
        values, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )


def at(values: Floats, places: Array) -> Array:
    return np.asarray(pulled(values, places[None].astype(np.float32))[0], float)


def likeness(source: Pixels, target: Pixels, places: Floats) -> Floats:
    """The local correlation of the source's detail with the target's."""
    first, second = detail(source), detail(pulled(target, places))
    both, one, two = (
        smooth(product, NEIGHBOURHOOD) for product in (first * second, first * first, second * second)
    )
    return np.asarray(both / np.sqrt((one + 0.01) * (two + 0.01)), np.float32)


def confidence(alike: Array, slack: Array) -> Array:
    return np.interp(alike, (CHANCE_LIKENESS, SURE_LIKENESS), (0, 1)) / (1 + (slack / DOUBTFUL_SLACK) ** 2)


def chained(first: Floats, then: Any) -> Floats:
    """One flow after another."""
    return np.asarray(first + pulled(then, grid(first) + first), np.float32)


def slack(there: Floats, back: Floats) -> Floats:
    """From the flows in both directions between two images of one size."""
    return np.linalg.norm(chained(there, back), axis=2)
