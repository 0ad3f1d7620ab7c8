"""The structural similarity (SSIM) of two pictures' thumbnails."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from acumark.points import Array, Pixels

SIZE = 64

# scikit-image's defaults for 8-bit pictures.
WINDOW = 7
C1, C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2

LEAST_DETAIL = 1 / 3
"""A subject on a plain backdrop is scored as if it filled at least this share of the picture."""
REGION, REGION_WEIGHT = 21, 1 / 5
"""The side of a region, in windows, and how much the difference in the worst one counts."""

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]


def thumbnail(image: Image.Image) -> Pixels:
    """What is compared of an upright 8-bit picture."""
    small = image.convert("L").resize((SIZE, SIZE), Image.Resampling.LANCZOS, reducing_gap=3)
    return np.asarray(small)


def ssim(a: Pixels, b: Pixels) -> Array:
    """SSIM of 8-bit grey pictures shaped (..., height, width), whose leading axes broadcast."""
    return _windows(a, b)[0].mean(axis=(-2, -1))


def score(a: Pixels, b: Pixels, weight: float = 1) -> Array:
    """SSIM, unless a shared backdrop makes two subjects alike. `weight` multiplies the overall difference."""
    local, variances = _windows(a, b)
    # On a plain backdrop, the windows that hold detail decide.
    detail = variances / (variances + C2)
    unlike = ((1 - local) * detail).sum(axis=(-2, -1)) / (detail.sum(axis=(-2, -1)) + 1e-9)
    overall = np.maximum(1 - local.mean(axis=(-2, -1)), LEAST_DETAIL * unlike)
    # On a detailed one, the region that has changed most.
    down, across = (_band(length, REGION)[:, ::2] for length in local.shape[-2:])
    worst = (down.T @ (1 - local) @ across).max(axis=(-2, -1)) / REGION**2
    return 1 - np.maximum(weight * overall, REGION_WEIGHT * worst)


def _windows(a: Pixels, b: Pixels) -> tuple[Array, Array]:
    """For each window, its SSIM and the sum of the two variances."""
    x, y = np.asarray(a, np.float32), np.asarray(b, np.float32)
    mean_x, mean_y = _window_means(x), _window_means(y)
    cross, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    unbiased = WINDOW**2 / (WINDOW**2 - 1)
    covariance = unbiased * (_window_means(x * y) - cross)
    variances = unbiased * (_window_means(x * x + y * y) - squares)
    return (2 * cross + C1) * (2 * covariance + C2) / ((squares + C1) * (variances + C2)), variances


def _window_means(values: Floats) -> Array:
    """Mean over each window that fits. Sums of 8-bit squares stay below 2**24, so float32 is exact."""
    height, width = values.shape[-2:]
    return (_band(height).T @ values @ _band(width)).astype(np.float64) / WINDOW**2


@cache
def _band(length: int, window: int = WINDOW) -> Floats:
    shape = length, length - window + 1
    return np.tri(*shape, dtype=np.float32) - np.tri(*shape, -window, dtype=np.float32)
