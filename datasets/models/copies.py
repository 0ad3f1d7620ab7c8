from django.db import models

from projects.models import Image


class Fingerprint(models.Model):
    """The small grey picture on which SSIM is measured."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="fingerprint")
    pixels = models.BinaryField()
    compared = models.BooleanField(default=False)


class SimilarPair(models.Model):
    first = models.ForeignKey(Image, models.CASCADE, related_name="+", db_index=False)
    second = models.ForeignKey(Image, models.CASCADE, related_name="+")
    score = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["first", "second"], name="pairs_once")]
