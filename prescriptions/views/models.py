"""Training and comparing models, and their suggestions."""

from django.http import HttpRequest, HttpResponse

from acumark.prescriptions import models
from prescriptions import suggesting, training
from prescriptions.forms import SymptomsForm
from prescriptions.models import Fitted
from prescriptions.views.cases import common_action
from prescriptions.views.reports import newest_result
from projects.access import Can, Viewer
from projects.training_options import TrainingForm, given
from projects.views.base import back, posted, project_page, show


@project_page(Can.REVIEW)
def model_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        settings, name = given(posted(request, TrainingForm)), request.POST.get("name", "")
        if "compare" in request.POST:
            names = request.POST.getlist("names")
            training.start_validation(viewer.project, viewer.user, names, **settings)
        else:
            training.start_fit(viewer.project, viewer.user, name, **settings)
        return back(request)
    at_hand, trained = models.at_hand(), newest_result(viewer, "fit")
    # Removing a case takes the models with it, and leaves their jobs.
    is_stored = trained and Fitted.objects.filter(project=viewer.project, name=trained["model"]).exists()
    return show(
        request,
        viewer,
        "prescriptions/models.html",
        "case-models",
        names=at_hand,
        absent=[name for name in models.NAMES if name not in at_hand],
        options=TrainingForm(),
        trained=trained if is_stored else None,
        validation=newest_result(viewer, "validate"),
    )


@project_page(Can.REVIEW)
def suggest(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        return common_action(request, viewer) or back(request)
    fitted, found = viewer.visible(Fitted), None
    form, model = (
        SymptomsForm(request.GET if "symptoms" in request.GET else None),
        request.GET.get("model", ""),
    )
    names = list(fitted.values_list("name", flat=True))
    if names and form.is_valid():
        found = suggesting.suggest(viewer.project, fitted, form.cleaned_data["symptoms"], model)
    context = {"form": form, "names": names, "found": found, "blind": not viewer.sees_all_marks()}
    codes = [each["code"] for each in found["acupoints"]] if found else []
    return show(request, viewer, "prescriptions/suggest.html", "suggest", codes=codes, **context)
