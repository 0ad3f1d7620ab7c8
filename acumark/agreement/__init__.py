"""How far raters lie from each other (inter) and from their own other rounds (intra)."""

from acumark.agreement.distances import Pairs, to_mean
from acumark.agreement.study import Study
from acumark.agreement.summary import Measured, measure

__all__ = ["Measured", "Pairs", "Study", "measure", "to_mean"]
