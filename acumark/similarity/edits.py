"""Finds the pairs that are alike once one of them is mirrored, shifted, cropped or toned.

Aligning every pair would take days, so each thumbnail goes through a funnel: a matrix product picks a few
candidates, a rough alignment ranks them, and the best are aligned exactly and scored. A thumbnail is only
compared with those before it, so later ones never change its result.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from acumark.points import Array, Pixels
from acumark.similarity import alignment
from acumark.similarity.measure import SIZE, Floats, Indices, score
from acumark.similarity.pairs import TILE, featureless

SHIFTED, UNMOVED, FINALISTS = 16, 4, 3
"""Candidates that may have moved, candidates as they stand, and how many of the first kind are scored."""
MAX_MISFIT = 0.2
"""After the rough alignment. A pair that is further apart is not worth scoring."""
ALIGNED_WEIGHT = 2
"""Aligning also makes different people more alike, so the difference that it leaves counts double."""
LEAST_BLUR = 0.3
"""A narrower Gaussian changes next to nothing."""
BATCH = 16


class Match(NamedTuple):
    earlier: int
    score: float
    mirrored: bool
    warp: Array
    """From the earlier picture to the later one, after any mirroring of the later."""


def matches(thumbnails: Pixels, wanted: Iterable[int]) -> Iterator[tuple[int, list[Match]]]:
    """For each wanted index, the earlier thumbnails that are most like it, best first."""
    index = _Index(thumbnails)
    rows = np.fromiter(wanted, np.intp)
    for start in range(0, len(rows), BATCH):
        batch = rows[start : start + BATCH]
        for row, (shifted, unmoved) in zip(batch.tolist(), index.candidates(batch), strict=True):
            yield row, _judged(thumbnails, row, shifted, unmoved)


def match(earlier: Pixels, later: Pixels) -> Match:
    """The best way to lay the later of two thumbnails over the earlier."""
    both_ways = np.arange(2)
    return _judged(np.array([earlier, later]), 1, both_ways, both_ways)[0]


def frame(found: Match) -> tuple[float, float, float, float]:
    """Left, top, width and height of the later picture, in sides of the earlier. Mirrored, the width is negative."""
    shift, stretch = found.warp[:2] / 2, found.warp[2:] / 2
    extent = (1 - stretch) / (1 + stretch)
    (left, top), (width, height) = (0.5 - shift - (0.5 + shift) * extent).tolist(), extent.tolist()
    return (left + width, top, -width, height) if found.mirrored else (left, top, width, height)


class _Index:
    """Blurred sketches of the thumbnails. A candidate is `2 * index + mirrored`."""

    def __init__(self, thumbnails: Pixels) -> None:
        self.flat = featureless(thumbnails)
        self.soft = alignment.standardised(_sketches(thumbnails, 12, 0.06))
        # Edges alone, which a change of tones leaves where they are.
        self.crisp = alignment.standardised(_sketches(thumbnails, 16, 0.01) - _sketches(thumbnails, 16, 0.02))

    def candidates(self, rows: Indices) -> Iterator[tuple[Indices, Indices]]:
        end = rows.max()
        soft, crisp = (_and_mirrored(sketches[rows]) for sketches in (self.soft, self.crisp))
        # A slight crop moves a blurred picture along its tangents, so what lies in their span is a candidate.
        spans = np.concatenate([_flat(soft)[:, None], alignment.tangents(soft)], axis=1)
        bases = np.linalg.qr(spans.swapaxes(1, 2)).Q.swapaxes(1, 2)
        parts = (np.concatenate(bases) @ _flat(self.soft[:end]).T).reshape(*bases.shape[:2], end)
        shifted = np.einsum("rbn,rbn->rn", parts, parts).reshape(len(rows), 2, end)
        unmoved = (_flat(crisp) @ _flat(self.crisp[:end]).T).reshape(len(rows), 2, end)
        for at, row in enumerate(rows):
            before = 0 if self.flat[row] else row
            yield self._best(shifted[at, :, :before], SHIFTED), self._best(unmoved[at, :, :before], UNMOVED)

    def _best(self, likeness: Floats, count: int) -> Indices:
        # Rounded, so that the order of a matrix product's sums does not decide between equals.
        values = np.where(self.flat[: likeness.shape[1]], -np.inf, likeness.round(4)).ravel()
        cut = np.partition(values, -count)[-count] if len(values) > count else -np.inf
        near = np.flatnonzero((values >= cut) & (values > -np.inf))
        mirrored, earlier = np.divmod(near, max(likeness.shape[1], 1))
        return (2 * earlier + mirrored)[np.argsort(-values[near], kind="stable")[:count]]


def _judged(thumbnails: Pixels, row: int, shifted: Indices, unmoved: Indices) -> list[Match]:
    if not len(shifted):
        return []
    ways = np.array([thumbnails[row], thumbnails[row, :, ::-1]])
    finalists = {int(unmoved[0]): np.zeros(4)} | _roughly(thumbnails, ways, shifted)
    earlier, mirrored = np.divmod([*finalists, *unmoved], 2)
    firsts, seconds, moved = thumbnails[earlier], ways[mirrored], len(finalists)
    warps = np.zeros((len(earlier), 4))
    warps[:moved], _misfits = alignment.refine(
        firsts[:moved], seconds[:moved], np.array(list(finalists.values())), 48, 2
    )
    overlaps = np.array([_comparable(*pair) for pair in zip(firsts, seconds, warps, strict=True)])
    scores = score(overlaps[:, 0], overlaps[:, 1], ALIGNED_WEIGHT)
    upright = np.flatnonzero(mirrored == 0)
    scores[upright] = np.maximum(scores[upright], score(firsts[upright], thumbnails[row]))
    best: dict[int, Match] = {}
    for at in np.argsort(-scores, kind="stable"):
        found = Match(int(earlier[at]), float(scores[at]), bool(mirrored[at]), warps[at])
        best.setdefault(found.earlier, found)
    return list(best.values())


def _comparable(first: Pixels, second: Pixels, warp: Array) -> Sequence[Pixels]:
    """What is scored of a pair."""
    overlap = alignment.overlap(first, second, warp)
    texture = alignment.texture(overlap[0])
    if texture < alignment.SIMPLE:
        return first, second
    # Two thumbnails sample fine texture differently once they are a fraction of a pixel apart.
    sigma = texture * min(np.abs(warp).max() * SIZE, 1)
    if sigma < LEAST_BLUR:
        return overlap
    return [np.asarray(cv2.GaussianBlur(picture, (5, 5), sigma), np.uint8) for picture in overlap]


def _roughly(thumbnails: Pixels, ways: Pixels, candidates: Indices) -> dict[int, Array]:
    """The candidates that fit best, with their warps."""
    soft = [alignment.softened(way, SIZE // 4) for way in ways]
    firsts = [alignment.softened(thumbnails[candidate // 2], SIZE // 4) for candidate in candidates]
    seconds = [soft[candidate % 2] for candidate in candidates]
    warps, misfits = alignment.refine(firsts, seconds, np.zeros((len(candidates), 4)), 16, 3)
    best = np.argsort(misfits, kind="stable")[:FINALISTS]
    return {int(candidates[at]): warps[at] for at in best if misfits[at] <= MAX_MISFIT}


def _sketches(thumbnails: Pixels, size: int, blur: float) -> Floats:
    places, pixels = (((np.arange(count) + 0.5) / count - 0.5) for count in (size, SIZE))
    weights = np.exp(-(((places[:, None] * alignment.SPAN - pixels) / blur) ** 2) / 2)
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    sketches = np.empty((len(thumbnails), size, size), np.float32)
    for start in range(0, len(thumbnails), TILE):
        tile = slice(start, start + TILE)
        sketches[tile] = weights @ thumbnails[tile].astype(np.float32) @ weights.T
    return sketches


def _and_mirrored(sketches: Floats) -> Floats:
    return np.stack([sketches, sketches[..., ::-1]], axis=1).reshape(-1, *sketches.shape[1:])


def _flat(sketches: Floats) -> Floats:
    return sketches.reshape(len(sketches), sketches.shape[1] * sketches.shape[2])
