from django.db import models

from datasets.models.releases import Release
from projects.models import Job, User

MAX_MODEL_NAME = 100


class Evaluation(models.Model):
    """One model's score on one split of a release. Pages read these figures and never score again."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="evaluations")
    split = models.CharField(max_length=10)
    name = models.CharField(max_length=MAX_MODEL_NAME + 10)
    sender = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    figures = models.JSONField(help_text="Those for all points together.")
    details = models.JSONField(help_text="By point and by attribute, and the worst targets.")
    errors = models.BinaryField(help_text="Each point's error, for paired tests.")
    seen_subjects = models.PositiveIntegerField(default=0, help_text="Scored ones that it was trained on.")
    declared_seen = models.BooleanField(default=False, help_text="Its sender says that there are some.")
    seconds = models.FloatField(null=True, help_text="For one target, where a locator was run here.")
    size = models.BigIntegerField(null=True, help_text="Of that locator's file, in bytes.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    @property
    def flagged(self) -> bool:
        """It learnt from people whom it is scored on, and so is not ranked."""
        return self.declared_seen or self.seen_subjects > 0


class ExpertError(models.Model):
    """The raters' leave-one-out error on one split, frozen with the release."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="expert_errors", db_index=False)
    split = models.CharField(max_length=10)
    figures = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "split"], name="one_bar_per_split")]
