import uuid

from django.db import models

from annotate.models.annotations import Marks, Rater
from annotate.models.predictions import Predictor
from projects.models import SchemeVersion, Target


class TaskQuerySet(models.QuerySet["Task"]):
    def begun(self) -> "TaskQuerySet":
        return self.filter(state=Task.State.OPEN, draft__isnull=False)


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
    proposed_regions = models.JSONField(null=True, help_text="The proposal's outlines, as shown.")
    doubtful = models.JSONField(default=list, help_text="The proposed points that want a look.")
    carried = models.JSONField(null=True, help_text="The marks carried over from the rater's own, as shown.")
    anchors = models.JSONField(default=list, help_text="The points from which others follow, if any may.")
    revision = models.PositiveIntegerField(default=0)
    practice = models.BooleanField(default=False)
    request = models.JSONField(
        null=True, help_text="The points and the note with which a reviewer sent it back."
    )

    objects = TaskQuerySet.as_manager()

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
    created = models.DateTimeField(auto_now=True, db_index=True)


class Gold(Marks):
    """A target that new experts practise on, with its consensus as it was when it was chosen."""

    target = models.OneToOneField(Target, models.CASCADE, primary_key=True, related_name="gold")


class Trial(Marks):
    """A new expert's points on a gold target. They never count as an annotation."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="trial")
    truth = models.BinaryField()
    true_regions = models.JSONField(null=True)
    error = models.FloatField(null=True, help_text="The mean, as a share of the normalising length.")
    passed = models.BooleanField()
