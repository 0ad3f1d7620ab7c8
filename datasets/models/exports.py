from django.db import models
from django.utils.translation import gettext_lazy as _

from datasets.models.releases import Release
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
    name = models.CharField(max_length=200)
    path = models.CharField(max_length=200)
    size = models.BigIntegerField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
