"""The score from which two of a project's images are linked."""

from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.similarity import DEFAULT_THRESHOLD
from datasets.models import CopyThreshold
from projects.models import Project

LOWEST, HIGHEST = 0.8, 0.999


def threshold_of(project: Project) -> float:
    chosen = CopyThreshold.objects.filter(project=project).first()
    return chosen.value if chosen else DEFAULT_THRESHOLD


def set_threshold(project: Project, value: float) -> None:
    """The groups follow at the next search."""
    if not LOWEST <= value <= HIGHEST:
        message = _("The threshold is a number from {lowest} to {highest}.")
        raise Refusal(message.format(lowest=LOWEST, highest=HIGHEST))
    CopyThreshold.objects.update_or_create(project=project, defaults={"value": value})
