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

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=30)
    params = models.JSONField(default=dict)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    language = models.CharField(max_length=10)
    inline = models.BooleanField(default=False, help_text="Run by a command itself, never by a worker.")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    step = models.CharField(max_length=200, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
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
