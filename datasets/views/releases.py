from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from acumark import splits
from datasets.models import Release
from projects.access import Can, Viewer
from projects.jobs import queueing
from projects.views.base import back, page_of, posted, project_page, show


class ReleaseForm(forms.Form):
    split = forms.CharField(label=_("Train / val / test"), initial=splits.DEFAULT_RATIOS, max_length=50)
    seed = forms.IntegerField(label=_("Seed"), initial=0)
    resplit = forms.BooleanField(required=False)


@project_page(Can.PULL, Can.PULL)
def releases(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        viewer.require(Can.MANAGE)
        params = posted(request, ReleaseForm)
        splits.parse_ratios(params["split"])
        queueing.start(viewer.project, "release", viewer.user, **params)
        return back(request)
    page = page_of(request, viewer.visible(Release), 10)
    return show(
        request,
        viewer,
        "datasets/releases.html",
        "releases",
        page=page,
        releases=list(page),
        form=ReleaseForm(),
    )
