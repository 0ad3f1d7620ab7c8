"""The images behind any figure of the agreement report, from a file of every pair's distances."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from acumark import agreement
from acumark.agreement.overlap import dice_for_ranking
from acumark.errors import Refusal
from acumark.points import Array
from acumark.ratings import Index, ratio
from annotate.models import Report
from annotate.regions.agreement import Overlaps
from projects.bulk import batches
from projects.models import Image

KINDS = ("inter", "intra")
MEASURES = ("distance", "dice")
ASSISTANCE = {"unassisted": 0, "assisted": 2}

Ranked = tuple[int, float, int]
"""An image's id, its mean distance or Dice, and the number of values."""


@dataclass(frozen=True)
class Ranking:
    """Its slices are lists of Ranked."""

    images: Index
    means: Array
    counts: Index

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, part: slice) -> list[Ranked]:
        return list(zip(*(one[part].tolist() for one in (self.images, self.means, self.counts)), strict=True))


def pack(measured: agreement.Measured, image_ids: Index, overlaps: Overlaps | None = None) -> bytes:
    """Each point has an array of its own, so that a ranking reads only what it needs."""
    images, image_of_target = np.unique(image_ids, return_inverse=True)
    arrays: dict[str, Any] = {"images": images, "helped": measured.helped}
    for kind, pairs in zip(KINDS, (measured.inter, measured.intra), strict=True):
        arrays |= _columns(kind, pairs.distances)
        if overlaps:  # of the same pairs, in the same order
            arrays |= _columns(f"{kind}_dice", dice_for_ranking(getattr(overlaps, kind)))
        arrays |= {
            f"{kind}_image": image_of_target[pairs.target].astype(np.int32),
            f"{kind}_raters": pairs.raters.astype(np.int32),
        }
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def _columns(prefix: str, table: Array) -> dict[str, Any]:
    values = table.astype(np.float32)
    return {
        **{f"{prefix}_{at}": column for at, column in enumerate(values.T)},
        f"{prefix}_sum": np.nansum(values, axis=1),
        f"{prefix}_count": (~np.isnan(values)).sum(axis=1, dtype=np.int32),
    }


def rank_images(
    report: Report,
    kind: str = "inter",
    point: str = "",
    rater: Sequence[str] = (),
    group: Sequence[str] = (),
    assistance: str = "",
    measure: str = "distance",
) -> Ranking:
    """The widest spread first. Two raters or groups mean the pair of them. By Dice, `point` is a region."""
    order, figures = report.content["order"], report.content["raters"]
    if measure == "dice":
        if "regions" not in report.content:
            raise Refusal(_("The report has no figures for “{name}”.").format(name="Dice"))
        order = order | {"points": report.content["regions"]["order"]}
    if unknown := ({point} - {"", *order["points"]}) | (set(rater) - set(order["raters"])):
        raise Refusal(_("The report has no figures for “{name}”.").format(name=unknown.pop()))
    return _rank(
        report.file,
        kind,
        order["points"].index(point) if point else None,
        tuple(map(order["raters"].index, rater)),
        tuple(sorted(group)),
        tuple(figures[name]["group"] for name in order["raters"]),
        ASSISTANCE[assistance] if assistance and kind == "inter" else None,
        measure == "dice",
    )


@lru_cache(maxsize=16)
def _rank(
    path: str,
    kind: str,
    point: int | None,
    raters: tuple[int, ...],
    groups: tuple[str, ...],
    group_of_rater: tuple[str, ...],
    helped: int | None,
    by_dice: bool,
) -> Ranking:
    """Each report has a file of its own, which never changes."""
    with default_storage.open(path) as file, np.load(file) as arrays:
        images, place = arrays["images"], arrays[f"{kind}_image"]
        prefix = f"{kind}_dice" if by_dice else kind
        sums = arrays[f"{prefix}_{'sum' if point is None else point}"]
        counts = arrays[f"{prefix}_count"] if point is None else ~np.isnan(sums)
        chosen = counts > 0
        pairs = arrays[f"{kind}_raters"] if raters or groups else np.empty((0, 2), int)
        if helped is not None:
            chosen &= arrays["helped"] == helped
    for rater in raters:
        chosen &= (pairs == rater).any(axis=1)
    if groups:
        chosen &= (np.sort(np.array(group_of_rater, str)[pairs], axis=1) == list(groups)).all(axis=1)
    totals, numbers = (np.bincount(place[chosen], one[chosen], len(images)) for one in (sums, counts))
    means = ratio(totals.astype(float), numbers.astype(float))
    ranked = np.argsort(means if by_dice else -means, kind="stable")[: np.count_nonzero(numbers)]
    return Ranking(images[ranked], means[ranked], numbers[ranked].astype(np.intp))


def named(ranked: Sequence[Ranked]) -> list[dict[str, Any]]:
    names: dict[int, str] = {}
    for ids in batches(pk for pk, _mean, _count in ranked):
        names |= Image.objects.filter(pk__in=ids).values_list("pk", "name")
    return [
        {"id": pk, "name": names[pk], "mean": mean, "count": count}
        for pk, mean, count in ranked
        if pk in names
    ]
