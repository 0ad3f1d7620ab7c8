"""Mosaic and mixup, which show a network two examples at once."""

import numpy as np
from numpy.typing import NDArray

from acumark.augment import Size
from acumark.locators.networks.loader import Loader, Sample
from acumark.points import Array, Pixels, blank

MOSAIC, MIXUP = 0.15, 0.05
"""Shares of the samples."""
EVENNESS = 32
"""Of the beta distribution from which a mixup's proportions come."""


def batch(loader: Loader, step: int, count: int, window: Size) -> tuple[Pixels, NDArray[np.float32]]:
    """Images, and the points of two parts in each. Mostly, all points of the second are absent."""
    source, mixed = loader.source(f"{step} mixing"), []
    for slot, one in enumerate(loader.samples(step, count, window, aimed=True)):
        chance, key = source.random(), f"{step} {slot} mixed"
        pair = one.index, loader.pick(key, 1)[0]
        if chance < MOSAIC:
            mixed.append(_mosaic(loader, pair, key, window))
        elif chance < MOSAIC + MIXUP:
            other, share = loader.sample(pair[1], key, window), source.beta(EVENNESS, EVENNESS)
            blend = np.round(share * one.image + (1 - share) * other.image).astype(np.uint8)
            mixed.append((blend, [one.points, other.points]))
        else:
            mixed.append((one.image, [one.points, blank(len(one.points))]))
    return np.stack([image for image, _ in mixed]), np.array([points for _, points in mixed], np.float32)


def _mosaic(loader: Loader, pair: tuple[int, int], key: str, window: Size) -> tuple[Pixels, list[Array]]:
    """Side by side, or one above the other."""
    source = loader.source(key)
    axis = int(source.random() < 0.3)
    seam = round(window[axis] * source.uniform(0.35, 0.65))
    tiles: list[Sample] = []
    for index, length in zip(pair, (seam, window[axis] - seam), strict=True):
        size = (window[0], length) if axis else (length, window[1])
        tiles.append(loader.sample(index, f"{key} {len(tiles)}", size, np.zeros(2)))
    tiles[1].points[:, axis] += seam
    return np.concatenate([one.image for one in tiles], 1 - axis), [one.points for one in tiles]
