"""The direction of disagreement: each point's Gaussian, raters' offsets, and Bland-Altman limits."""

import numpy as np

from acumark.agreement import figures as why
from acumark.agreement.figures import Figures, Undefined, figures
from acumark.agreement.pose import Complex
from acumark.points import Array


def gaussian(differences: Complex) -> Figures:
    """One rater's scatter about the true place, from differences between two raters, which have twice its variance."""
    known = differences[~np.isnan(differences)]
    if not len(known):
        return figures(**dict.fromkeys(["covariance", "major", "minor", "angle"], why.NO_SECOND_RATER))
    xy = np.array([known.real, known.imag])
    covariance = xy @ xy.T / (2 * len(known))
    variances, axes = np.linalg.eigh(covariance)
    minor, major = np.sqrt(np.maximum(variances, 0)).tolist()
    angle = float(np.degrees(np.arctan2(axes[1, 1], axes[0, 1])) % 180)
    return figures(covariance=covariance.tolist(), major=major, minor=minor, angle=angle)


def bland_altman(differences: Complex, empty: Undefined) -> Figures:
    """For each axis, the mean difference and the limits that hold 95% of the differences."""
    known = differences[~np.isnan(differences)]
    return {"x": _limits(known.real, empty), "y": _limits(known.imag, empty)}


def offset(differences: Complex) -> Figures:
    """The median in each axis: a mean would take one rater's slip for a habit of all the others."""
    known = differences[~np.isnan(differences)]
    if not len(known):
        return figures(**dict.fromkeys(["x", "y", "length"], why.NO_SECOND_RATER))
    usual = complex(np.median(known.real), np.median(known.imag))
    return figures(x=usual.real, y=usual.imag, length=abs(usual))


def _limits(values: Array, empty: Undefined) -> Figures:
    if len(values) < 2:
        return figures(
            bias=float(values[0]) if len(values) else empty, limits=why.ONE_VALUE if len(values) else empty
        )
    bias, reach = float(values.mean()), 1.96 * float(values.std(ddof=1))
    return figures(bias=bias, limits=[bias - reach, bias + reach])
