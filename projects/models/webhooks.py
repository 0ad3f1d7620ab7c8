import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _

from projects.models.projects import Project


class Event(models.TextChoices):
    RELEASE_READY = "release.ready", _("A release is ready")
    JOB_FINISHED = "job.finished", _("A job has finished")


class Webhook(models.Model):
    """An address that is told of events. Only administrators see these."""

    url = models.CharField(_("address"), max_length=2000)
    secret = models.CharField(max_length=100, help_text="Not hashed, since signing needs it.")
    project = models.ForeignKey(
        Project, models.CASCADE, null=True, blank=True, related_name="+", help_text="Null for all."
    )
    events = models.JSONField()
    active = models.BooleanField(default=True, help_text="Until the receiver answers 410 Gone.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    @property
    def event_labels(self) -> list[str]:
        return [str(Event(event).label) for event in self.events]


class Delivery(models.Model):
    """One message for one webhook: the worker's queue, and afterwards the log."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        DELIVERED = "delivered", _("Delivered")
        FAILED = "failed", _("Failed")

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    message_id = models.UUIDField(default=uuid.uuid4)
    event = models.CharField(max_length=30)
    body = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due = models.DateTimeField(null=True, db_index=True, help_text="Of the next attempt, if there is one.")
    answer = models.CharField(max_length=300, blank=True, help_text="The last status, or why there was none.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
