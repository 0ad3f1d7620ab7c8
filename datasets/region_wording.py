"""The regions' part of a dataset card, and of the changes between two releases."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from acumark.prose import Blocks, Table
from datasets.agreement_wording import interval, kinds
from projects.templatetags.ui import figure


def agreement(facts: dict[str, Any]) -> Blocks:
    rows = [
        [
            title,
            figure(row["dice"]),
            interval(row),
            *_other_figures(row),
            str(row["count"]),
        ]
        for kind, title in kinds().items()
        if (row := facts.get(kind)) and row["asked"]
    ]
    if not rows:
        yield _("Not measured: no region in this release was drawn twice.")
        return
    yield Table(
        [_("Regions"), "Dice", _("Interval (95%)"), *_other_heads(facts), _("Pairs of outlines")], rows
    )
    yield _(
        "Means over the pairs in which both drew the region, before any review. Targets compared: {targets}. "
        "Of those, with boundary distances: {boundary_targets}."
    ).format(**facts)


def listing(facts: dict[str, Any]) -> Blocks:
    yield _("Rings are filled even-odd, and a pixel is inside if its centre is. Figures are between raters.")
    yield Table(
        [_("Region"), _("Drawn"), _("Absent"), "Dice", *_other_heads(facts)],
        [
            [row["name"], str(row["drawn"]), str(row["absent"]), figure(row["dice"]), *_other_figures(row)]
            for row in facts["rows"]
        ],
    )


def _other_heads(facts: dict[str, Any]) -> list[str]:
    return ["IoU", _("Boundary distance, {unit}").format(**facts), _("Drawn by one")]


def _other_figures(row: dict[str, Any]) -> list[str]:
    return [figure(row["iou"]), figure(row["boundary_mean"]), f"{row['only_one']} / {row['asked']}"]


def changes(found: dict[str, Any]) -> Blocks:
    changed = _("Outlines that changed: {changed}.") if found["changed"] else _("No outline changed.")
    other = {
        "drawn": _("Regions that were absent, and are drawn now: {drawn}."),
        "erased": _("Regions that were drawn, and are absent now: {erased}."),
    }
    yield from (text.format(**found) for text in [changed, *(other[key] for key in other if found[key])])
    if not found["changed"]:
        return
    yield Table(
        [_("Region"), pgettext("count", "Changed"), _("Mean Dice"), _("Lowest Dice")],
        [
            [row["name"], str(row["changed"]), figure(row["dice"]), figure(row["lowest"])]
            for row in found["by_region"]
        ],
    )
    yield Table(
        [_("Largest changes"), _("Target"), _("Region"), "Dice"],
        [[row["image"], row["target"], row["region"], figure(row["dice"])] for row in found["furthest"]],
    )
