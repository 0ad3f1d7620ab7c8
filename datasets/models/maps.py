from django.db import models

from projects.models import Project
from projects.models.images import MAX_NAME_LENGTH


class WaitingMap(models.Model):
    """A depth map that came before its photo."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="waiting_maps")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    folder = models.CharField(max_length=255, blank=True, help_text="The imported folder that it lay below.")
    file = models.CharField(max_length=200)
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    calibration = models.JSONField(help_text="What came with it.")
    created = models.DateTimeField(auto_now_add=True)


class ProjectCamera(models.Model):
    """For the depth maps that come with no intrinsics or unit of their own."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    calibration = models.JSONField()
