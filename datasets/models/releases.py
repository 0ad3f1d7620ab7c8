from django.db import models
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.splits import SPLITS
from annotate.models import Marks
from projects.models import Image, Job, Project, SchemeVersion
from projects.models.images import MAX_NAME_LENGTH


class Release(models.Model):
    """A frozen ground truth. With its items it holds all that an export needs but the image files."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases")
    version = models.PositiveIntegerField()
    checksum = models.CharField(max_length=64)
    scheme_version = models.ForeignKey(SchemeVersion, models.RESTRICT, related_name="+")
    sigmas = models.JSONField()
    facts = models.JSONField(help_text="How it was made, its counts, and what was left out.")
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
    revoked = models.DateTimeField(
        null=True, help_text="When someone in it withdrew. It has lost their items."
    )

    class Meta:
        ordering = ["-version"]
        constraints = [models.UniqueConstraint(fields=["project", "version"], name="release_numbers")]

    def check_not_revoked(self) -> None:
        if self.revoked:
            message = _("Release {version} was revoked, since someone in it withdrew. Use a later one.")
            raise Refusal(message.format(version=self.version))

    @property
    def splits(self) -> list[tuple[str, dict[str, int]]]:
        """Each split's counts, in the usual order, which PostgreSQL's JSON does not keep."""
        return [(name, self.facts["splits"][name]) for name in SPLITS]


class ReleaseItem(Marks):
    release = models.ForeignKey(Release, models.CASCADE, related_name="items", db_index=False)
    image = models.ForeignKey(Image, models.RESTRICT, related_name="+")
    name = models.CharField(max_length=MAX_NAME_LENGTH + 20, help_text="The image's, as it was then.")
    attributes = models.JSONField(default=dict, help_text="The image's and its subject's, as they were then.")
    split = models.CharField(max_length=10)
    fold = models.PositiveSmallIntegerField(null=True, help_text="From 1, in a release with folds.")
    subject = models.CharField(max_length=100, blank=True)
    label = models.CharField(max_length=100)
    box = models.JSONField(null=True)
    side = models.CharField(max_length=5, blank=True)
    mm_per_px = models.JSONField(null=True)
    layers = models.JSONField(null=True, help_text="The image's depth and thermal maps, as they were then.")

    class Meta:
        indexes = [
            models.Index(fields=["release", "split", "image"], name="release_order"),
            models.Index(fields=["release", "subject"], name="release_subjects"),
        ]
