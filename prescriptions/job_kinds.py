from django.utils.translation import gettext_lazy as _

from projects.jobs.kinds import KINDS, Kind

KINDS["fit"] = Kind(
    _("Train a model"), "prescriptions.training.fit", _("Trained {locator}. Cases: {cases}."), "case-models"
)
KINDS["validate"] = Kind(
    _("Cross-validation"),
    "prescriptions.training.validate",
    _("Models compared: {results}. Cases: {cases}."),
    "case-models",
)
