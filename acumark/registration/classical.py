"""The usual comparisons, each of which fits one transformation to the whole photo."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from scipy.optimize import minimize
from scipy.special import entr

from acumark.points import Array, Pixels
from acumark.registration import maps
from acumark.registration.maps import Map

FEATURES, RATIO, LEAST_MATCHES = 2000, 0.8, 6
TOLERANCE = 0.025 * maps.SIDE
"""Wide, so that a fit is a compromise over skin that has moved, and not exact on one patch of it."""
MANY_MATCHES = 40
"""With fewer, a homography would swing wildly away from them."""
PYRAMID = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
SHADE = 8
"""Broader changes of brightness, in pixels of each level, are taken out: a lamp would lead the fit astray."""


def by_sift(source: Pixels, target: Pixels, _places: Array) -> Map | None:
    return _as_map(fit_matches(*sift_matches(source, target)), source)


def by_orb(source: Pixels, target: Pixels, _places: Array) -> Map | None:
    finder = cv2.ORB.create(FEATURES, fastThreshold=5)
    return _as_map(fit_matches(*_matches(finder, cv2.NORM_HAMMING, source, target)), source)


def by_cross_correlation(source: Pixels, target: Pixels, _places: Array) -> Map | None:
    return _as_map(correlate(source, target), source)


def by_mutual_information(source: Pixels, target: Pixels, _places: Array) -> Map | None:
    return _as_map(_coarse_to_fine(_inform, source, target, PYRAMID[:3]), source)


def sift_matches(source: Pixels, target: Pixels) -> tuple[Array, Array]:
    return _matches(cv2.SIFT.create(FEATURES, contrastThreshold=0.01), cv2.NORM_L2, source, target)


def fit_matches(here: Array, there: Array, flat: bool = False) -> Array | None:
    """An affine matrix, or with many matches a homography unless `flat`."""
    if len(here) < LEAST_MATCHES:
        return None
    matrix, agreeing = cv2.estimateAffinePartial2D(here, there, ransacReprojThreshold=TOLERANCE)
    if matrix is None or agreeing.sum() < LEAST_MATCHES:
        return None
    if agreeing.sum() >= MANY_MATCHES and not flat:
        matrix = cv2.findHomography(here, there, cv2.RANSAC, TOLERANCE)[0]
    elif agreeing.sum() >= 2 * LEAST_MATCHES:
        matrix = cv2.estimateAffine2D(here, there, ransacReprojThreshold=TOLERANCE)[0]
    return None if matrix is None else np.asarray(matrix, float)


def correlate(source: Pixels, target: Pixels, pyramid: tuple[float, ...] = PYRAMID) -> Array | None:
    try:
        return _coarse_to_fine(_correlate, source, target, pyramid)
    except cv2.error:  # its way of saying that the correlation fell
        return None


def centred(source: Pixels, target: Pixels) -> Array:
    """The matrix that lays the middle of one on that of the other."""
    return np.column_stack([np.eye(2), np.subtract(target.shape[1::-1], source.shape[1::-1]) / 2])


def mutual_information(one: Pixels, other: Pixels, bins: int = 24) -> float:
    """Normalised: from 1 for pictures that are independent, to 2 where each follows from the other."""
    joint = np.histogram2d(one.ravel(), other.ravel(), bins)[0] / one.size
    first, second, both = (entr(shares).sum() for shares in (joint.sum(0), joint.sum(1), joint))
    return float((first + second) / both) if both else 1.0


def _matches(finder: Any, norm: int, source: Pixels, target: Pixels) -> tuple[Array, Array]:
    """Skin has so little contrast that it is evened out first."""
    even = cv2.createCLAHE(3, (4, 4))
    (here, own), (there, other) = (
        finder.detectAndCompute(even.apply(maps.grey(image)), None) for image in (source, target)
    )
    nearest = cv2.BFMatcher(norm).knnMatch(own, other, 2) if min(len(here), len(there)) > 1 else []
    clear = {best.trainIdx: best for best, second in nearest if best.distance < RATIO * second.distance}
    pairs = np.array([(*here[one.queryIdx].pt, *there[one.trainIdx].pt) for one in clear.values()])
    return pairs.reshape(-1, 4)[:, :2].copy(), pairs.reshape(-1, 4)[:, 2:].copy()


def _coarse_to_fine(
    improve: Callable[[Pixels, Pixels, Array], Array],
    source: Pixels,
    target: Pixels,
    pyramid: tuple[float, ...],
) -> Array:
    matrix = np.vstack([centred(source, target), [0, 0, 1]])
    for factor in pyramid:
        shrink = np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])
        small = (maps.contrast(maps.resized(image, factor), SHADE) for image in (source, target))
        better = improve(next(small), next(small), (shrink @ matrix @ np.linalg.inv(shrink))[:2])
        matrix = np.linalg.inv(shrink) @ np.vstack([better, [0, 0, 1]]) @ shrink
    return matrix[:2]


def _correlate(source: Pixels, target: Pixels, matrix: Array) -> Array:
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)
    found = cv2.findTransformECC(source, target, matrix.astype(np.float32), cv2.MOTION_AFFINE, until)
    return np.asarray(found[1], float)


def _inform(source: Pixels, target: Pixels, matrix: Array) -> Array:
    middle = np.divide(source.shape[1::-1], 2)

    def changed(by: Array) -> Array:
        """Each unit moves the picture's edge by about a pixel, and none but the last two its middle."""
        linear = by[:4].reshape(2, 2) / middle.max()
        return matrix + np.column_stack([linear, by[4:] - linear @ middle])

    def cost(by: Array) -> float:
        laid = maps.pulled(target, maps.of_matrix(changed(by), source))
        return -mutual_information(source, laid)

    return changed(minimize(cost, np.zeros(6), method="Powell", options={"xtol": 0.05, "ftol": 1e-3}).x)


def _as_map(matrix: Array | None, source: Pixels) -> Map | None:
    return None if matrix is None else Map(maps.of_matrix(matrix, source))
