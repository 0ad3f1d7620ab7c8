"""The agreement report as the dashboard shows it, and as files for a paper's appendix."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django_vite.templatetags.django_vite import vite_asset_url

from acumark import schemes
from acumark.agreement import table
from acumark.formats.table import csv_text
from annotate.agreement import layout
from annotate.models import Report
from annotate.ranking import KINDS, rank_images
from projects.language import current_language
from projects.models import Project

HEAT_LEVELS = 5
HOLDS_95_PERCENT = math.sqrt(-2 * math.log(0.05))
"""An ellipse of this many standard deviations, in two dimensions."""


def ranked_points(project: Project, report: dict[str, Any]) -> list[dict[str, Any]]:
    """The report's points, the widest spread first."""
    labels = {point.name: point.label for point in schemes.describe(project.scheme, current_language())}
    return [row | {"label": labels.get(row["name"], "")} for row in _ranked(report["points"])]


def dashboard(report: Report) -> dict[str, Any]:
    content = report.content
    points, raters = ranked_points(report.project, content), _ranked(content["raters"])
    return {
        "project": report.project,
        "report": content,
        "measured": report.created,
        "points": points,
        "raters": [rater | _leaning(rater) for rater in raters] if points else [],
        "pairs": sorted(content["pairs"], key=lambda row: -(row["inter"]["mean"] or 0)),
        "rows_3d": _rows_3d(content["in_3d"], points) if "in_3d" in content else [],
        "heat": _heat(points, raters),
        "picture": _picture(report, points),
        "regions": _regions(content["regions"]) if "regions" in content else None,
    }


def as_html(report: Report) -> str:
    """One file that needs no server. It holds no photo and no image's name."""
    stylesheet = finders.find(vite_asset_url("src/entries/styles.css").removeprefix(settings.STATIC_URL))
    css = Path(str(stylesheet)).read_text(encoding="utf-8")
    return render_to_string("annotate/agreement/report.html", dashboard(report) | {"css": css})


def as_csv(report: Report) -> str:
    """Images go by their numbers: their names may be patients'."""
    rows: list[Any] = [table.HEADER, *table.rows(report.content)]
    for kind in KINDS:
        rows += [
            ("image", pk, "", f"{kind}.mean", mean, "")
            for pk, mean, _count in sorted(rank_images(report, kind)[:])
        ]
        if "regions" in report.content:
            ranked = sorted(rank_images(report, kind, measure="dice")[:])
            rows += [("image", pk, "", f"regions.{kind}.dice", mean, "") for pk, mean, _count in ranked]
    return csv_text(rows)


def _rows_3d(in_3d: dict[str, Any], points: list[dict[str, Any]]) -> list[tuple[str, Any]]:
    return [*((point["name"], in_3d["points"][point["name"]]) for point in points), ("", in_3d)]


def _ranked(figures: dict[str, Any]) -> list[dict[str, Any]]:
    rows = ({"name": name, **row} for name, row in sorted(figures.items()))
    return sorted(rows, key=lambda row: -(row["inter"]["mean"] or 0))


def _regions(report: dict[str, Any]) -> dict[str, Any]:
    """Regions and raters, the lowest Dice first, with a cell for each rater of each region."""
    regions, raters = (
        sorted(
            ({"name": name, **row} for name, row in sorted(report[scope].items())),
            key=lambda row: 2 if row["inter"]["dice"] is None else row["inter"]["dice"],
        )
        for scope in ("by_region", "by_rater")
    )
    gaps = [
        1 - one["dice"] for rater in raters for one in rater["regions"].values() if one["dice"] is not None
    ]
    widest = max(gaps, default=0) or 1

    def cell(rater: dict[str, Any], region: str) -> dict[str, Any]:
        dice = rater["regions"][region]["dice"]
        level = 0 if dice is None else round((1 - dice) / widest * HEAT_LEVELS)
        return {"rater": rater["name"], "dice": dice, "level": level}

    rows = [row | {"cells": [cell(rater, row["name"]) for rater in raters]} for row in regions]
    return {"rows": rows, "raters": raters}


def _leaning(rater: dict[str, Any]) -> dict[str, Any]:
    """The point that the rater most consistently puts elsewhere."""
    offsets = {
        name: offset["length"] for name, offset in rater["offset"]["points"].items() if offset["length"]
    }
    return {
        "leaning": max(offsets, key=offsets.__getitem__, default=""),
        "leaning_by": max(offsets.values(), default=0),
    }


def _heat(points: list[dict[str, Any]], raters: list[dict[str, Any]]) -> list[dict[str, Any]]:
    means = [[rater["points"][point["name"]]["mean"] for rater in raters] for point in points]
    highest = max((mean for row in means for mean in row if mean), default=1)
    return [
        {
            "point": point,
            "cells": [
                {"rater": rater["name"], "mean": mean, "level": round((mean or 0) / highest * HEAT_LEVELS)}
                for rater, mean in zip(raters, row, strict=True)
            ],
        }
        for point, row in zip(points, means, strict=True)
    ]


def _picture(report: Report, points: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Ellipses on the scheme's reference picture, or with none, on the mean shape alone."""
    drawing = report.content.get("drawing", {})
    if not drawing.get("scale"):
        return None
    scheme = report.project.scheme_versions.get(number=report.content["scheme_version"]).scheme
    places, size, url = layout(scheme), schemes.picture_size(scheme), None
    shape = drawing["shape"] if places is None else dict(zip(scheme.names, places.tolist(), strict=True))
    shown = [point for point in points if point["spread"]["major"] is not None and point["name"] in shape]
    if not shown:
        return None
    xy, reach = np.array([shape[point["name"]] for point in shown]), drawing["scale"] * HOLDS_95_PERCENT
    margin = max(0.25 * np.ptp(xy, axis=0).max(), reach * max(point["spread"]["major"] for point in shown), 1)
    corner, extent = xy.min(axis=0) - margin, np.ptp(xy, axis=0) + 2 * margin
    if places is not None:
        url = schemes.picture_url(scheme)
    ellipses = [
        {
            "name": point["name"],
            "x": x,
            "y": y,
            "angle": point["spread"]["angle"],
            "mean": point["inter"]["mean"],
        }
        | {"rx": reach * point["spread"]["major"], "ry": reach * point["spread"]["minor"]}
        for point, (x, y) in zip(shown, (xy - corner).round(2).tolist(), strict=True)
    ]
    frame = {"url": url, "size": size, "offset": (-corner).tolist(), "extent": extent.tolist()}
    return frame | {"ellipses": ellipses, "text": round(float(extent.max()) / 42, 2)}
