from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from acumark import splits
from datasets.exporting.run import start_export
from datasets.models import Export, Release, Source
from projects.access import Can, Viewer
from projects.jobs import queueing
from projects.views.base import back, page_of, posted, project_page, show

FORMAT_TITLES = {
    "coco": _("COCO keypoints"),
    "indirect": _("Indirect: landmarks and rules"),
    "yolo": _("YOLO pose"),
    "csv": _("Points table (CSV)"),
}


class ReleaseForm(forms.Form):
    split = forms.CharField(label=_("Train / val / test"), initial=splits.DEFAULT_RATIOS, max_length=50)
    seed = forms.IntegerField(label=_("Seed"), initial=0)
    resplit = forms.BooleanField(required=False)


class ExportForm(forms.Form):
    format = forms.ChoiceField(label=_("Format"), choices=FORMAT_TITLES)
    source = forms.ChoiceField(label=_("Source"), choices=Source.choices)
    version = forms.IntegerField(required=False, min_value=1, max_value=10**6)


@project_page(Can.PULL, Can.PULL)
def releases(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if "format" in request.POST:
        start_export(viewer, **posted(request, ExportForm))
        return back(request)
    if request.method == "POST":
        viewer.require(Can.MANAGE)
        params = posted(request, ReleaseForm)
        splits.parse_ratios(params["split"])
        queueing.start(viewer.project, "release", viewer.user, **params)
        return back(request)
    page = page_of(request, viewer.visible(Release), 10)
    ready = list(viewer.visible(Export).filter(opaque=not viewer.can(Can.MANAGE)))
    return show(
        request,
        viewer,
        "datasets/releases.html",
        "releases",
        page=page,
        releases=[(release, [file for file in ready if file.release_id == release.pk]) for release in page],
        other_files=[file for file in ready if file.release_id is None],
        form=ReleaseForm(),
        formats=FORMAT_TITLES,
        sources=[source for source in Source if source != Source.RELEASE],
    )
