"""Finds every pair of thumbnails that are alike as they stand.

Exact SSIM on every pair is too slow, so one matrix product estimates it for many pairs at once and only
those that come near the threshold are scored exactly.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from acumark.points import Array, Pixels
from acumark.progress import Progress
from acumark.similarity.measure import C2, SIZE, WINDOW, Floats, Indices, ssim

DEFAULT_THRESHOLD = 0.94
CROWD = 100
"""The size of group past which `similar_pairs` reports only the pairs that make it grow."""

FLAT = 0.95
"""Two unrelated pictures that are each this like a blank one already score 0.9 against each other."""
TILE = 2048
"""Thumbnails on each side of one matrix product, which bounds the memory in use."""
BATCH = 32
"""Pairs scored at once: few enough to stay in the processor's cache."""

Judge = Callable[[Pixels, Pixels], Array]


def similar_pairs(
    thumbnails: Pixels,
    threshold: float = DEFAULT_THRESHOLD,
    new: NDArray[np.bool_] | None = None,
    progress: Progress | None = None,
    judge: Judge = ssim,
) -> Iterator[tuple[int, int, float]]:
    """Yield (i, j, SSIM), with i < j, for the pairs that reach the threshold and hold a new thumbnail.

    Another judge must never score above SSIM.
    Featureless thumbnails are never paired. Within a group of more than CROWD thumbnails, pairs that
    earlier ones already connect are left out: `groups` gives the same result, without the millions of
    pairs that a few thousand frames of one scene would make.
    """
    usable = ~featureless(thumbnails)
    is_new = np.ones(len(thumbnails), bool) if new is None else np.asarray(new, bool)
    fresh, known = _tiles(usable & is_new), _tiles(usable & ~is_new)
    steps = [(rows, columns) for n, rows in enumerate(fresh) for columns in fresh[n:]]
    steps += product(fresh, known)
    crowds = _Crowds(len(thumbnails))
    for done, (rows, columns) in enumerate(steps, 1):
        near = _near(thumbnails, rows, columns, threshold - margin(threshold))
        for row in np.flatnonzero(near.any(axis=1)):
            one = int(rows[row])
            others, scores = _matches(
                thumbnails, one, crowds.apart(one, columns[near[row]]), threshold, judge
            )
            crowds.join(one, others)
            for other, score in zip(others.tolist(), scores.tolist(), strict=True):
                yield min(one, other), max(one, other), score
        if progress:
            progress(done, len(steps))


def groups(pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The sets of ids that the pairs connect, each sorted, in the order of their smallest ids."""
    members: dict[int, list[int]] = {}
    for a, b in pairs:
        small, large = sorted((members.setdefault(a, [a]), members.setdefault(b, [b])), key=len)
        if small is not large:
            large += small
            members.update(dict.fromkeys(small, large))
    return sorted(sorted(group) for key, group in members.items() if key == group[0])


def featureless(thumbnails: Pixels) -> NDArray[np.bool_]:
    """Which thumbnails hold so little detail that SSIM says nothing about them."""
    flat = np.empty(len(thumbnails), bool)
    for start in range(0, len(thumbnails), TILE):
        variances = _blocks(thumbnails[start : start + TILE]).var(axis=-1)
        flat[start : start + TILE] = (C2 / (variances + C2)).mean(axis=1) > FLAT
    return flat


def margin(threshold: float) -> float:
    """How far the estimate may fall short before a pair is lost. It is looser for less similar pairs."""
    return 0.04 + 0.2 * (1 - threshold)


def signatures(thumbnails: Pixels) -> Floats:
    """A vector for each thumbnail, such that the dot product of two estimates their SSIM from above.

    Over one block it is (covariance + C2 / 2) divided by the geometric mean of each (variance + C2 / 2).
    SSIM divides by the arithmetic mean and also weighs brightness, both of which only lower it. What can
    put the estimate below SSIM is that the blocks are a sample of its windows.
    """
    blocks = _blocks(thumbnails)
    blocks -= blocks.mean(axis=-1, keepdims=True)
    stabiliser = np.full((*blocks.shape[:2], 1), np.sqrt(C2 / 2 * (WINDOW**2 - 1)), np.float32)
    vectors = np.concatenate([blocks, stabiliser], axis=-1)
    vectors /= np.sqrt(np.einsum("nbi,nbi->nb", vectors, vectors) * blocks.shape[1])[..., None]
    return vectors.reshape(len(thumbnails), -1)


def _blocks(thumbnails: Pixels) -> Floats:
    """Cut thumbnails into windows that do not overlap, shaped (thumbnails, blocks, pixels).

    The rim is left out, as few of SSIM's windows reach it: else a thin frame would hide a copy.
    """
    across = SIZE // WINDOW - 1
    rim = (SIZE - across * WINDOW) // 2
    inner = thumbnails[:, rim : rim + across * WINDOW, rim : rim + across * WINDOW]
    blocks = inner.reshape(-1, across, WINDOW, across, WINDOW).swapaxes(2, 3)
    return blocks.reshape(-1, across**2, WINDOW**2).astype(np.float32)


def _tiles(chosen: NDArray[np.bool_]) -> list[Indices]:
    indices = np.flatnonzero(chosen)
    return [indices[start : start + TILE] for start in range(0, len(indices), TILE)]


def _near(thumbnails: Pixels, rows: Indices, columns: Indices, floor: float) -> NDArray[np.bool_]:
    left = signatures(thumbnails[rows])
    if columns is rows:
        return np.triu(left @ left.T >= floor, 1)
    return left @ signatures(thumbnails[columns]).T >= floor


def _matches(
    thumbnails: Pixels, one: int, others: Indices, threshold: float, judge: Judge
) -> tuple[Indices, Array]:
    scores = np.empty(len(others))
    for start in range(0, len(others), BATCH):
        batch = slice(start, start + BATCH)
        scores[batch] = judge(thumbnails[one], thumbnails[others[batch]])
    return others[scores >= threshold], scores[scores >= threshold]


class _Crowds:
    """The groups formed so far, as a label for each thumbnail."""

    def __init__(self, count: int) -> None:
        self.labels = np.arange(count)
        self.members: dict[int, list[int]] = {}

    def apart(self, one: int, others: Indices) -> Indices:
        """Those of the others that are not yet in one crowd with the first."""
        label = int(self.labels[one])
        if len(self.members.get(label, ())) <= CROWD:
            return others
        return others[self.labels[others] != label]

    def join(self, one: int, others: Indices) -> None:
        labels = {int(self.labels[one]), *self.labels[others].tolist()}
        *smaller, largest = sorted((self.members.pop(label, [label]) for label in labels), key=len)
        moved = [member for group in smaller for member in group]
        self.labels[moved] = largest[0]
        largest += moved
        self.members[largest[0]] = largest
