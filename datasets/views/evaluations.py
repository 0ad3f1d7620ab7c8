from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from acumark import locators
from acumark.agreement.figures import Figures
from datasets.evaluating import board, charts, comparing, predictors
from datasets.evaluating.ground import sizes, split_title
from datasets.evaluating.run import start_evaluation
from datasets.models import Evaluation, Release, ReleaseItem
from datasets.models.evaluations import MAX_MODEL_NAME
from projects import renditions
from projects.access import Can, Viewer
from projects.actions.members import unblind
from projects.models.images import opaque_name
from projects.training_options import TrainingForm, given
from projects.views.base import back, posted, project_page, show

SIGNIFICANT = 0.05


class EvaluationForm(forms.Form):
    file = forms.FileField(label=_("Predictions"), required=False)
    model = forms.CharField(label=_("Model"), required=False, max_length=MAX_MODEL_NAME)
    name = forms.CharField(label=_("Name on the leaderboard"), required=False, max_length=MAX_MODEL_NAME)
    trained_on_split = forms.BooleanField(required=False)
    origins = forms.FileField(label="acumark-origins.json", required=False)


class ComparisonForm(TrainingForm):
    names = forms.MultipleChoiceField(label=_("Locators"), choices=[(name, name) for name in locators.NAMES])


@project_page(Can.PULL, Can.PREDICT)
def leaderboard(request: HttpRequest, viewer: Viewer, version: int) -> HttpResponse:
    release = get_object_or_404(viewer.visible(Release), version=version)
    release.check_not_revoked()
    splits = sizes(release)
    if (split := request.GET.get("split") or next(iter(splits), "")) not in splits:
        raise Http404
    if "compare" in request.POST:
        viewer.require(Can.MANAGE)
        data = posted(request, ComparisonForm)
        asked = {"names": data["names"], "version": version, "split": split}
        comparing.start_comparison(viewer.project, viewer.user, **asked, **given(data))
        return back(request)
    if request.method == "POST":
        start_evaluation(viewer, version=version, split=split, **posted(request, EvaluationForm))
        return back(request)
    rows, experts = board.ranked(viewer.visible(Evaluation), release, split), board.bar(release, split)
    models = [evaluation for _rank, evaluation in rows]
    any_figures = models[0].figures if models else experts
    return show(
        request,
        viewer,
        "datasets/leaderboard.html",
        "releases",
        release=release,
        split=split,
        splits={name: split_title(name) for name in splits},
        counts=splits[split],
        rows=rows,
        experts=experts if experts and experts["count"] else None,
        experts_regions=experts and experts.get("regions"),
        bar_before=_first_below(rows, experts, "auc"),
        region_bar_before=_first_below(rows, experts, "regions", "dice"),
        scaled=any_figures and any_figures["mm"],
        in_mm=any_figures and _all_scaled(any_figures),
        curves=charts.curves([(each.name, each.figures) for each in models], experts) if models else None,
        test=_test(request, models),
        **_kinds(release, any_figures),
        timed=any(each.seconds is not None for each in models),
        form=EvaluationForm(),
        **_comparable(split) if viewer.can(Can.MANAGE) else {},
        stored=predictors.choices(viewer.project) if viewer.can(Can.MANAGE) else [],
    )


def _comparable(split: str) -> dict[str, Any]:
    installed = comparing.at_hand()
    names = {name: name in installed for name in locators.NAMES if split in comparing.TAUGHT_FROM}
    return {"comparable": names, "has_deep": all(names.values()), "options": TrainingForm()}


def _kinds(release: Release, figures: Figures | None) -> dict[str, bool]:
    """A page shows only the figures of what the scheme has."""
    scheme, regions = release.scheme_version.scheme, (figures or {}).get("regions") or {}
    scaled = regions.get("boundary_mm") is not None
    return {"has_points": bool(scheme.points), "has_regions": bool(scheme.regions), "regions_scaled": scaled}


def _by_region(release: Release, report: Figures, experts: Figures | None) -> list[tuple[str, Any, Any]]:
    own, theirs = ((each or {}).get("regions", {}).get("by_name", {}) for each in (report, experts))
    return [(name, own.get(name), theirs.get(name)) for name in release.scheme_version.scheme.region_names]


def _all_scaled(figures: Figures) -> bool:
    return bool(figures["mm"]) and figures["mm"]["targets"] == figures["targets"]


def _first_below(rows: list[board.Ranked], experts: Figures | None, *path: str) -> Evaluation | None:
    """The row above which the experts stand, by the figure at this path."""

    def score(figures: Any) -> float:
        for key in path:
            figures = figures and figures.get(key)
        return figures or 0

    return next((row for rank, row in rows if not rank or score(row.figures) <= score(experts)), None)


