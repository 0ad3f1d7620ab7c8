from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class User(AbstractUser):
    """`is_superuser` marks an administrator, who is a manager of every project."""

    is_program = models.BooleanField(default=False, help_text="Exists only to hold a token.")

    token: "Token | None" = None
    """What the present request came with. The gate narrows the user's rights to it."""


class Role(models.TextChoices):
    EXPERT = "expert", _("Expert")
    REVIEWER = "reviewer", _("Reviewer")
    MODEL_TEAM = "model_team", _("Model team")
    MANAGER = "manager", _("Manager")


class Membership(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(_("role"), max_length=20, choices=Role)
    maker = models.ForeignKey(
        User,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Of a token: who knows its secret.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project"], name="one_role_per_project")]


class Invitation(models.Model):
    """A link that works once. With no project, it creates the administrator."""

    secret_hash = models.CharField(max_length=64, unique=True)
    project = models.ForeignKey("Project", models.CASCADE, null=True, related_name="invitations")
    role = models.CharField(_("role"), max_length=20, choices=Role, default=Role.EXPERT)
    expires = models.DateTimeField()
    maker = models.ForeignKey(
        User, models.CASCADE, null=True, related_name="+", help_text="Null from a command."
    )


class Scope(models.TextChoices):
    PULL = "pull", _("Download releases")
    PREDICT = "predict", _("Send predictions")
    ANNOTATE = "annotate", _("Annotate")
    REVIEW = "review", _("Review")
    MANAGE = "manage", _("Everything")


class Token(models.Model):
    """Lets a program use the API as its user, or with fewer rights."""

    secret_hash = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(_("name"), max_length=100)
    project = models.ForeignKey(
        "Project", models.CASCADE, null=True, blank=True, related_name="tokens", help_text="Null for all."
    )
    scopes = models.JSONField(default=list, blank=True, help_text="Empty for all that the role allows.")
    parent = models.ForeignKey(
        "self", models.CASCADE, null=True, blank=True, related_name="children", help_text="Made this one."
    )
    expires = models.DateTimeField(null=True, blank=True)
    last_used = models.DateTimeField(null=True, blank=True)
    created = models.DateTimeField(auto_now_add=True)

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires <= timezone.now()

    @property
    def scope_labels(self) -> list[str]:
        return [str(Scope(scope).label) for scope in self.scopes]


class Unblinding(models.Model):
    """A user has seen others' points on a target, or with no target on all, and may not annotate it."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    target = models.ForeignKey("Target", models.CASCADE, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "target", "project"], name="unblinded_once")]
