from django.db import models
from django.utils.translation import gettext_lazy as _

from annotate.models.annotations import Marks
from projects.models import Target, Twin


class Carry(Marks):
    """The consensus on a stickered photo's target, carried to the clean twin's."""

    class State(models.TextChoices):
        SURE = "sure", _("Carried")
        APPROVED = "approved", _("Approved")
        DOUBTFUL = "doubtful", _("Doubtful")
        FAILED = "failed", _("The photos do not match")

    RELEASED = (State.SURE, State.APPROVED)

    twin = models.ForeignKey(Twin, models.CASCADE, related_name="carries")
    source = models.OneToOneField(Target, models.CASCADE, related_name="carried_from")
    target = models.OneToOneField(Target, models.CASCADE, primary_key=True, related_name="carried_to")
    state = models.CharField(max_length=10, choices=State)
    doubtful = models.JSONField(default=list, help_text="The names of the points and regions to look at.")
    basis = models.BinaryField(help_text="The points of the consensus that was carried.")
    merged = models.PositiveIntegerField(help_text="The source's count of changes in that consensus.")