def _test(request: HttpRequest, models: list[Evaluation]) -> dict[str, Any] | None:
    """Between the two models that were asked for, or else the two best."""
    if len(models) < 2:
        return None
    by_id = {str(each.pk): each for each in models}
    first = by_id.get(request.GET.get("first", ""), models[0])
    second = by_id.get(request.GET.get("second", ""), models[1])
    found = board.paired_test(first, second)
    keys = (
        ("auc", "mean_error", "dice")
        if any(each.figures["mean_error"] for each in (first, second))
        else ("dice",)
    )
    deciding = next((found[key] for key in keys if found.get(key, {}).get("p") is not None), found["auc"])
    winner = None
    if deciding["p"] is not None and deciding["p"] < SIGNIFICANT:
        winner = first if (deciding["difference"] > 0) == (deciding is not found["mean_error"]) else second
    return found | {"first": first, "second": second, "winner": winner, "subjects": deciding["subjects"]}


@project_page(Can.PULL, Can.PULL)
def evaluation(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    row = get_object_or_404(viewer.visible(Evaluation).defer("errors"), pk=pk)
    release, opaque = row.release, not viewer.can(Can.MANAGE)
    board_url = f"{reverse('leaderboard', args=[viewer.project.slug, release.version])}?split={row.split}"
    if "remove" in request.POST:
        board.remove(viewer, row)
        messages.success(request, _("Removed."))
        return redirect(board_url)
    if "unblind" in request.POST:
        viewer.require(Can.MANAGE)
        shown = viewer.project.targets.filter(
            image__in=[item.image_id for item in _worst_items(row).values()]
        )
        unblind(viewer.project, viewer.user, shown.values_list("pk", flat=True))
        return back(request)
    report, experts = board.describe(row, opaque), board.bar(release, row.split)
    in_mm = _all_scaled(report)
    worst = _worst(viewer, row, opaque)
    return show(
        request,
        viewer,
        "datasets/evaluation.html",
        "releases",
        report=report,
        split_title=split_title(row.split),
        board_url=board_url,
        created=row.created,
        removable=board.may_remove(viewer, row),
        experts=experts if experts and experts["count"] else None,
        experts_regions=experts and experts.get("regions"),
        unit="mm" if in_mm else "px",
        curves=charts.curves([(row.name, row.figures)], experts),
        by_point=_by_point(release.scheme_version.scheme.names, report, experts, in_mm),
        groups=[group | {"errors": group["mm"] if in_mm else group} for group in report["attributes"]],
        worst=worst,
        by_region=_by_region(release, report, experts),
        **_kinds(release, report),
        hidden=any(not each["drawing"] for each in worst),
    )


def _by_point(
    names: tuple[str, ...], report: Figures, experts: Figures | None, in_mm: bool
) -> dict[str, Any]:
    def errors(of: Figures | None, name: str) -> Figures:
        return (of and (of["points"][name]["mm"] if in_mm else of["points"][name])) or {}

    own, theirs = ([errors(of, name) for name in names] for of in (report, experts))
    medians = [each["quantiles"][2] if each.get("quantiles") else None for each in theirs]
    plot = charts.boxes([each.get("quantiles") for each in own], medians)
    return plot | {
        "rows": [
            report["points"][name] | drawn | {"name": name, "errors": its_errors, "experts": bar}
            for name, drawn, its_errors, bar in zip(names, plot["rows"], own, theirs, strict=True)
        ]
    }


def _worst_items(row: Evaluation) -> dict[int, ReleaseItem]:
    return row.release.items.select_related("image").in_bulk([each["item"] for each in row.details["worst"]])


def _worst(viewer: Viewer, row: Evaluation, opaque: bool) -> list[dict[str, Any]]:
    items, scheme = _worst_items(row), row.release.scheme_version.scheme
    seen = set(viewer.visible(ReleaseItem).filter(pk__in=items).values_list("pk", flat=True))
    return [
        {
            "place": place,
            "name": opaque_name(item.image.sha256, item.name) if opaque else item.name,
            "size": (item.image.width, item.image.height),
            "drawing": item.pk in seen
            and charts.drawing(item, scheme, each["predicted"], each.get("regions")),
            "dice": each.get("dice"),
            **{name: each[name] for name in ("mean_error", "mean_error_mm", "missing")},
        }
        for place, each in enumerate(row.details["worst"], 1)
        if (item := items.get(each["item"]))
    ]


@project_page(Can.PULL)
def worst_picture(request: HttpRequest, viewer: Viewer, pk: int, number: int) -> HttpResponse:
    """Model teams have no other way to a single picture. The release's export holds this one too."""
    row = get_object_or_404(viewer.visible(Evaluation).only("release", "details"), pk=pk)
    if not 1 <= number <= len(worst := row.details["worst"]):
        raise Http404
    item = get_object_or_404(row.release.items, pk=worst[number - 1]["item"])
    return renditions.response(request, item.image, renditions.Size.PREVIEW)
