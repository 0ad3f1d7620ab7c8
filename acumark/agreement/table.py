"""The agreement report as rows, one for each figure."""

from collections.abc import Iterator, Mapping
from typing import Any

from acumark.agreement.figures import Figures

HEADER = ("scope", "name", "other", "figure", "value", "reason")
NOT_FIGURES = ("reasons", "order", "drawing", "worst_images", "raters", "groups", "regions")
SCOPES = {"points": "point", "raters": "rater", "pairs": "pair of raters", "groups": "pair of groups"}

Row = tuple[str, str, str, str, Any, str]


def rows(report: Figures) -> Iterator[Row]:
    overall = {key: value for key, value in report.items() if key not in SCOPES}
    yield from _flatten(("all", "", ""), overall)
    for key in ("points", "raters"):
        for name in report.get("order", report)[key]:
            yield from _flatten((SCOPES[key], name, ""), report[key][name])
    for key, members in (("pairs", "raters"), ("groups", "groups")):
        for entry in report[key]:
            yield from _flatten((SCOPES[key], entry[members][0], entry[members][1]), entry)
    if "regions" in report:
        yield from _region_rows(report["regions"])


def _region_rows(report: Figures) -> Iterator[Row]:
    overall = {key: value for key, value in report.items() if not key.startswith("by_")}
    yield from _flatten(("all", "", ""), overall, "regions.")
    for name in report["order"]:
        yield from _flatten(("region", name, ""), report["by_region"][name])
    for rater, entry in sorted(report["by_rater"].items()):
        yield from _flatten(("rater", rater, ""), entry, "regions.")
        for name in report["order"]:
            yield from _flatten(("rater and region", rater, name), entry["regions"][name])
    for entry in report["by_pair"]:
        yield from _flatten((SCOPES["pairs"], entry["raters"][0], entry["raters"][1]), entry, "regions.")


def _flatten(subject: tuple[str, str, str], figures: Mapping[Any, Any], path: str = "") -> Iterator[Row]:
    for key, value in sorted(figures.items()):
        if key in NOT_FIGURES and not path.endswith("points."):  # there, the keys are users' names
            continue
        if key in ("interval", "limits") and isinstance(value, list):
            value = {"high": value[1], "low": value[0]}
        elif key == "covariance" and isinstance(value, list):
            value = {"xx": value[0][0], "xy": value[0][1], "yy": value[1][1]}
        if isinstance(value, Mapping):
            yield from _flatten(subject, value, f"{path}{key}.")
        else:
            yield *subject, f"{path}{key}", value, figures.get("reasons", {}).get(key, "")
