from django.db import models

from annotate.models.annotations import Marks
from projects.models import Project, SchemeVersion, Subject, Target


class Predictor(models.Model):
    """A locator that was trained here, or an outside model that sends predictions."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="predictors")
    name = models.CharField(max_length=100)
    file = models.CharField(max_length=200, blank=True, help_text="Empty for an outside model.")
    sha256 = models.CharField(max_length=64, blank=True, help_text="Of that file.")
    key = models.CharField(max_length=64, blank=True, help_text="Of its training's settings and data.")
    scheme_version = models.ForeignKey(SchemeVersion, models.RESTRICT, null=True, related_name="+")
    trained_on = models.ManyToManyField(Target, related_name="+")
    subjects = models.ManyToManyField(Subject, related_name="+", help_text="Those that it was trained on.")
    held_out_error = models.FloatField(null=True, help_text="As a share of the normalising length.")
    training = models.JSONField(null=True, help_text="What `train` reported.")
    named = models.BooleanField(default=False, help_text="Asked for by name, so kept even if it lost.")
    by_team = models.BooleanField(default=False, help_text="An outside model that a model team sent.")
    created = models.DateTimeField(auto_now_add=True)
    predicted = models.DateTimeField(null=True, help_text="When it last stored predictions.")


class Preannotation(models.Model):
    """Where a project's proposals come from. It appears when a manager first trains, proposes or chooses."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    locator = models.ForeignKey(
        Predictor, models.SET_NULL, null=True, related_name="+", help_text="The one in use: the best so far."
    )
    shown = models.ForeignKey(
        Predictor, models.SET_NULL, null=True, related_name="+", help_text="Whose predictions experts see."
    )
    pinned = models.BooleanField(default=False, help_text="A manager chose `shown`, so it stays.")
    learned_from = models.PositiveIntegerField(default=0, help_text="Settled targets at the last training.")
    last_target = models.BigIntegerField(default=0, help_text="Later targets still lack proposals.")
    seen_by_deleted = models.JSONField(
        default=dict, help_text="By name, the ids of the images that deleted locators were trained on."
    )


class Prediction(Marks):
    target = models.ForeignKey(Target, models.CASCADE, related_name="predictions", db_index=False)
    predictor = models.ForeignKey(Predictor, models.CASCADE, related_name="predictions", db_index=False)
    confidence = models.JSONField(null=True, help_text="By point name.")
    doubt = models.PositiveSmallIntegerField(default=0, help_text="From 0 to 99: how unsure or unusual.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["target", "predictor"], name="one_prediction_each")]
        indexes = [models.Index(fields=["predictor", "target"], name="predictions_in_order")]


class Decline(models.Model):
    """A target for which a locator has no proposal, so that it is not asked again."""

    target = models.ForeignKey(Target, models.CASCADE, related_name="declines", db_index=False)
    predictor = models.ForeignKey(Predictor, models.CASCADE, related_name="declines")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["target", "predictor"], name="one_decline_each")]
