"""Lays one picture over another that may be a cropped, mirrored or brightened copy of it.

A warp is (shift x, shift y, stretch x, stretch y), in picture sides measured from the centre. What lies at
`u` in the frame between the two lies at `u - d / 2` in the first and at `u + d / 2` in the second, where
`d = shift + stretch * u`. Moving both halfway blurs them alike, and makes each step more exact.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from acumark.points import Array, Pixels
from acumark.similarity.measure import Floats

MAX_WARP = np.array([0.12, 0.12, 0.25, 0.25])
SPAN = 0.8
"""The middle part of the frame, which both pictures still show after a slight crop."""
SIMPLE = 0.06
"""A picture with less texture, such as a dot or a gradient, can be aligned with others that it is no copy of."""

Pictures = Sequence[Pixels] | Pixels


def texture(thumbnail: Pixels) -> float:
    """The share of its pixels that stand out from their surroundings."""
    values = thumbnail.astype(np.float32)
    fine = cv2.absdiff(values, cv2.GaussianBlur(values, (0, 0), 1))[3:-3, 3:-3]
    return np.count_nonzero(fine > 1) / fine.size


def softened(picture: Pixels, size: int) -> Pixels:
    """Smaller and blurred, so that a step of alignment reaches further."""
    small = cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(small, (5, 5), 1), np.uint8)


def refine(firsts: Pictures, seconds: Pictures, warps: Array, size: int, steps: int) -> tuple[Array, Array]:
    """Better warps for pairs of pictures, by Gauss-Newton steps on `size` samples a side, and the misfits."""
    window = np.array([[0, 0], [SPAN, SPAN]])
    for _step in range(steps):
        a = standardised(_sample(firsts, -warps / 2, window, (size, size)))
        b = standardised(_sample(seconds, warps / 2, window, (size, size)))
        slopes, difference = tangents((a + b) / 2), (a - b).reshape(len(a), -1, 1)
        normal, pull = slopes @ slopes.swapaxes(1, 2), slopes @ difference
        change = np.linalg.solve(normal + 1e-3 * np.eye(4), pull)
        misfits = (difference**2).sum(axis=(1, 2)) - (change * pull).sum(axis=(1, 2))
        warps = np.clip(warps + change[..., 0], -MAX_WARP, MAX_WARP)
    return warps, misfits


def overlap(first: Pixels, second: Pixels, warp: Array) -> tuple[Pixels, Pixels]:
    """The part that both pictures show, as each shows it, and in the same tones."""
    a, b = _shared(first, second, warp) if warp.any() else (first, second)
    # Brightening burns highlights out for good, so it is the darker one that changes.
    return (_toned(a, b), b) if a.sum() < b.sum() else (a, _toned(b, a))


def standardised(patches: Pixels | Floats) -> Floats:
    """With a mean of 0 and a length of 1, so that brightness and contrast do not count."""
    centred = patches.astype(np.float32)
    centred -= centred.mean(axis=(1, 2), keepdims=True)
    return centred / np.sqrt(np.einsum("nij,nij->n", centred, centred) + 1e-3)[:, None, None]


def tangents(patches: Floats) -> Floats:
    """How square patches over the SPAN change with each part of a warp, shaped (patches, 4, pixels)."""
    size = patches.shape[-1]
    places = ((np.arange(size, dtype=np.float32) + 0.5) / size - 0.5) * SPAN
    down, across = np.gradient(patches, SPAN / size, axis=(1, 2))
    slopes = np.stack([across, down, across * places, down * places[:, None]], axis=1)
    slopes = slopes.reshape(len(patches), 4, -1)
    return slopes - slopes.mean(axis=-1, keepdims=True)


def _shared(first: Pixels, second: Pixels, warp: Array) -> tuple[Pixels, Pixels]:
    shift, stretch = warp[:2] / 2, warp[2:] / 2
    low = np.maximum((-0.5 + shift) / (1 - stretch), (-0.5 - shift) / (1 + stretch))
    high = np.minimum((0.5 + shift) / (1 - stretch), (0.5 - shift) / (1 + stretch))
    window = np.array([(low + high) / 2, high - low])
    height, width = first.shape
    [a] = _sample([first], -warp[None] / 2, window, (width, height), cv2.INTER_CUBIC)
    [b] = _sample([second], warp[None] / 2, window, (width, height), cv2.INTER_CUBIC)
    return a, b


def _sample(
    pictures: Pictures,
    warps: Array,
    window: Array,
    size: tuple[int, int],
    how: int = cv2.INTER_LINEAR,
) -> Pixels:
    """The window (centre and extent) of each warped picture, at a width and height."""
    sides, (centre, extent) = np.array(pictures[0].shape[::-1]), window
    step = extent / size
    corner = centre - extent / 2 + step / 2
    matrices = np.zeros((len(warps), 2, 3))
    matrices[:, [0, 1], [0, 1]] = step * (1 + warps[:, 2:]) * sides
    matrices[:, :, 2] = (corner * (1 + warps[:, 2:]) + warps[:, :2] + 0.5) * sides - 0.5
    flags = how | cv2.WARP_INVERSE_MAP
    return np.array(
        [
            cv2.warpAffine(picture, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for picture, matrix in zip(pictures, matrices, strict=True)
        ]
    )


def _toned(picture: Pixels, model: Pixels) -> Pixels:
    """The picture with the model's histogram."""
    own, wanted = (np.bincount(pixels.ravel(), minlength=256) for pixels in (picture, model))
    return np.searchsorted(wanted.cumsum(), own.cumsum() - own / 2).astype(np.uint8)[picture]
