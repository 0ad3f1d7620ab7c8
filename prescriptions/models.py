from collections.abc import Iterable

from django.db import models

from acumark.formats.fields import MAX_NAME_LENGTH
from acumark.prescriptions.tables import MAX_SOURCE_LENGTH
from annotate.models import Rater
from datasets.models import Release
from projects.models import Project, User


def packed(names: Iterable[str]) -> str:
    """A list as a column holds it. With a line end on both sides of each name, a query can look for one."""
    return "".join(f"\n{name}" for name in names) + "\n"


def unpacked(text: str) -> tuple[str, ...]:
    return tuple(text.split("\n")[1:-1])


class Symptom(models.Model):
    """A word of the vocabulary. Cases keep the words that they came with, so a merge can be undone."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH, help_text="As it was first spelt.")
    key = models.TextField()
    meaning = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="synonyms", help_text="Never a synonym itself."
    )
    cases = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="symptom_keys")]


class Case(models.Model):
    """It holds no acupoints, since experts see it before they prescribe."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    symptoms = models.TextField()
    size = models.PositiveSmallIntegerField(help_text="How many symptoms it has.")
    disease = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    source = models.CharField(max_length=MAX_SOURCE_LENGTH, blank=True)
    raters = models.PositiveSmallIntegerField(default=0)
    iou = models.FloatField(null=True, help_text="The mean over its pairs of raters.")
    unsettled = models.BooleanField(
        default=False, help_text="It has no majority, and no reviewer's decision."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="case_names")]
        indexes = [models.Index(fields=["project", "raters", "unsettled", "iou"], name="cases_by_state")]


class Prescription(models.Model):
    """One rater's acupoints for one case. A correction is a new row."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="prescriptions")
    rater = models.ForeignKey(Rater, models.RESTRICT, related_name="+")
    acupoints = models.TextField()
    current = models.BooleanField(default=True)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["case", "rater"], condition=models.Q(current=True), name="one_current_prescription"
            )
        ]


COUNTING = models.Q(current=True, rater__excluded=False)
"""Of prescriptions: those that agreement and consensus rest on."""


class Majority(models.Model):
    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="majority")
    acupoints = models.TextField()
    tied = models.TextField()
    decided = models.BooleanField(default=False, help_text="A reviewer chose the acupoints.")


class Sight(models.Model):
    """A user has seen others' prescriptions for a case, and may not prescribe for it."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "case"], name="case_seen_once")]


class Stored(models.Model):
    file = models.CharField(max_length=200)
    sha256 = models.CharField(max_length=64)
    size = models.BigIntegerField()

    class Meta:
        abstract = True


class Snapshot(Stored):
    """A release's cases, as JSON Lines. Their hash is the release's checksum."""

    release = models.OneToOneField(Release, models.CASCADE, primary_key=True, related_name="+")


class Fitted(Stored):
    """The newest trained model of a name."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    cases = models.PositiveIntegerField(help_text="How many it was trained on.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
