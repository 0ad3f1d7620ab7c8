from django.db import models

from projects.models import Image, Project


class Fingerprint(models.Model):
    """What an import measures of a picture. It never changes."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="fingerprint")
    blur = models.FloatField(db_index=True, help_text="The width of its edges.")
    pixels = models.BinaryField(help_text="The small grey picture on which SSIM is measured.")


class CopyThreshold(models.Model):
    """Present once a manager has chosen one."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    value = models.FloatField()


class Comparison(models.Model):
    """How far the search has come with an image. The row appears once it was aligned with earlier ones."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="comparison")
    closest = models.FloatField(null=True, help_text="Its best score against an earlier image.")
    threshold = models.FloatField(null=True, help_text="That at which all its pairs were last searched.")
    copy_set = models.BigIntegerField(
        null=True, db_index=True, help_text="Shared by images that are copies of each other."
    )


class SimilarPair(models.Model):
    """A score that was measured. It links the two images while it reaches the project's threshold."""

    first = models.ForeignKey(Image, models.CASCADE, related_name="+", db_index=False)
    second = models.ForeignKey(Image, models.CASCADE, related_name="+")
    score = models.FloatField()
    mirrored = models.BooleanField(default=False)
    warp = models.JSONField(null=True)
    is_copy = models.BooleanField(null=True, default=False, help_text="Null while it awaits the finer look.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["first", "second"], name="pairs_once")]
