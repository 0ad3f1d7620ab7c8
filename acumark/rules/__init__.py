"""Rules that derive points from anatomical landmarks. They are data, and are never evaluated as code."""

from acumark.rules.files import FORMAT_VERSION, apply
from acumark.rules.fitting import fit
from acumark.rules.geometry import derive
from acumark.rules.graph import Rule
from acumark.rules.sets import RuleSet, anchors, follow, for_scheme

__all__ = [
    "FORMAT_VERSION",
    "Rule",
    "RuleSet",
    "anchors",
    "apply",
    "derive",
    "fit",
    "follow",
    "for_scheme",
]
