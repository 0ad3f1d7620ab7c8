from django.db import models

from projects.models.images import Image


class Slice(models.Model):
    """An image that was rendered from a DICOM file. Neither the file nor any of its text is stored."""

    class Text(models.TextChoices):
        """Whether there may be text in the picture, such as the patient's name."""

        NONE = "none"
        UNDECLARED = "undeclared"
        HELD = "held"
        KEPT_OUT = "kept-out"
        LET_IN = "let-in"

    WITHHELD = (Text.HELD, Text.KEPT_OUT)
    """Such an image is excluded, and only managers see it."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="slice")
    patient = models.CharField(max_length=64, db_index=True, help_text="A keyed hash.")
    content = models.CharField(max_length=64, blank=True, db_index=True, help_text="Shared by copies.")
    text = models.CharField(max_length=10, choices=Text, db_index=True)

    @classmethod
    def withheld(cls, at: str = "pk") -> models.Q:
        """A condition on the image at that path."""
        return models.Q((f"{at}__in", cls.objects.filter(text__in=cls.WITHHELD).values("pk")))
