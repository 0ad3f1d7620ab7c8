from django.db import models

from projects.models.images import Image
from projects.models.projects import Project


class Twin(models.Model):
    """A photo with stickers on its points, which experts annotate, and the clean one that is released for it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="twins")
    stickered = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="as_stickered")
    clean_photo = models.OneToOneField(
        Image,
        models.SET_NULL,
        null=True,
        related_name="as_clean",
        help_text="Null: nothing stands in for it.",
    )
