"""Sets of pixels as runs along the rows, so that work grows with a region's outline and not with its area.

`Runs` are sorted keys, `row * ROW + column`: alternately a run's first pixel and the one past its last.
No run is empty and no two touch, so equal sets have equal keys.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from acumark.regions.outlines import Outline, Size, edges

Runs = NDArray[np.int64]
Mask = NDArray[np.bool_]

ROW = 1 << 32


def of_outline(outline: Outline, size: Size | None = None) -> Runs:
    """A centre that lies on the outline is inside at a left or top edge, so neighbours share no pixel."""
    start, end = edges(outline)
    down = (start[:, 1] < end[:, 1])[:, None]
    top, bottom = np.where(down, start, end), np.where(down, end, start)
    first, last = np.ceil(top[:, 1] - 0.5), np.ceil(bottom[:, 1] - 0.5)
    if size:
        first, last = first.clip(0, size[1]), last.clip(0, size[1])
    counts = (last - first).astype(np.int64)
    rows = _ranges(first.astype(np.int64), counts)
    x, y, across, height = np.repeat(np.concatenate([top.T, (bottom - top).T]), counts, axis=1)
    columns = np.ceil(x + (rows + 0.5 - y) * across / height - 0.5)
    if size:
        columns = columns.clip(0, size[0])
    return _odd(np.sort(rows * ROW + columns.astype(np.int64)))


def of_mask(mask: Mask, origin: tuple[int, int] = (0, 0)) -> Runs:
    changes = np.flatnonzero(np.diff(mask, axis=1, prepend=False, append=False))
    rows, columns = np.divmod(changes.astype(np.int64), mask.shape[1] + 1)
    return (rows + origin[1]) * ROW + columns + origin[0]


def to_mask(runs: Runs, origin: tuple[int, int], size: Size) -> Mask:
    """The runs lie within that window."""
    rows, columns = places(runs)
    flat = (rows - origin[1]) * size[0] + columns - origin[0]
    lengths = np.diff(flat, prepend=0, append=size[0] * size[1])
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(size[1], size[0])


def to_outline(runs: Runs) -> Outline:
    """Along the pixels' edges. Rings may touch at a corner, and never cross."""
    # A corner is where a side of the runs begins or stops going down. Right sides sort first, so that two
    # pixels that meet at a corner keep their own edges.
    sides = [np.setxor1d(keys, keys + ROW, assume_unique=True) for keys in (runs[1::2], runs[::2])]
    marked = np.sort(np.concatenate([sides[0] * 2, sides[1] * 2 + 1]))
    rows, columns = places(marked >> 1)
    by_column = np.argsort(columns * 2 + (marked & 1), kind="stable")
    vertical = np.empty_like(by_column)
    vertical[by_column] = by_column.reshape(-1, 2)[:, ::-1].ravel()
    corners = np.column_stack([columns, rows]).astype(float)
    return [corners[np.column_stack([ring, ring ^ 1]).ravel()] for ring in cycles(vertical)]


def cycles(joined: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """Chain segments into rings. Segment i has the ends 2i and 2i + 1, and `joined` pairs up all ends.

    Each ring lists the ends by which it enters its segments.
    """
    partner, seen, rings = joined.tolist(), bytearray(len(joined) // 2), []
    first = seen.find(0)
    while first >= 0:
        ring, end = [], 2 * first
        while not seen[end >> 1]:
            seen[end >> 1] = 1
            ring.append(end)
            end = partner[end ^ 1]
        rings.append(np.array(ring))
        first = seen.find(0, first)
    return rings


def places(keys: Runs) -> tuple[Runs, Runs]:
    """Rows and columns, which may be negative."""
    rows = (keys + ROW // 2) >> 32
    return rows, keys - rows * ROW


def window(runs: Runs) -> tuple[tuple[int, int], Size]:
    """The origin and size of the smallest window that holds the runs."""
    if not len(runs):
        return (0, 0), (0, 0)
    rows, columns = places(runs)
    left, top = int(columns.min()), int(rows[0])
    return (left, top), (int(columns.max()) - left, int(rows[-1]) + 1 - top)


def count(runs: Runs) -> int:
    return int((runs[1::2] - runs[::2]).sum())


def count_shared(a: Runs, b: Runs) -> int:
    # Merged, the keys of both are the runs of the pixels that only one of them has.
    return (count(a) + count(b) - count(_merged([a, b]))) // 2


def covered(sets: Sequence[Runs], times: int) -> Runs:
    """The pixels that are in at least so many of the sets."""
    marked = _merged([runs * 2 + (np.arange(len(runs)) & 1) for runs in sets])
    inside = np.cumsum(1 - 2 * (marked & 1)) >= times
    changes = inside.copy()
    changes[1:] ^= inside[:-1]
    return _odd(marked[changes] >> 1)


def differing(a: Runs, b: Runs) -> Runs:
    return _odd(_merged([a, b]))


def border(runs: Runs) -> NDArray[np.int64]:
    """Column and row of each pixel that lacks one of its four neighbours."""
    inner = covered([runs - 1, runs + 1, runs - ROW, runs + ROW, runs], 5)
    rim = differing(runs, inner)
    rows, columns = places(_ranges(rim[::2], rim[1::2] - rim[::2]))
    return np.column_stack([columns, rows])


def _merged(sets: Sequence[Runs]) -> Runs:
    return np.sort(np.concatenate(sets), kind="stable")  # quickest for parts that are sorted already


def _ranges(firsts: Runs, counts: Runs) -> Runs:
    offsets = np.repeat(firsts + counts - np.cumsum(counts), counts)
    return offsets + np.arange(len(offsets))


def _odd(keys: Runs) -> Runs:
    """Of sorted keys, those that occur an odd number of times."""
    new = np.ones(len(keys) + 1, bool)
    new[1:-1] = keys[1:] != keys[:-1]
    if new.all():
        return keys
    firsts = np.flatnonzero(new)
    return keys[firsts[:-1][(firsts[1:] - firsts[:-1]) & 1 == 1]]
