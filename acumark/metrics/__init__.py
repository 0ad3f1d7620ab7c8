"""How well a model places points and draws regions: errors, rates, precision, and a paired test."""

from acumark.metrics.errors import Errors, leave_one_out
from acumark.metrics.inputs import Detections, Truth
from acumark.metrics.outlines import RegionTruth, ScoredRegions, Segment, evaluate_regions
from acumark.metrics.paired import compare
from acumark.metrics.precision import average_precision
from acumark.metrics.scoring import Scored, evaluate
from acumark.metrics.summary import curve, standing, summarise

__all__ = [
    "Detections",
    "Errors",
    "RegionTruth",
    "Scored",
    "ScoredRegions",
    "Segment",
    "Truth",
    "average_precision",
    "compare",
    "curve",
    "evaluate",
    "evaluate_regions",
    "leave_one_out",
    "standing",
    "summarise",
]
