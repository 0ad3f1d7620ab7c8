from django.db import models

from projects.models.projects import Project


class Stamp(models.Model):
    """Gets a new value with each change to a part of a project, and so tells which counts still hold."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    block = models.BigIntegerField(help_text="Of targets, by their ids; -1 for the whole project.")
    value = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["project", "block"], name="stamps_of_a_project")]
