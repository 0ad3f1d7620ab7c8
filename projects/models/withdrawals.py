from django.db import models

from projects.models.images import Image, Subject
from projects.models.projects import Project


class Withdrawal(models.Model):
    """A person's erasure, and afterwards its receipt. It names nobody."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="withdrawals")
    subject = models.OneToOneField(Subject, models.SET_NULL, null=True, related_name="withdrawal")
    number = models.BigIntegerField(help_text="The subject's id, by which the audit log knows them.")
    digest = models.CharField(max_length=64, db_index=True, help_text="A keyed hash of their folded code.")
    counts = models.JSONField(default=dict, help_text="What has gone so far.")
    requested = models.DateTimeField(auto_now_add=True)
    finished = models.DateTimeField(null=True)


class HiddenImage(models.Model):
    """An image between its withdrawal and its erasure: the search for its copies still needs it."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="+")
    withdrawal = models.ForeignKey(Withdrawal, models.CASCADE, related_name="hidden")


class BarredFile(models.Model):
    """Bytes that were withdrawn, so that no import brings them back."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64, help_text="A keyed hash of the file's SHA-256.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="barred_once")]
