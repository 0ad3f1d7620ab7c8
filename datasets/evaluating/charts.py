"""The geometry of the leaderboard's charts. Templates draw it as SVG."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from acumark.agreement.figures import Figures
from acumark.metrics.summary import CURVE_STEPS, FAILS_BEYOND
from acumark.points import placed
from acumark.regions.outlines import Rings, from_json
from acumark.schemes import Scheme
from annotate.regions.drawing import shapes
from datasets.models import ReleaseItem

LEFT, TOP, WIDTH, HEIGHT = 52, 10, 490, 230
"""The plot, within a picture of 560 by 290."""
COLOURS = 6
LEGIBLE_LABELS = 3


def curves(models: Sequence[tuple[str, Figures]], experts: Figures | None) -> dict[str, Any] | None:
    """The cumulative errors of the first few models. The axis is longer if most of one's points lie beyond it."""
    lines = [(name, f"series-{at}", figures["curve"]) for at, (name, figures) in enumerate(models[:COLOURS])]
    lines += [(_("Experts"), "experts", experts["curve"])] if experts else []
    if not (lines := [line for line in lines if line[2]]):
        return None
    steps = CURVE_STEPS.tolist()
    end = steps.index(FAILS_BEYOND)
    if any(shares[end] < 0.75 * shares[-1] for _name, _style, shares in lines):
        end = len(steps) - 1

    def path(shares: Sequence[float]) -> str:
        places = ((LEFT + WIDTH * at / end, TOP + HEIGHT * (1 - shares[at])) for at in range(end + 1))
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in places)

    return {
        "lines": [{"name": name, "style": style, "points": path(shares)} for name, style, shares in lines],
        "x": [{"at": LEFT + WIDTH * n // 5, "text": f"{steps[end] * n / 5:.0%}"} for n in range(6)],
        "y": [{"at": TOP + HEIGHT - HEIGHT * n // 5, "text": f"{n / 5:.0%}"} for n in range(6)],
        "left": LEFT,
        "right": LEFT + WIDTH,
    }


def boxes(quantiles: Sequence[Sequence[float] | None], marks: Sequence[float | None]) -> dict[str, Any]:
    """A box and a mark for each row, on one axis. Places are percentages of its width."""
    largest = max([*(each[-1] for each in quantiles if each), *filter(None, marks), 0]) or 1
    step = _round_step(largest / 4)
    ticks = math.ceil(largest / step)

    def place(value: float) -> str:
        return f"{4 + 90 * value / (ticks * step):.2f}%"

    def box(values: Sequence[float]) -> dict[str, str]:
        names = ("low", "first", "median", "third", "high")
        width = f"{90 * (values[3] - values[1]) / (ticks * step):.2f}%"
        return dict(zip(names, map(place, values), strict=True)) | {"width": width}

    return {
        "ticks": [{"at": place(step * n), "text": f"{step * n:g}"} for n in range(ticks + 1)],
        "rows": [
            {"box": values and box(values), "mark": None if mark is None else place(mark)}
            for values, mark in zip(quantiles, marks, strict=True)
        ],
    }


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def drawing(
    item: ReleaseItem,
    scheme: Scheme,
    predicted: Sequence[Sequence[float] | None],
    regions: Mapping[str, Rings] | None = None,
) -> dict[str, Any]:
    """The truth and a prediction on the part of the image that holds them, in the shape 4 by 3."""
    points, size = item.array(scheme), (item.image.width, item.image.height)
    marks: list[dict[str, Any]] = [
        {"name": name, "truth": [round(x, 1), round(y, 1)], "predicted": guess}
        for name, (x, y, _flag), guess, is_placed in zip(
            scheme.names, points.tolist(), predicted, placed(points), strict=True
        )
        if is_placed
    ]
    gaps = [math.dist(mark["truth"], mark["predicted"]) if mark["predicted"] else math.inf for mark in marks]
    for at in sorted(range(len(marks)), key=lambda at: -gaps[at])[:LEGIBLE_LABELS]:
        marks[at]["labelled"] = True
    places = [place for mark in marks for place in (mark["truth"], mark["predicted"]) if place]
    rings = (
        ring for each in (item.regions, regions) for outline in from_json(each).values() for ring in outline
    )
    places += [corner for ring in rings for corner in (ring.min(axis=0), ring.max(axis=0))]
    xs, ys = ([min(max(place[axis], 0), size[axis]) for place in places] for axis in (0, 1))
    width = 1.35 * max(max(xs) - min(xs), (max(ys) - min(ys)) * 4 / 3, max(size) / 6)
    height = width * 3 / 4
    left, top = _within(max(xs) + min(xs), width, size[0]), _within(max(ys) + min(ys), height, size[1])
    return {
        "marks": marks,
        "true_regions": [
            each | {"missed": each["name"] not in (regions or {})} for each in shapes(item.regions)
        ],
        "predicted_regions": shapes(regions),
        "view": f"{left:.1f} {top:.1f} {width:.1f} {height:.1f}",
        "text": f"{width / 28:.2f}",
    }


def _within(twice_centre: float, extent: float, limit: float) -> float:
    """Where a window starts that is centred there, but shows as little beyond the image as it can."""
    if extent >= limit:
        return (limit - extent) / 2
    return min(max((twice_centre - extent) / 2, 0), limit - extent)
