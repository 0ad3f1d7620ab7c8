from django.db import models
from django.utils.translation import gettext_lazy as _

from datasets.models.releases import Release, ReleaseItem
from projects.models import Project


class Source(models.TextChoices):
    RELEASE = "release", _("A release")
    CONSENSUS = "consensus", _("The current consensus")
    ANNOTATIONS = "annotations", _("Every rater's points")
    PREDICTIONS = "predictions", _("A model's predictions")


class Export(models.Model):
    """A zip file that is ready to download."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="exports")
    source = models.CharField(max_length=20, choices=Source)
    release = models.ForeignKey(Release, models.CASCADE, null=True, related_name="exports")
    format = models.CharField(max_length=20)
    opaque = models.BooleanField(help_text="Images and subjects carry meaningless names.")
    options = models.JSONField(default=dict, help_text="As `ExportOptions.to_dict` gives them.")
    key = models.CharField(max_length=64, help_text="The hash of the options.")
    facts = models.JSONField(default=dict, help_text="Its counts, and the targets that were left out.")
    name = models.CharField(max_length=200)
    path = models.CharField(max_length=200)
    size = models.BigIntegerField()
    created = models.DateTimeField(auto_now_add=True)
    asked = models.DateTimeField(auto_now_add=True, help_text="When it was last asked for.")

    class Meta:
        ordering = ["-id"]


class ItemLandmarks(models.Model):
    """What a detector found under a released target. It is kept from the first indirect export on."""

    item = models.OneToOneField(ReleaseItem, models.CASCADE, primary_key=True, related_name="+")
    body = models.CharField(max_length=10)
    points = models.BinaryField(help_text="In the body's usual order. Empty where nothing was found.")
    side = models.CharField(max_length=5, blank=True)
