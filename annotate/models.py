import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _

from acumark.points import Array, from_bytes, rearrange
from acumark.schemes import Scheme
from projects.models import Project, SchemeVersion, Target, User
from projects.models.projects import scheme_of


def unpack(data: bytes | memoryview, version_id: int, scheme: Scheme) -> Array:
    """Stored points in the order of `scheme`, whichever version they were made under."""
    return rearrange(from_bytes(data), scheme_of(version_id).names, scheme.names)


class Marks(models.Model):
    """All the points of one target, stored together under the scheme version that they follow."""

    scheme_version = models.ForeignKey(SchemeVersion, models.RESTRICT, related_name="+", db_index=False)
    points = models.BinaryField()

    class Meta:
        abstract = True

    def array(self, scheme: Scheme) -> Array:
        return unpack(self.points, self.scheme_version_id, scheme)


class Rater(models.Model):
    """Someone who places points. A rater named in an imported file needs no account."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=150)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    cursor = models.BigIntegerField(
        default=0, help_text="The last target handed out; the queue goes on from it."
    )
    submitted = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="rater_names"),
            models.UniqueConstraint(fields=["project", "user"], name="one_rater_per_user"),
        ]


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


class Task(models.Model):
    """One target, handed to one rater for one round. Its random id is all that the rater learns of it."""

    class State(models.TextChoices):
        WAITING = "waiting", "A hidden repeat that is not handed out yet"
        OPEN = "open"
        SUBMITTED = "submitted"
        SKIPPED = "skipped"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    target = models.ForeignKey(Target, models.CASCADE, related_name="tasks", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="tasks", db_index=False)
    round = models.PositiveSmallIntegerField(default=1)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    since = models.DateTimeField(
        help_text="When it entered its state; for a repeat that waits, when it is due."
    )
    leased_until = models.DateTimeField(
        null=True, help_text="Once submitted: until when it can be corrected."
    )
    scheme_version = models.ForeignKey(SchemeVersion, models.RESTRICT, related_name="+", db_index=False)
    predictor = models.ForeignKey(Predictor, models.SET_NULL, null=True, related_name="+", db_index=False)
    proposal = models.BinaryField(null=True, help_text="As shown, whatever becomes of the prediction.")
    revision = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["target", "rater", "round"], name="one_task_per_round")
        ]
        indexes = [models.Index(fields=["rater", "state", "since"], name="tasks_of_a_rater")]


class Draft(models.Model):
    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="draft")
    content = models.JSONField()


class Note(models.Model):
    """A rater's comment on a task, or their reason for skipping it."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="note")
    target = models.ForeignKey(Target, models.CASCADE, related_name="notes")
    text = models.TextField()
    created = models.DateTimeField(auto_now=True)


class Annotation(Marks):
    """One rater's points on one target in one round. A correction is a new row with the next revision."""

    class Origin(models.IntegerChoices):
        PLACED = 0, _("placed")
        MOVED = 1, _("moved from a proposal")
        ACCEPTED = 2, _("accepted as proposed")

    target = models.ForeignKey(Target, models.CASCADE, related_name="annotations", db_index=False)
    rater = models.ForeignKey(Rater, models.RESTRICT, related_name="annotations")
    round = models.PositiveSmallIntegerField(default=1)
    revision = models.PositiveIntegerField(default=1)
    current = models.BooleanField(default=True)
    origins = models.BinaryField(
        default=b"", help_text="An Origin for each point; empty if nothing was proposed."
    )
    seconds = models.FloatField(null=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["target", "rater", "round", "revision"], name="one_row_per_revision"
            )
        ]


class Consensus(Marks):
    target = models.OneToOneField(Target, models.CASCADE, primary_key=True, related_name="consensus")
    raters = models.JSONField(help_text="The ids of the raters who went into it.")
    disputes = models.JSONField(help_text="For each disputed point, the ids of the raters who were left out.")
    disputed = models.BooleanField()
    unsettled = models.BooleanField()


class Report(models.Model):
    """The newest agreement figures."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    content = models.JSONField()
    created = models.DateTimeField(auto_now=True)
