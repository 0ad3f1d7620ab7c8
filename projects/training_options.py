"""A training's seed, time budget and effort, as the pages and the API ask for them."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from projects.jobs.courses import HELP, LIMITS, Settings


def _limits(name: str) -> dict[str, Any]:
    return {"min_value": LIMITS[name][0], "max_value": LIMITS[name][1], "required": False}


class TrainingForm(forms.Form):
    seed = forms.IntegerField(label=_("Seed"), initial=Settings.seed, **_limits("seed"))
    minutes = forms.FloatField(
        label=_("Time budget, minutes"), initial=Settings.minutes, **_limits("minutes")
    )
    effort = forms.FloatField(label=_("Steps, times the usual"), initial=Settings.effort, **_limits("effort"))


class TrainingSerializer(serializers.Serializer):
    seed = serializers.IntegerField(help_text=HELP["seed"], **_limits("seed"))
    minutes = serializers.FloatField(help_text=HELP["minutes"], **_limits("minutes"))
    effort = serializers.FloatField(help_text=HELP["effort"], **_limits("effort"))


def given(data: dict[str, Any]) -> dict[str, Any]:
    """Those that a form's user has filled in, as a job's parameters."""
    return {name: data[name] for name in LIMITS if data.get(name) is not None}
