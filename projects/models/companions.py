from django.db import models
from django.utils.translation import gettext_lazy as _

from projects.models.images import Image


class Companion(models.Model):
    """Measured values that lie over an image. Never changed, since releases refer to it: a new one replaces it."""

    class Kind(models.TextChoices):
        DEPTH = "depth", _("Depth")
        THERMAL = "thermal", _("Temperature")
        MEDICAL = "medical", _("Medical image")

    image = models.ForeignKey(Image, models.CASCADE, related_name="companions")
    kind = models.CharField(max_length=10, choices=Kind)
    current = models.BooleanField(default=True)
    file = models.CharField(max_length=200, help_text="The values, upright and with no tags.")
    sha256 = models.CharField(max_length=64)
    source = models.CharField(max_length=64, blank=True, help_text="The hash of the file that was imported.")
    scale = models.FloatField(
        default=1, help_text="To millimetres, degrees Celsius, or the image's own unit."
    )
    offset = models.FloatField(default=0)
    hole = models.IntegerField(null=True, blank=True, help_text="The value that stands for no measurement.")
    facts = models.JSONField(default=dict, blank=True, help_text="Experts get these, so they name nobody.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["image", "kind"], condition=models.Q(current=True), name="one_companion_of_a_kind"
            )
        ]
