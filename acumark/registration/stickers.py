"""Registration goes by the skin round the stickers: they are painted over, and the fit is bridged across them."""

import cv2
import numpy as np

from acumark.points import Array, Pixels
from acumark.registration import maps
from acumark.registration.maps import Map, Method

LARGEST = round(0.04 * maps.SIDE)
"""The radius of a sticker, in pixels at the working size."""
RAYS = np.exp(2j * np.pi * np.arange(24) / 24)
RIM = 2
"""Pixels beyond the edge, for its blur and its shadow."""
RING = 5
"""The width of the skin that places a sticker."""

Disc = tuple[Array, int]


def register(
    method: Method, source: Pixels, target: Pixels, places: Array, stickers: Array
) -> tuple[Pixels, Map | None]:
    """The source without its stickers, and what the method makes of that."""
    discs = [(centre, _radius(source, complex(*centre)) + RIM) for centre in stickers]
    source = np.asarray(cv2.inpaint(source, _mask(source, discs, 0), 3, cv2.INPAINT_TELEA), np.uint8)
    found = method(source, target, places)
    return source, found and _bridged(found, source, discs)


def _radius(image: Pixels, centre: complex) -> int:
    """Where most rays from the point meet a sharp change of colour. A point may be off centre."""
    rays = (centre + RAYS[:, None] * np.arange(LARGEST + 2)).astype(np.complex64)
    colours = maps.pulled(image, np.dstack([rays.real, rays.imag])).astype(float)
    changes = np.linalg.norm(colours[:, 2:] - colours[:, :-2], axis=2)
    # The first strong one, as the limb's own outline may be stronger still.
    edges = (changes >= 0.5 * changes.max(axis=1, keepdims=True)).argmax(axis=1) + 2
    return int(np.quantile(edges, 0.85))


def _mask(image: Pixels, discs: list[Disc], more: int) -> Pixels:
    mask = np.zeros(image.shape[:2], np.uint8)
    for centre, radius in discs:
        cv2.circle(mask, centre.round().astype(int).tolist(), radius + more, 255, -1)
    return mask


def _bridged(found: Map, source: Pixels, discs: list[Disc]) -> Map:
    """What a dense fit finds on paint is chance. An affine fit to the ring round each disc takes its place."""
    if found.slack is None:
        return found
    places, slack, pixels = found.places.copy(), found.slack.copy(), maps.grid(source)
    trust = maps.smooth(maps.detail(source) ** 2, 2) / (1 + 2 * found.slack**2)
    trust = np.where(_mask(source, discs, RIM), 0, trust) + 1e-6
    for centre, radius in discs:
        near = tuple(
            slice(max(at - radius - 4 * RING, 0), at + radius + 4 * RING) for at in centre.astype(int)[::-1]
        )
        offsets = pixels[near] - centre
        beyond = np.linalg.norm(offsets, axis=2) - radius - RIM
        weights = trust[near] * np.exp(-((beyond / RING) ** 2) / 2)
        rows, roots = np.dstack([offsets, np.ones_like(beyond)]), np.sqrt(weights)[..., None]
        fit = np.linalg.lstsq((rows * roots).reshape(-1, 3), (found.places[near] * roots).reshape(-1, 2))[0]
        misses = np.linalg.norm(rows @ fit - found.places[near], axis=2)
        places[near][beyond <= 0] = rows[beyond <= 0] @ fit
        slack[near][beyond <= 0] = np.average(found.slack[near] + misses, weights=weights)
    return Map(places, slack)
