"""The filters of the image browser, for its page and for the API alike."""

from collections.abc import Callable
from typing import Any

from django.db import connection
from django.db.models import BooleanField, Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from acumark.errors import Refusal
from acumark.similarity.blur import BLURRED
from annotate import predictions
from annotate.models import Annotation, Consensus, Rater
from projects.access import Viewer
from projects.models import Image, Target
from projects.models.images import SPLIT_TITLES

MAX_ID = 2**63 - 1

STATUS = {
    "new": _("Not started"),
    "started": _("In progress"),
    "finished": _("Finished"),
    "declined": _("Declined by the locator"),
    "no-subject": _("Without a subject"),
    "included": _("Not excluded"),
    "excluded": _("Excluded"),
}
DISAGREEMENT = {
    "disputed": _("Disputed"),
    "unsettled": _("Unsettled"),
    "over-2": _("Raters over 2% apart"),
    "over-5": _("Raters over 5% apart"),
    "over-10": _("Raters over 10% apart"),
}
BLUR = {"blurred": _("Blurred"), "sharp": _("Sharp")}
SPLIT = SPLIT_TITLES | {"none": _("Not released")}


def _choice(label: Any, choices: dict[str, Any]) -> serializers.ChoiceField:
    return serializers.ChoiceField(list(choices.items()), label=label, required=False)


def _text(label: Any, help_text: str) -> serializers.CharField:
    return serializers.CharField(label=label, help_text=help_text, max_length=500, required=False)


class Filters(serializers.Serializer):
    q = _text(_("Search"), "A part of the image's name or its subject's code.")
    subject = _text(_("Subject"), "The subject's code.")
    attribute = _text(_("Attribute"), "As name=value.")
    status = _choice(_("Status"), STATUS)
    rater = _text(_("Rater"), "The name of a rater whose points you may see.")
    disagreement = _choice(_("Disagreement"), DISAGREEMENT)
    blur = _choice(_("Blur"), BLUR)
    split = _choice(_("Split"), SPLIT)
    group = serializers.IntegerField(
        label=_("Group"), help_text="A group of copies.", min_value=1, max_value=MAX_ID, required=False
    )

    def validate_attribute(self, text: str) -> str:
        if "=" not in text:
            raise serializers.ValidationError(_("Write it as name=value."))
        return text


def parse(query: QueryDict) -> dict[str, Any]:
    """The filters that a query sets."""
    return checked(Filters(data={name: value for name, value in query.dict().items() if str(value).strip()}))


def checked(given: serializers.Serializer) -> dict[str, Any]:
    """Its data, or a refusal that names each field as the page does."""
    if given.is_valid():
        return dict(given.validated_data)
    name, causes = next(iter(given.errors.items()))
    while not isinstance(causes, str):  # a list's errors come by position
        causes = next(iter(causes.values() if isinstance(causes, dict) else causes))
    raise Refusal(f"{given.fields[name].label}: {causes}")


def matching(viewer: Viewer, filters: dict[str, Any]) -> QuerySet[Image]:
    return viewer.visible(Image).filter(*(CONDITIONS[name](viewer, value) for name, value in filters.items()))


def _attribute(viewer: Viewer, text: str) -> Q:
    name, value = (part.strip() for part in text.split("=", 1))
    # Django's key lookups would read a name such as 2024 as a list's index.
    each = "jsonb_each_text" if connection.vendor == "postgresql" else "json_each"
    sql = (
        f"EXISTS (SELECT 1 FROM {each}(attributes) WHERE lower(key) = lower(%s) AND lower(value) = lower(%s))"
    )
    return Q(RawSQL(sql, [name, value], BooleanField()))


def _status(viewer: Viewer, status: str) -> Q:
    targets = Target.objects.filter(image=OuterRef("pk"))
    begun = Q(Exists(targets.filter(rater_count__gt=0)))
    short = Q(Exists(targets.filter(rater_count__lt=viewer.project.raters)))
    if status == "excluded":
        return Q(excluded=True)
    if status == "declined":
        return Q(excluded=False, pk__in=predictions.declined(viewer.project).values("target__image"))
    short &= Q(as_clean=None)  # nobody annotates a clean twin
    of_status = {
        "new": ~begun & Q(as_clean=None),
        "started": begun & short,
        "finished": ~short,
        "no-subject": Q(subject=None),
    }
    return Q(excluded=False) & of_status.get(status, Q())


def _with_marks(marks: QuerySet[Any]) -> Q:
    its_targets = Target.objects.filter(image=OuterRef("pk"))
    return Q(Exists(its_targets.filter(Exists(marks.filter(target=OuterRef("pk"))))))


def _rater(viewer: Viewer, name: str) -> Q:
    rater = Rater.objects.filter(project=viewer.project, name=name).first()
    return _with_marks(viewer.visible(Annotation).filter(rater=rater, current=True))


def _disagreement(viewer: Viewer, kind: str) -> Q:
    percent = kind.removeprefix("over-")
    condition = Q(spread__gt=int(percent) / 100) if percent.isdecimal() else Q(**{kind: True})
    return _with_marks(viewer.visible(Consensus).filter(condition))


CONDITIONS: dict[str, Callable[[Viewer, Any], Q]] = {
    "q": lambda viewer, text: Q(name__icontains=text) | Q(subject__code__icontains=text),
    "subject": lambda viewer, code: Q(subject__in=viewer.project.subjects.filter(code__iexact=code)),
    "attribute": _attribute,
    "status": _status,
    "rater": _rater,
    "disagreement": _disagreement,
    "blur": lambda viewer, kind: Q(**{f"fingerprint__blur__{'gte' if kind == 'blurred' else 'lt'}": BLURRED}),
    "split": lambda viewer, split: Q(split="" if split == "none" else split),
    "group": lambda viewer, pk: Q(copy_group=pk),
}
