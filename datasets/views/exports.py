from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from acumark.exports.options import ExportOptions
from datasets.exporting.run import start_export
from datasets.models import Export, Release, Source
from projects.access import Can, Viewer
from projects.views.base import back, posted, project_page, show

FORMAT_TITLES = {
    "coco": _("COCO keypoints"),
    "indirect": _("Indirect: landmarks and rules"),
    "yolo": _("YOLO pose"),
    "csv": _("Points table (CSV)"),
}


class ExportForm(forms.Form):
    format = forms.ChoiceField(label=_("Format"), choices=FORMAT_TITLES)
    source = forms.ChoiceField(label=_("Source"), choices=Source.choices)
    version = forms.IntegerField(required=False, min_value=1, max_value=10**6)


@project_page(Can.PULL, Can.PULL)
def exports(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        start_export(viewer, ExportOptions(**posted(request, ExportForm)))
        return back(request)
    return show(
        request,
        viewer,
        "datasets/exports.html",
        "exports",
        release=viewer.visible(Release).first(),
        files=viewer.visible(Export),
        formats=FORMAT_TITLES,
    )
