from pathlib import PurePosixPath

from django.db import models
from django.utils.translation import gettext_lazy as _

from projects.models.projects import Project, validate_scale

MAX_NAME_LENGTH = 500
OPAQUE_LENGTH = 20
SPLIT_TITLES = {"train": _("Training set"), "val": _("Validation set"), "test": _("Test set")}


class Subject(models.Model):
    """A person, under a pseudonym."""

    class Consent(models.TextChoices):
        UNKNOWN = "unknown", _("Not recorded")
        GIVEN = "given", _("Given")
        REFUSED = "refused", _("Refused")

    class Scope(models.TextChoices):
        INTERNAL = "internal", _("In-house only")
        SHARED = "shared", _("May be shared")

    project = models.ForeignKey(Project, models.CASCADE, related_name="subjects")
    code = models.CharField(max_length=100)
    split = models.CharField(max_length=10, blank=True, help_text="Set by the first release, and kept.")
    consent = models.CharField(_("consent"), max_length=10, choices=Consent, default="unknown")
    consent_scope = models.CharField(
        _("scope"),
        max_length=10,
        blank=True,
        default="",
        choices=Scope,
        help_text=_("Consent with no scope counts as in-house only."),
    )
    consent_date = models.DateField(_("date"), null=True, blank=True)
    consent_note = models.CharField(_("note"), max_length=500, blank=True, default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "code"], name="subject_codes")]
        indexes = [models.Index(fields=["project", "consent", "consent_scope"], name="subjects_by_consent")]


class CopyGroup(models.Model):
    """Images that look alike, and so must share a split."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="copy_groups")


class Image(models.Model):
    """The original bytes, stored by their hash and never altered."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="images", db_index=False)
    sha256 = models.CharField(max_length=64)
    name = models.CharField(max_length=MAX_NAME_LENGTH + 20)
    format = models.CharField(max_length=10)
    width = models.PositiveIntegerField(help_text="Of the upright image, like every coordinate.")
    height = models.PositiveIntegerField()
    subject = models.ForeignKey(Subject, models.SET_NULL, null=True, blank=True, related_name="images")
    attributes = models.JSONField(default=dict, blank=True)
    frame = models.PositiveIntegerField(null=True, blank=True, help_text="Its number in a video, from 0.")
    mm_per_px_x = models.FloatField(
        _("millimetres per pixel"), null=True, blank=True, validators=[validate_scale]
    )
    mm_per_px_y = models.FloatField(null=True, blank=True)
    layers = models.CharField(
        max_length=40, blank=True, default="", db_default="", help_text="The kinds of its companions."
    )
    excluded = models.BooleanField(default=False)
    excluded_as_copy = models.BooleanField(default=False, help_text="So that one click can undo just that.")
    copy_group = models.ForeignKey(CopyGroup, models.SET_NULL, null=True, blank=True, related_name="images")
    split = models.CharField(max_length=10, blank=True, help_text="Set by the first release, and kept.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "sha256"], name="same_bytes_one_image"),
            models.UniqueConstraint(fields=["project", "name"], name="image_names"),
        ]
        indexes = [models.Index(fields=["project", "id"], name="images_in_order")]

    @property
    def path(self) -> str:
        return stored_path(self.project_id, self.sha256)

    @property
    def mm_per_px(self) -> tuple[float, float] | None:
        return scale(self.mm_per_px_x, self.mm_per_px_y, self.project.mm_per_px)


def stored_path(project_id: int, sha256: str) -> str:
    return f"projects/{project_id}/images/{sha256[:2]}/{sha256}"


def scale(x: float | None, y: float | None, project_scale: float | None) -> tuple[float, float] | None:
    x = x or project_scale
    return (x, y or x) if x else None


def opaque_name(sha256: str, name: str) -> str:
    """A name for outsiders: labs name their files after patients."""
    return sha256[:OPAQUE_LENGTH] + PurePosixPath(name).suffix.lower()


def opaque_label(project: Project, label: str) -> str:
    """A target's label comes from a lab's file too."""
    return label if label.isdecimal() and len(label) <= 2 else project.pseudonym(label)


class ImageName(models.Model):
    """Every name under which an image's bytes came in."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="names", db_index=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    folder = models.CharField(max_length=255, blank=True, help_text="The imported folder that it lay below.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "name"], name="image_aliases")]


class Target(models.Model):
    """One hand, face or back in an image: what a rater annotates."""

    class Side(models.TextChoices):
        LEFT = "left", _("left")
        RIGHT = "right", _("right")

    FIRST = "1"

    project = models.ForeignKey(Project, models.CASCADE, related_name="targets", db_index=False)
    image = models.ForeignKey(Image, models.CASCADE, related_name="targets", db_index=False)
    label = models.CharField(max_length=100, default=FIRST)
    box = models.JSONField(null=True, blank=True, help_text="x, y, width and height.")
    side = models.CharField(max_length=5, blank=True, choices=Side)
    rater_count = models.PositiveSmallIntegerField(
        default=0, help_text="Kept here so that the queue stays fast."
    )
    wanted_raters = models.PositiveSmallIntegerField(
        default=0, help_text="If a reviewer asked for one more opinion."
    )
    wanted_for = models.JSONField(default=list, blank=True, help_text="The points that it was asked for.")
    priority = models.PositiveSmallIntegerField(default=0, help_text="How doubtful its proposal is.")
    changes = models.PositiveIntegerField(default=0, help_text="Counts what has happened to its annotations.")
    merged = models.PositiveIntegerField(
        default=0, help_text="How many of those changes the consensus holds."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "label"], name="target_labels")]
        indexes = [
            models.Index(fields=["project", "id", "rater_count"], name="targets_in_order"),
            models.Index(fields=["project", "-priority", "id", "rater_count"], name="doubtful_first"),
            models.Index(
                fields=["project"], condition=models.Q(changes__gt=models.F("merged")), name="stale_targets"
            ),
        ]

    @property
    def annotated(self) -> bool:
        """Also where its only raters are excluded, and so not counted."""
        return self.changes > 0
