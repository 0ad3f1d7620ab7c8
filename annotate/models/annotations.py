from django.db import models
from django.utils.translation import gettext_lazy as _

from acumark.points import Array, from_bytes, rearrange
from acumark.regions import Regions, from_json
from acumark.schemes import Scheme
from projects.models import Project, SchemeVersion, Target, User
from projects.models.projects import scheme_of


def unpack(data: bytes | memoryview, version_id: int, scheme: Scheme) -> Array:
    """Stored points in the order of `scheme`, whichever version they were made under."""
    return rearrange(from_bytes(data), scheme_of(version_id).names, scheme.names)


class Marks(models.Model):
    """All the points and regions of one target, stored together under the scheme version that they follow."""

    scheme_version = models.ForeignKey(SchemeVersion, models.RESTRICT, related_name="+", db_index=False)
    points = models.BinaryField()
    regions = models.JSONField(null=True, help_text="By name, rings of x, y, x, y... Null if none was asked.")

    class Meta:
        abstract = True

    def array(self, scheme: Scheme) -> Array:
        return unpack(self.points, self.scheme_version_id, scheme)

    def outlines(self, scheme: Scheme) -> Regions:
        """The stored regions that `scheme` has, in its order."""
        return from_json(self.regions, scheme.region_names)


class Rater(models.Model):
    """Someone who places points. A rater named in an imported file needs no account."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=150)
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    cursor = models.BigIntegerField(
        default=0, help_text="The last target handed out; the queue goes on from it."
    )
    cursor_priority = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="That target's, where the uncertain come first. Null: from the top."
    )
    group = models.CharField(_("group"), max_length=50, default="experts")
    excluded = models.BooleanField(default=False, help_text="Their annotations stay, and count for nothing.")
    qualified = models.BooleanField(
        null=True, blank=True, help_text="False during practice; null before their first task."
    )
    submitted = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="rater_names"),
            models.UniqueConstraint(fields=["project", "user"], name="one_rater_per_user"),
        ]


class Annotation(Marks):
    """One rater's points on one target in one round. A correction is a new row with the next revision."""

    target = models.ForeignKey(Target, models.CASCADE, related_name="annotations", db_index=False)
    rater = models.ForeignKey(Rater, models.RESTRICT, related_name="annotations", db_index=False)
    round = models.PositiveSmallIntegerField(default=1)
    revision = models.PositiveIntegerField(default=1)
    current = models.BooleanField(default=True)
    blind = models.BooleanField(default=True, help_text="The last revision that no reviewer prompted.")
    origins = models.BinaryField(
        default=b"", help_text="An Origin for each point, then each region; empty if nothing was proposed."
    )
    seconds = models.FloatField(null=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["rater", "current"], name="annotations_of_a_rater")]
        constraints = [
            models.UniqueConstraint(
                fields=["target", "rater", "round", "revision"], name="one_row_per_revision"
            )
        ]
