from django.db import models

from annotate.models.annotations import Marks
from projects.models import Project, Target, User


class Consensus(Marks):
    target = models.OneToOneField(Target, models.CASCADE, primary_key=True, related_name="consensus")
    raters = models.JSONField(help_text="The ids of the raters who were counted.")
    parts = models.BinaryField(
        help_text="For each of those raters and each point, then each region, what became of the mark."
    )
    excluded_raters = models.JSONField(help_text="The ids of those whom a manager excluded.")
    disputes = models.JSONField(help_text="By point or region: severity, majority, decided and outdated.")
    disputed = models.BooleanField()
    unsettled = models.BooleanField(help_text="Releases leave it out.")
    sent_back = models.BooleanField()
    to_review = models.BooleanField()
    severity = models.FloatField(help_text="Of its worst dispute.")
    spread = models.FloatField(null=True, help_text="The raters' mean distance over the normalising length.")

    class Meta:
        indexes = [
            models.Index(
                fields=["-unsettled", "-severity", "target"],
                condition=models.Q(to_review=True),
                name="worst_first",
            ),
            models.Index(
                fields=["-unsettled", "-severity"], condition=models.Q(sent_back=True), name="sent_back"
            ),
        ]


class Limits(models.Model):
    """The guard's limits from the last full run, which updates after single submits reuse."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    shares = models.JSONField(help_text="By point, a share of the normalising length; by region, 1 - Dice.")
    settings = models.JSONField(help_text="Those of the project that the run depended on.")
    based_on = models.PositiveIntegerField(help_text="How many targets had been rated more than once.")
    updates = models.PositiveIntegerField(help_text="How many such targets were updated since.")


class Decision(models.Model):
    """A reviewer's word on one point or region. It holds its result, so no recomputation can move it."""

    class Action(models.TextChoices):
        ACCEPT = "accept"
        PICK = "pick"
        DROP = "drop"
        PLACE = "place"

    target = models.ForeignKey(Target, models.CASCADE, related_name="decisions")
    point = models.CharField(max_length=100)
    action = models.CharField(max_length=10, choices=Action)
    x = models.FloatField(null=True)
    y = models.FloatField(null=True)
    visibility = models.SmallIntegerField()
    rings = models.JSONField(null=True, help_text="The outline of a region; null for a point.")
    raters = models.JSONField(help_text="The ids of those whose marks make up the result.")
    basis = models.TextField(help_text="Names the annotations that the reviewer saw.")
    current = models.BooleanField(default=True)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)


class Report(models.Model):
    """The newest agreement figures."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    content = models.JSONField()
    file = models.CharField(max_length=200, help_text="Every pair's distances, from which images are ranked.")
    inputs = models.JSONField(help_text="Differs from the project's once the report is out of date.")
    created = models.DateTimeField(auto_now=True)
