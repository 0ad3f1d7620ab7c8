from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from acumark import splits
from acumark.errors import Refusal
from acumark.formats.fields import MAX_NAME_LENGTH
from acumark.prescriptions import lists
from acumark.prescriptions.tables import MAX_SOURCE_LENGTH
from projects.models import Project
from projects.project_kinds import default_raters


class ListField(forms.CharField):
    """Names with commas between. The page completes the one that is being typed."""

    def __init__(self, kind: str, **options: Any) -> None:
        self.read = {"symptoms": lists.symptoms, "acupoints": lists.acupoints}[kind]
        attributes = {"rows": 2, "data-complete": kind, "autocomplete": "off", "spellcheck": "false"}
        super().__init__(widget=forms.Textarea(attributes), **options)

    def validate(self, value: str) -> None:
        super().validate(value)
        try:
            self.read(value)
        except Refusal as refusal:
            raise ValidationError("%(cause)s", params={"cause": str(refusal)}) from refusal


def _acupoints(**options: Any) -> ListField:
    about = _("Codes, pinyin or characters, such as LI4, Zusanli, 内关, Ashi.")
    return ListField("acupoints", **{"label": _("Acupoints"), "help_text": about} | options)


class SymptomsForm(forms.Form):
    symptoms = ListField(
        "symptoms", label=_("Symptoms"), help_text=_("With commas between, the main ones first.")
    )


class PrescriptionForm(forms.Form):
    acupoints = _acupoints()


class CaseForm(SymptomsForm):
    acupoints = _acupoints(label=_("Your prescription, if you give one"), required=False)
    disease = forms.CharField(label=_("Disease"), max_length=MAX_NAME_LENGTH, required=False)
    source = forms.CharField(label=_("Source"), max_length=MAX_SOURCE_LENGTH, required=False)
    name = forms.CharField(
        label=pgettext_lazy("its name", "Case"),
        max_length=MAX_NAME_LENGTH,
        required=False,
        help_text=_("A code, never a patient's name. Without one, the case gets a number."),
    )


class DecisionForm(forms.Form):
    acupoints = _acupoints(label=_("The acupoints that count"))
    basis = forms.IntegerField(widget=forms.HiddenInput)


class ReleaseForm(forms.Form):
    split = forms.CharField(label=_("Train / val / test"), initial=splits.DEFAULT_RATIOS, max_length=50)
    seed = forms.IntegerField(label=_("Seed"), initial=0)
    resplit = forms.BooleanField(required=False)


class NewProjectForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["name", "raters"]
        labels = {"raters": _("Raters per case")}
        help_texts = {
            "raters": _(
                "One for cases from a book. With three, experts prescribe blind and the majority counts."
            )
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if not self.instance.pk:
            self.initial["raters"] = default_raters(Project.Kind.PRESCRIPTIONS)


class SettingsForm(NewProjectForm):
    class Meta(NewProjectForm.Meta):
        fields = ["name", "raters", "description", "credit", "licence"]
        widgets = {name: forms.Textarea({"rows": 3}) for name in ("description", "credit")}
        help_texts = NewProjectForm.Meta.help_texts | {
            "description": _("For each new release's dataset card."),
            "credit": _("Where the cases come from, and what to cite."),
        }
