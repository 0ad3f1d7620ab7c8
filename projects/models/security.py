from django.db import models

from projects.models.accounts import User


class PasswordReset(models.Model):
    """A link that sets one account's password, once."""

    secret_hash = models.CharField(max_length=64, unique=True)
    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    expires = models.DateTimeField()
    maker = models.ForeignKey(
        User, models.CASCADE, null=True, related_name="+", help_text="Null from a command."
    )


class Failure(models.Model):
    """A wrong password, link or token. Rows, since a cache loses counts to races and can be flooded."""

    key = models.CharField(max_length=100, db_index=True, help_text="What it counts against.")
    expires = models.DateTimeField(db_index=True)
