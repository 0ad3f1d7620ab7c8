"""The majority of outlines as pieces of their own edges, which needs far fewer vertices than a traced mask."""

from collections.abc import Sequence

import numpy as np

from acumark.points import Array
from acumark.ratings import Flags, Index
from acumark.regions.outlines import Outline, edges
from acumark.regions.runs import cycles

MOST_EDGES = 1500
"""Every edge is tried against every other."""
APART = np.array([1e-7, 0.37e-7])
"""Each outline is moved by a multiple of this, so that no two share an edge or a vertex."""
NUDGE = (1e-4, 0)
"""Crossings move left by more than their rounding, so that a pixel centre on an edge stays on its side."""


def covered(outlines: Sequence[Outline], times: int) -> Outline | None:
    """Round what lies in at least so many outlines, or None. Rounding may cost a pixel, so callers check."""
    sizes = [len(ring) for outline in outlines for ring in outline]
    if not 0 < sum(sizes) <= MOST_EDGES:
        return None
    owner = np.repeat(np.arange(len(outlines)), [sum(map(len, outline)) for outline in outlines])
    vertices, ends = edges([ring for outline in outlines for ring in outline])
    start, end = vertices + owner[:, None] * APART, ends + owner[:, None] * APART
    first, second, along_first, along_second = _crossings(start, end, owner)

    # Each edge's stops, in order: its start, its crossings and its end. Nodes are vertices, then crossings.
    own, crossing = np.arange(len(start)), len(start) + np.arange(len(first))
    following, last = own + 1, np.cumsum(sizes) - 1
    following[last] -= sizes
    edge = np.concatenate([own, first, second, own])
    along = np.concatenate([np.zeros(len(own)), along_first, along_second, np.ones(len(own))])
    order = np.lexsort([along, edge])
    edge, along, node = edge[order], along[order], np.concatenate([own, crossing, crossing, following])[order]
    piece = np.flatnonzero(edge[1:] == edge[:-1])
    middles = start[edge[piece]] + (end - start)[edge[piece]] * (along[piece] + along[piece + 1])[:, None] / 2
    piece = piece[_others_over(middles, owner[edge[piece]], start, end, owner) == times - 1]

    nodes = np.column_stack([node[piece], node[piece + 1]]).ravel()
    if (np.bincount(nodes) & 1).any():
        return None
    by_node, joined = np.argsort(nodes), np.empty(len(nodes), np.intp)
    joined[by_node] = by_node.reshape(-1, 2)[:, ::-1].ravel()
    crossed = vertices[first] + (ends - vertices)[first] * along_first[:, None]
    places = np.concatenate([vertices, np.maximum(crossed - NUDGE, vertices.min(axis=0)).round(5)])
    return [ring for ends_of in cycles(joined) if _has_area(ring := places[nodes[ends_of]])]


def thinned(ring: Array) -> Array:
    """Only the vertices that keep it within 1 of its course, which takes the steps out of a traced ring."""
    import cv2  # The server starts without OpenCV.

    return cv2.approxPolyDP(ring.astype(np.float32), 1.0, True)[:, 0].astype(float)


def _crossings(start: Array, end: Array, owner: Index) -> tuple[Index, Index, Array, Array]:
    """The edges of two outlines that cross, and how far along each of them."""
    (left, top), (right, bottom) = np.minimum(start, end).T.copy(), np.maximum(start, end).T.copy()
    reaches: Flags = (left[:, None] <= right) & (top[:, None] <= bottom)
    first, second = np.nonzero(reaches & reaches.T & (owner[:, None] < owner))
    a, b, gap = (end - start)[first], (end - start)[second], start[second] - start[first]
    with np.errstate(divide="ignore", invalid="ignore"):
        turn = _cross(a, b)
        s, t = _cross(gap, b) / turn, _cross(gap, a) / turn
    real = (s > 0) & (s < 1) & (t > 0) & (t < 1)
    return first[real], second[real], s[real], t[real]


def _others_over(places: Array, own: Index, start: Array, end: Array, owner: Index) -> Index:
    """How many outlines hold each place, apart from its `own`."""
    place, edge = np.nonzero((start[:, 1] <= places[:, 1:]) != (end[:, 1] <= places[:, 1:]))
    step = (end - start)[edge]
    passed = (_cross(step, places[place] - start[edge]) * step[:, 1] > 0) & (owner[edge] != own[place])
    count = int(owner[-1]) + 1
    passes = np.bincount((place * count + owner[edge])[passed], minlength=len(places) * count)
    return (passes.reshape(-1, count) & 1).sum(axis=1)


def _cross(a: Array, b: Array) -> Array:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]


def _has_area(ring: Array) -> bool:
    return abs(_cross(ring[:-1] - ring[0], ring[1:] - ring[0]).sum()) > 0.02
