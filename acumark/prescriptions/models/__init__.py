"""Models from symptoms to a set of acupoints. What they suggest is for research, and is no treatment advice."""

from acumark.prescriptions.models.base import Model, Suggestion
from acumark.prescriptions.models.table import NAMES, at_hand, check_name, default, load, nearest, train
from acumark.prescriptions.models.validation import Trial, Validation, cross_validate, score, trial

__all__ = [
    "NAMES",
    "Model",
    "Suggestion",
    "Trial",
    "Validation",
    "at_hand",
    "check_name",
    "cross_validate",
    "default",
    "load",
    "nearest",
    "score",
    "train",
    "trial",
]
