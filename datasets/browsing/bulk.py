"""One change to many images, for the browser's page and for the API alike."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from acumark.errors import Refusal
from datasets.browsing.filters import MAX_ID
from projects.actions import images as actions
from projects.models import Image, Project

MAX_IDS = 1000
ACTIONS = {
    "exclude": _("Exclude"),
    "include": _("Bring back"),
    "subject": _("Set the subject"),
    "scale": _("Set the scale"),
}


class Change(serializers.Serializer):
    action = serializers.ChoiceField(list(ACTIONS.items()), label=_("Action"))
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=MAX_ID),
        label=_("Images"),
        max_length=MAX_IDS,
        default=list,
    )
    all = serializers.BooleanField(default=False, help_text="All that match the filters, in place of ids.")
    subject = serializers.CharField(
        label=_("Subject"), max_length=100, allow_blank=True, required=False, help_text="Empty for none."
    )
    mm_per_px = serializers.FloatField(
        label=_("Millimetres per pixel"), allow_null=True, required=False, help_text="Null for the project's."
    )


@dataclass(frozen=True)
class Changed:
    changed: int
    annotated: int
    detail: str


def apply(project: Project, matching: QuerySet[Image], change: dict[str, Any]) -> Changed:
    if not change["all"] and not change["ids"]:
        raise Refusal(_("Select some images first."))
    images = matching if change["all"] else matching.filter(pk__in=change["ids"])
    if change["action"] == "exclude":
        exclusion = actions.exclude(images)
        return Changed(exclusion.excluded, exclusion.annotated, str(exclusion))
    if change["action"] == "include":
        count = actions.set_excluded(images, False)
        return Changed(count, 0, actions.brought_back(count))
    if change["action"] == "subject":
        count = actions.set_subjects(project, images, _needed(change, "subject"))
    else:
        count = actions.set_scales(images, _needed(change, "mm_per_px"))
    return Changed(count, 0, _("Images changed: {count}.").format(count=count))


def _needed(change: dict[str, Any], name: str) -> Any:
    if name not in change:
        raise Refusal(_("This action needs a value for {name}.").format(name=name))
    return change[name]
