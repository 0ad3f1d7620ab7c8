from annotate.models.annotations import Annotation, Marks, Rater, unpack
from annotate.models.predictions import Decline, Preannotation, Prediction, Predictor
from annotate.models.results import Consensus, Decision, Limits, Report
from annotate.models.tasks import Draft, Gold, Note, Task, Trial
from annotate.models.twins import Carry

__all__ = [
    "Annotation",
    "Carry",
    "Consensus",
    "Decision",
    "Decline",
    "Draft",
    "Gold",
    "Limits",
    "Marks",
    "Note",
    "Preannotation",
    "Prediction",
    "Predictor",
    "Rater",
    "Report",
    "Task",
    "Trial",
    "unpack",
]
