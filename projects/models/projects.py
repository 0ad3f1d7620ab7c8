import hmac
import math
import uuid
from functools import lru_cache

from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator, MaxValueValidator, MinValueValidator
from django.db import connection, models
from django.utils.translation import gettext_lazy as _

from acumark import schemes
from acumark.consensus import Method
from acumark.errors import Refusal


def validate_scale(value: float) -> None:
    if not (math.isfinite(value) and 1e-6 <= value <= 1000):
        raise ValidationError(_("A scale is above 0 and at most 1000 millimetres per pixel."))


class Project(models.Model):
    class Kind(models.TextChoices):
        IMAGES = "images", _("Points on images")
        PRESCRIPTIONS = "prescriptions", _("Prescriptions for symptoms")

    kind = models.CharField(_("kind"), max_length=20, choices=Kind, default=Kind.IMAGES)
    slug = models.SlugField(_("short name"), unique=True, max_length=60, allow_unicode=True)
    name = models.CharField(_("name"), max_length=100)
    scheme_version = models.ForeignKey(
        "SchemeVersion", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    raters = models.PositiveSmallIntegerField(
        _("raters per target"),
        default=3,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text=_("How many different experts annotate each image. Three can outvote a slip."),
    )
    mm_per_px = models.FloatField(
        _("millimetres per pixel"),
        null=True,
        blank=True,
        validators=[validate_scale],
        help_text=_("Only if all photos share one scale. Without it, distances are in pixels."),
    )
    repeat_percent = models.PositiveSmallIntegerField(
        _("hidden repeats, %"),
        default=10,
        validators=[MaxValueValidator(100)],
        help_text=_("This share returns to the same expert unannounced, to measure their consistency."),
    )
    repeat_gap_hours = models.PositiveSmallIntegerField(
        _("hours before a repeat"),
        default=24,
        validators=[MaxValueValidator(24 * 365)],
        help_text=_("Until then an expert may also correct their work."),
    )
    unassisted_percent = models.PositiveSmallIntegerField(
        _("work with no proposal, %"),
        default=20,
        validators=[MaxValueValidator(100)],
        help_text=_("Experts who start from one proposal agree because of it. Repeats come from this share."),
    )
    keep_learning = models.BooleanField(
        _("keep learning"),
        default=True,
        help_text=_(
            "Once there is a locator, retrain it as the consensus grows, and pre-annotate new images."
        ),
    )
    uncertain_first = models.BooleanField(
        _("uncertain images first"),
        default=False,
        help_text=_("Experts first get the images that the locator declined, doubts or finds unusual."),
    )
    consensus_method = models.CharField(
        _("consensus"),
        max_length=10,
        default=Method.GUARDED.value,
        choices=[
            (Method.GUARDED.value, _("Mean, without blunders")),
            (Method.MEAN.value, _("Plain mean")),
            (Method.MEDIAN.value, _("Geometric median")),
        ],
    )
    gold_passes = models.PositiveSmallIntegerField(
        _("gold targets to pass"),
        default=3,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text=_("If you mark images as gold, a new expert practises on them until this many are right."),
    )
    gold_tolerance_percent = models.PositiveSmallIntegerField(
        _("mean error that passes, %"),
        default=5,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text=_("Of the scheme's normalising length."),
    )
    description = models.TextField(
        _("description"),
        blank=True,
        default="",
        max_length=5000,
        validators=[MaxLengthValidator(5000)],
        help_text=_(
            "For each new release's dataset card: what was photographed, how, and with what consent."
        ),
    )
    credit = models.TextField(
        _("sources and credit"),
        blank=True,
        default="",
        max_length=5000,
        validators=[MaxLengthValidator(5000)],
        help_text=_("Where the images and annotations come from, and what to cite."),
    )
    licence = models.CharField(
        _("licence"), max_length=200, blank=True, default="", help_text=_("Such as CC BY-NC 4.0.")
    )
    card_attributes = models.CharField(
        _("more attributes for the card"),
        max_length=500,
        blank=True,
        default="",
        help_text=_("Names, with commas between. Usual ones, such as sex and age, are on the card anyway."),
    )
    share_predictions = models.BooleanField(
        _("model teams get pre-labelled data"),
        default=False,
        help_text=_("They may then also download a model's predictions, with images that no release holds."),
    )
    salt = models.UUIDField(default=uuid.uuid4, editable=False, help_text="Keys the pseudonyms in exports.")
    created = models.DateTimeField(auto_now_add=True)

    @property
    def scheme(self) -> schemes.Scheme:
        if self.scheme_version_id is None:
            raise Refusal(_("The project has no scheme yet. Choose one, or import annotations to define it."))
        return scheme_of(self.scheme_version_id)

    def pseudonym(self, name: str) -> str:
        """For outsiders. Keyed, since anyone could hash a list of likely names."""
        return hmac.new(self.salt.bytes, name.encode(), "sha256").hexdigest()[:16]

    def lock(self) -> None:
        """Wait for other transactions that hold the project. SQLite has one writer at a time anyway."""
        if connection.features.has_select_for_update:
            Project.objects.select_for_update(no_key=True).values("pk").get(pk=self.pk)


class SchemeVersion(models.Model):
    """Never changed once stored, so an annotation always means what it meant when it was made."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="scheme_versions")
    number = models.PositiveIntegerField()
    definition = models.JSONField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="scheme_numbers")]

    @property
    def scheme(self) -> schemes.Scheme:
        return scheme_of(self.pk)


@lru_cache(maxsize=256)
def scheme_of(version_id: int) -> schemes.Scheme:
    return schemes.from_dict(SchemeVersion.objects.values_list("definition", flat=True).get(pk=version_id))
