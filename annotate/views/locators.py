from django import forms
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from acumark import locators as library
from annotate.models import Predictor
from projects.access import Can, Viewer
from projects.jobs import queueing
from projects.views.base import back, posted, project_page, show


class LocatorForm(forms.Form):
    locator = forms.ChoiceField(
        label=_("Locator"), choices=[(name, name) for name in library.NAMES], required=False
    )
    job = forms.ChoiceField(choices=[("train", ""), ("preannotate", "")])


@project_page(Can.REVIEW)
def locators(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        data = posted(request, LocatorForm)
        queueing.start(viewer.project, data["job"], viewer.user, locator=data["locator"] or None)
        return back(request)
    predictors = list(viewer.visible(Predictor).annotate(count=Count("predictions")).order_by("-pk")[:50])
    context = {
        "predictors": predictors,
        "names": library.NAMES,
        "trained": any(row.file for row in predictors),
    }
    return show(request, viewer, "annotate/locators.html", "locators", **context)
