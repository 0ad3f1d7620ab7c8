"""The regions' part of an evaluation: what was predicted, the experts' bar, and the worst targets' outlines."""

from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from acumark import metrics
from acumark.agreement.figures import Figures
from acumark.metrics.inputs import UNLABELLED
from acumark.metrics.outlines import against_the_others
from acumark.ratings import Index, ratio
from acumark.regions import MAX_VERTICES, Regions, from_json, moving, to_json
from annotate.models import Predictor
from annotate.ratings import Loaded
from annotate.regions import reading
from datasets.evaluating.ground import Ground
from projects.bulk import batches

BAR_REGIONS, BAR_TARGETS = 300, 20
"""The bar takes enough targets for both numbers, spread over the split. Each rater's region costs a majority."""
HARDLY = 0.1
"""A mean Dice below this is more likely a slip than a model."""


def stored(ground: Ground, predictor: Predictor) -> list[metrics.Segment]:
    found: list[metrics.Segment] = []
    for images in batches(ground.numbers) if ground.scheme.regions else ():
        rows = predictor.predictions.filter(target__image__in=images).order_by("target__label")
        for image, label, data in rows.values_list("target__image", "target__label", "regions"):
            row = ground.rows.get((image, label), UNLABELLED)
            found += (
                metrics.Segment(ground.numbers[image], name, outline, target=row)
                for name, outline in from_json(data, ground.scheme.region_names).items()
                if outline
            )
    return found


def bar(ground: Ground, blind: Loaded, rows: Index) -> Figures | None:
    """From each rater's first round, where no proposal swayed it. `rows` gives each target's row of the truth."""
    compared, swayed = reading.comparable(blind)
    chosen = reading.evenly(compared, max(BAR_REGIONS // len(ground.scheme.regions), BAR_TARGETS))
    drawings: list[list[Regions]] = [[] for _item in ground.items]
    for drawn in reading.read(blind, chosen):
        by_rater = drawn.without(swayed, blind.scheme.region_names).by_rater(blind)
        drawings[rows[drawn.place]] = [rounds[0] for rounds in by_rater]
    return against_the_others(ground.regions, drawings)


def worst(scored: metrics.ScoredRegions, count: int) -> list[int]:
    dice = mean_dice(scored)
    return [row for row in np.argsort(dice, kind="stable")[:count].tolist() if dice[row] < 1]


def mean_dice(scored: metrics.ScoredRegions) -> np.ndarray:
    return ratio(np.nansum(scored.dice, axis=1), (~np.isnan(scored.dice)).sum(axis=1))


def about(ground: Ground, scored: metrics.ScoredRegions, row: int) -> dict[str, Any]:
    """For the picture of one of the worst targets. An outline too ragged to draw is left out."""
    dice, size = mean_dice(scored)[row], ground.regions.sizes[row]
    plain = {
        name: each for name, each in scored.predicted[row].items() if sum(map(len, each)) <= MAX_VERTICES
    }
    outlines = {name: [ring.round(1) for ring in moving.clip(each, size)] for name, each in plain.items()}
    return {"dice": None if np.isnan(dice) else float(dice), "regions": to_json(outlines)}


def warnings(scored: metrics.ScoredRegions) -> list[str]:
    known = scored.figures["count"] - scored.figures["missing"]
    if not known or np.nansum(scored.dice) / known >= HARDLY:
        return []
    return [
        _(
            "The regions hardly overlap the truth. Are they in pixels of the whole, upright image, "
            "with the category ids of this release's export?"
        )
    ]
