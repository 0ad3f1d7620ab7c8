"""How well a model places points: errors, rates, OKS precision, and a paired test between two models."""

from acumark.metrics.errors import Errors, leave_one_out
from acumark.metrics.inputs import Detections, Truth
from acumark.metrics.paired import compare
from acumark.metrics.precision import average_precision
from acumark.metrics.scoring import Scored, evaluate
from acumark.metrics.summary import curve, standing, summarise

__all__ = [
    "Detections",
    "Errors",
    "Scored",
    "Truth",
    "average_precision",
    "compare",
    "curve",
    "evaluate",
    "leave_one_out",
    "standing",
    "summarise",
]
