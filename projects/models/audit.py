from typing import Any, NoReturn

from django.db import models
from django.utils import timezone

from projects.models.projects import Project


def _refuse(*_args: Any, **_kwargs: Any) -> NoReturn:
    raise TypeError("The audit log is append-only.")


class AppendOnly(models.QuerySet["AuditEntry"]):
    update = delete = bulk_update = _refuse


class AuditEntry(models.Model):
    """Who did what. It refers to patients by id alone, so it outlives their withdrawal and tells nothing."""

    time = models.DateTimeField(default=timezone.now, db_index=True)
    project = models.ForeignKey(
        Project, models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False
    )
    action = models.CharField(max_length=30)
    kind = models.CharField(max_length=10, help_text="The action's, here so that an index can find it.")
    via = models.CharField(max_length=10)
    who = models.CharField(max_length=150, blank=True, help_text="The account's name at the time.")
    token = models.BigIntegerField(null=True)
    address = models.CharField(max_length=45, blank=True)
    subject = models.BigIntegerField(null=True)
    image = models.BigIntegerField(null=True)
    details = models.JSONField(default=dict)

    objects = AppendOnly.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "id"], name="audit_of_a_project"),
            models.Index(fields=["project", "kind", "id"], name="audit_kinds_of_a_project"),
            models.Index(fields=["kind", "id"], name="audit_of_a_kind"),
            models.Index(fields=["who", "id"], name="audit_of_a_user"),
            models.Index(
                fields=["subject"], condition=models.Q(subject__isnull=False), name="audit_subjects"
            ),
            models.Index(fields=["image"], condition=models.Q(image__isnull=False), name="audit_images"),
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.pk is not None:
            _refuse()
        super().save(*args, **kwargs)

    delete = _refuse
