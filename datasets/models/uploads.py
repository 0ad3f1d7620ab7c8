from django.db import models

from projects.models import Project, User


class UploadedFile(models.Model):
    """A file that waits for its import. The files of one upload may come in many requests."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    upload = models.UUIDField(db_index=True)
    name = models.TextField()
    path = models.CharField(max_length=200, unique=True)
    size = models.BigIntegerField()
    created = models.DateTimeField(auto_now_add=True)
