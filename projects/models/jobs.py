from django.db import models
from django.utils.translation import gettext_lazy as _

from projects.models.accounts import User
from projects.models.projects import Project


class Job(models.Model):
    """Long work. This row is the truth: a broker's message only tells a worker to look at it."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=30)
    params = models.JSONField(default=dict)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    language = models.CharField(max_length=10)
    inline = models.BooleanField(default=False, help_text="Run by a command itself, never by a worker.")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    runner = models.CharField(max_length=40, blank=True, help_text="The process that last took it.")
    cancelling = models.BooleanField(default=False, help_text="It runs, and has been asked to stop.")
    step = models.CharField(max_length=200, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    curves = models.JSONField(default=list, help_text="The losses of a network that it trains.")
    result = models.JSONField(null=True)
    summary = models.JSONField(null=True, help_text="The result's counts alone, for lists.")
    error = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    heartbeat = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["state"], name="jobs_by_state")]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "kind"], condition=models.Q(state="running"), name="one_of_a_kind_runs"
            )
        ]

    @property
    def active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)

    @property
    def unfinished(self) -> bool:
        return self.state in (self.State.FAILED, self.State.CANCELLED)


class Chunk(models.Model):
    """A piece of a running job, on offer to other workers. It goes once the job has its result."""

    class State(models.TextChoices):
        OFFERED = "offered"
        RUNNING = "running"
        DONE = "done"
        RETURNED = "returned", "A worker could not do it, so it is left to the job itself"

    job = models.ForeignKey(Job, models.CASCADE, related_name="chunks")
    function = models.CharField(max_length=200)
    params = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.OFFERED)
    runner = models.CharField(max_length=40, blank=True)
    heartbeat = models.DateTimeField(auto_now_add=True)
    done = models.PositiveIntegerField(default=0)
    result = models.JSONField(null=True)


class Checkpoint(models.Model):
    """One stage of a training that has not ended."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="checkpoints")
    key = models.CharField(max_length=64, help_text="Of the training's settings and data.")
    stage = models.CharField(max_length=200)
    file = models.CharField(max_length=200)
    created = models.DateTimeField(auto_now_add=True)


class Worker(models.Model):
    """A worker process, for as long as it gives signs of life."""

    runner = models.CharField(max_length=40, primary_key=True)
    key_digest = models.CharField(max_length=16, help_text="Equal where the secret key is.")
    heartbeat = models.DateTimeField()
