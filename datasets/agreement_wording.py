"""A dataset card's table of agreement on points, and what the one on regions shares with it."""

from typing import Any

from django.utils.translation import gettext as _

from acumark.prose import Blocks, Table
from projects.templatetags.ui import UNDEFINED, figure, percent


def kinds() -> dict[str, str]:
    return {
        "inter": _("Between raters"),
        "unassisted": _("Between raters, with no proposal"),
        "intra": _("Within a rater"),
    }


def interval(row: dict[str, Any]) -> str:
    return " – ".join(map(figure, row["interval"] or [])) or UNDEFINED


def distances(agreement: dict[str, Any]) -> Blocks:
    rows = [
        [
            title,
            figure(row["mean"]),
            interval(row),
            figure(row["median"]),
            percent(row["share"]),
            str(row["count"]),
        ]
        for kind, title in kinds().items()
        if (row := agreement[kind])
    ]
    if not rows:
        yield _("Not measured: no point in this release was placed twice.")
        return
    head = [_("Distance, {unit}").format(**agreement), _("Mean"), _("Interval (95%)"), _("Median")]
    yield Table([*head, _("Of the normalising length"), _("Pairs of marks")], rows)
    yield _(
        "From the raters' work before any review, blunders included. Targets of this release that were compared: "
        "{targets}. Intervals resample whole subjects, and need at least five."
    ).format(**agreement)
