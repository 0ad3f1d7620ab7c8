from base64 import b64encode
from dataclasses import Field, fields
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from acumark.errors import Refusal
from acumark.exports.options import AUGMENTATION, ExportOptions
from acumark.formats.model import Record
from acumark.points import placed
from acumark.regions import to_json
from acumark.schemes import Scheme
from annotate.regions import drawing
from datasets.exporting.run import allowed, sources_for, start_export
from datasets.exporting.sources import Selection
from datasets.models import Export, Release, Source
from projects.access import Can, Viewer
from projects.models import Target
from projects.views.base import project_page, show

FORMATS = {
    "coco": (_("COCO keypoints"), _("For mmpose, pycocotools and most other tools.")),
    "yolo": (_("YOLO pose"), _("For Ultralytics.")),
    "indirect": (_("Indirect: landmarks and rules"), _("Train on landmarks, and derive the acupoints.")),
    "csv": (_("Points table (CSV)"), _("A row for each point, for statistics.")),
    "masks": (_("PNG masks"), _("A picture for each region, or for each point as a disc or a heat map.")),
}
LABELS = {
    "model": _("Model"),
    "fold": _("Fold for validation"),
    "opaque": _("Hide the names of images, subjects and raters"),
    "images": _("Include the images"),
    "resize": _("Longest side, px"),
    "crop": _("Crop to each target"),
    "points": _("Points"),
    "disc": _("Points as discs: radius, px"),
    "heatmap": _("Points as heat maps: sigma, px"),
    "augment": _("Copies of each training image"),
    "seed": _("Seed"),
    "rotation": _("Rotation, degrees"),
    "scale": _("Zoom"),
    "shift": _("Shift"),
    "random_crop": _("Random crop"),
    "colour": _("Colour"),
    "noise": _("Noise"),
    "mirror": _("Mirror half of the copies, swapping left and right"),
}
TABS = 4
"""Of the newest releases. The Releases page leads to the others."""


class ExportForm(forms.Form):
    """It only turns text into values. `ExportOptions` checks them."""

    def __init__(self, data: QueryDict | None = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial)
        self.fields = {option.name: _field(option) for option in fields(ExportOptions)}
        self.fields["resize"].widget.attrs["placeholder"] = _("Unchanged")

    def options(self) -> ExportOptions:
        if not self.is_valid():
            raise Refusal(
                " ".join(f"{self[name].label}: {errors[0]}" for name, errors in self.errors.items())
            )
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        hidden: dict[str, Any] = {} if given.get("format") == "masks" else {"disc": None, "heatmap": None}
        return ExportOptions(**given | hidden)


class NamesField(forms.MultipleChoiceField):
    def valid_value(self, value: Any) -> bool:
        return True


def _field(option: Field[Any]) -> forms.Field:
    kind = option.metadata["kind"]
    common: dict[str, Any] = {"label": LABELS.get(option.name), "initial": option.default, "required": False}
    if limits := option.metadata["limits"]:
        number = forms.IntegerField if kind is int else forms.FloatField
        return number(min_value=limits[0], max_value=limits[1], **common)
    return {bool: forms.BooleanField, str: forms.CharField, tuple: NamesField}[kind](**common)


@project_page(Can.PULL, Can.PULL)
def exports(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        start_export(viewer, options := ExportForm(request.POST).options())
        # The page comes back with the same choices.
        return redirect(
            f"{request.path}?{urlencode(options.to_dict() | {'images': options.images}, doseq=True)}"
        )
    releases = list(viewer.visible(Release).defer("facts")[:TABS])
    context: dict[str, Any] = {"releases": releases}
    context["sources"] = [source for source in sources_for(viewer) if source != Source.RELEASE]
    try:
        context |= _choices(viewer, request.GET, bool(releases))
    except Refusal as refusal:
        context["refusal"] = str(refusal)
    return show(request, viewer, "datasets/exports.html", "exports", **context)


def _choices(viewer: Viewer, query: QueryDict, has_release: bool) -> dict[str, Any]:
    asked = query.copy()
    for name in ("images", "mirror"):  # in a form, a box that is not named is not ticked
        asked.setdefault(name, "true")
    if not has_release and viewer.can(Can.MANAGE):
        asked.setdefault("source", Source.CONSENSUS)
    options = allowed(viewer, ExportForm(asked).options())
    selection = Selection.of(viewer.project, options)
    release, form = selection.release, ExportForm(initial=vars(options))
    files = viewer.visible(Export).filter(source=options.source, release=release).order_by("-asked")
    return {
        "options": options,
        "release": release,
        "form": form,
        "amounts": [form[name] for name in AUGMENTATION if name != "mirror"],
        "folds": range(1, (release.facts.get("folds") or 0) + 1) if release else (),
        "models": _models(viewer) if options.source == Source.PREDICTIONS else (),
        "names": selection.scheme.names,
        "formats": _formats(selection.scheme),
        "has_regions": bool(selection.scheme.regions),
        "files": [(file, ExportOptions.from_dict(file.options)) for file in files],
        "blind": viewer.can(Can.ANNOTATE) and not viewer.sees_all_marks(),
    }


def _formats(scheme: Scheme) -> dict[str, tuple[Any, Any]]:
    if not scheme.regions:
        return FORMATS | {"masks": (_("Discs or heat maps"), _("A PNG picture for each point."))}
    coco = (_("COCO"), _("With each region as a segmentation. For pycocotools and most other tools."))
    return (FORMATS if scheme.points else {"coco": coco, "masks": FORMATS["masks"]}) | {"coco": coco}


def _models(viewer: Viewer) -> list[str]:
    predictors = viewer.project.predictors.exclude(predicted=None).order_by("-predicted")
    return list(dict.fromkeys(predictors.values_list("name", flat=True)))


@project_page(Can.PULL, Can.PULL)
def export_preview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """A part of the page. It changes nothing, and takes a POST because a list of points can be long."""
    from datasets.exporting.preview import preview  # loads the painter of drawn hands

    data = request.POST if request.method == "POST" else request.GET
    number = int(text) if (text := data.get("sample", "")[:9]).isdecimal() else 0
    try:
        options = allowed(viewer, ExportForm(data).options())
        made = preview(viewer, options, number)
    except Refusal as refusal:
        return show(request, viewer, "datasets/export_preview.html", "exports", refusal=str(refusal))
    figures = [_figure(data, records) for data, records in made.shown]
    context = {"preview": made, "figures": figures, "options": options, "sample": number, "next": number + 1}
    return show(request, viewer, "datasets/export_preview.html", "exports", **context)


def _figure(jpeg: bytes, records: list[Record]) -> dict[str, Any]:
    (width, height), change = records[0].size, records[0].picture and records[0].picture.change
    marks = [
        {
            "name": name,
            "x": f"{x:.2f}",
            "y": f"{y:.2f}",
            "style": {"_L": "rater-0", "_R": "rater-1"}.get(name[-2:]),
        }
        for record in records
        for name, (x, y, _flag), is_placed in zip(
            record.names, record.points, placed(record.points), strict=True
        )
        if is_placed
    ]
    return {
        "url": "data:image/jpeg;base64," + b64encode(jpeg).decode(),
        "width": str(width),
        "height": str(height),
        "radius": f"{max(width, height) / 85:.2f}",
        "marks": marks,
        "regions": [shape for record in records for shape in drawing.shapes(to_json(record.regions or {}))],
        "mirrored": bool(change and change.order is not None),
        "side": Target.Side(records[0].side).label if len(records) == 1 and records[0].side else "",
    }
