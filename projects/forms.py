from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.forms.renderers import TemplatesSetting
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from acumark import schemes
from acumark.errors import Refusal
from projects.actions.accounts import named_alike
from projects.actions.projects import SETTINGS
from projects.models import Project, Role, Scope, User

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

PASSWORD_HELP = _("At least 8 characters, and not a common one.")
SCHEME_TITLES = {
    "hand": _("Hand acupoints, back and palm"),
    "hand-back": _("Back of the hand"),
    "hand-palm": _("Palm"),
    "hand-indirect": _("Back of the hand, with landmarks"),
    "face": _("Face acupoints"),
    "forearm": _("Forearm acupoints"),
    "back": _("Back acupoints"),
    "ear": _("Ear zones, as regions"),
    "hand21": _("Hand landmarks"),
    "face68": _("Face landmarks"),
    "body17": _("Body landmarks"),
}


class Renderer(TemplatesSetting):
    form_template_name = "partials/form.html"
    field_template_name = "partials/field.html"


class JoinForm(UserCreationForm):
    class Meta(UserCreationForm.Meta):
        model = User

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].help_text = _(
            "Your team sees this name. Letters or characters, with no spaces."
        )
        self.fields["password1"].help_text = PASSWORD_HELP
        self.fields["password2"].help_text = ""

    def clean_username(self) -> str:
        if named_alike(name := self.cleaned_data["username"]):
            raise self.instance.unique_error_message(User, ["username"])
        return name


class NewPasswordForm(SetPasswordForm):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["new_password1"].help_text = PASSWORD_HELP
        self.fields["new_password2"].help_text = ""


def scheme_choices() -> list[tuple[str, str]]:
    return [(name, f"{SCHEME_TITLES[name]} ({name})") for name in schemes.builtin_names()]


class SchemeChoiceForm(forms.Form):
    """Yields `scheme` in its cleaned data: the file's, else the built-in one, else None."""

    builtin = forms.ChoiceField(
        label=_("Points to place"),
        required=False,
        choices=lambda: [*scheme_choices(), ("", _("My own, or those of my earlier annotations"))],
        initial="hand-back",
    )
    file = forms.FileField(
        label=_("Or a scheme file"),
        required=False,
        help_text=_("YAML or JSON."),
        widget=forms.FileInput({"accept": ".yaml,.yml,.json"}),
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        file: UploadedFile | None = data.get("file")
        try:
            if file:
                data["scheme"] = schemes.parse(file.read(16 * 2**20), str(file.name))
            else:
                data["scheme"] = schemes.load(data["builtin"]) if data.get("builtin") else None
        except Refusal as refusal:
            self.add_error("file", str(refusal))
        return data


class NewProjectForm(SchemeChoiceForm, forms.ModelForm):
    field_order = ["name", "builtin", "file"]

    class Meta:
        model = Project
        fields = ["name", "raters", "mm_per_px"]


class SettingsForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = SETTINGS
        widgets = {name: forms.Textarea({"rows": 3}) for name in ("description", "credit")}


class RoleForm(forms.Form):
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices)


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What the token is for"), max_length=100)
    days = forms.TypedChoiceField(
        label=_("Expires"),
        coerce=int,
        empty_value=None,
        required=False,
        choices=[
            (7, _("In a week")),
            (90, _("In 90 days")),
            (365, _("In a year")),
            ("", pgettext_lazy("expiry", "Never")),
        ],
        initial=90,
    )
    scopes = forms.MultipleChoiceField(
        label=_("It may"),
        choices=Scope.choices,
        initial=[Scope.PULL, Scope.PREDICT],
        error_messages={"required": _("Choose at least one.")},
    )


class OwnTokenForm(TokenForm):
    def __init__(self, projects: QuerySet[Project], *args: Any) -> None:
        super().__init__(*args)
        self.fields["project"] = project_field(projects, _("All my projects"))
        self.fields["project"].initial = projects.order_by("-pk").first()
        self.order_fields(["name", "project"])


def project_field(projects: QuerySet[Project], label_of_all: "StrOrPromise") -> forms.Field:
    field = forms.ModelChoiceField(projects, label=_("Project"), required=False, empty_label=label_of_all)
    field.label_from_instance = lambda project: project.name  # type: ignore[method-assign,assignment]
    return field
