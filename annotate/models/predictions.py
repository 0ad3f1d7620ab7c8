from django.db import models

from annotate.models.annotations import Marks
from projects.models import Project, SchemeVersion, Target


class Predictor(models.Model):
    """A locator that was trained here, or an outside model that sends predictions."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="predictors")
    name = models.CharField(max_length=100)
    file = models.CharField(max_length=200, blank=True, help_text="Empty for an outside model.")
    scheme_version = models.ForeignKey(SchemeVersion, models.RESTRICT, null=True, related_name="+")
    trained_on = models.ManyToManyField(Target, related_name="+", help_text="And through them, the subjects.")
    held_out_error = models.FloatField(null=True, help_text="As a share of the normalising length.")
    created = models.DateTimeField(auto_now_add=True)
    predicted = models.DateTimeField(null=True, help_text="When it last stored predictions.")


class Prediction(Marks):
    target = models.ForeignKey(Target, models.CASCADE, related_name="predictions", db_index=False)
    predictor = models.ForeignKey(Predictor, models.CASCADE, related_name="predictions")
    confidence = models.JSONField(null=True, help_text="By point name.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["target", "predictor"], name="one_prediction_each")]
