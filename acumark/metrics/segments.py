"""Regions in a COCO file of predictions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from acumark.errors import Refusal
from acumark.formats import areas, fields, segmentation
from acumark.formats.model import Reading
from acumark.formats.naming import Meaning, Namer
from acumark.i18n import gettext as _
from acumark.metrics.inputs import UNLABELLED
from acumark.metrics.outlines import Segment
from acumark.regions import MAX_LENGTH, Outline, runs
from acumark.regions.outlines import Size, edges

if TYPE_CHECKING:
    from acumark.metrics.assembling import Located


def categories(listed: Sequence[dict[str, Any]], namer: Namer) -> dict[str, Meaning]:
    """By id: a dataset file's own, or else those of the release's export."""
    if not listed:
        return {
            str(number): Meaning((name,)) for name, number in segmentation.category_ids(namer.scheme).items()
        }
    return {
        fields.name(each.get("id")): namer.region(fields.name(each.get("name")))
        for each in listed
        if not each.get("keypoints")
    }


def region_of(category: str, known: Mapping[str, Meaning]) -> str:
    meaning = known.get(category.removesuffix(".0"))
    if meaning and meaning.points:
        return meaning.points[0]
    raise Refusal(meaning.cause if meaning else _("No region has the category {id}.").format(id=category))


def assemble(
    located: "Located", sizes: Mapping[int, Size], labels: Mapping[tuple[int, str], int], reading: Reading
) -> Iterator[Segment]:
    for image, guess in located:
        if guess.region:
            with fields.entry(reading, row=guess.row):
                outline, row = (
                    _one(guess.region, guess.parts, sizes[image]),
                    labels.get((image, guess.target)),
                )
                yield Segment(image, guess.region, outline, guess.score, UNLABELLED if row is None else row)


def _one(name: str, parts: Sequence[Outline], size: Size) -> Outline:
    """A model's mask may be more ragged than a rater's outline is allowed to be, and may leave the image."""
    start, end = edges([ring for part in parts for ring in part])
    if not np.abs(start).max(initial=0) <= areas.FARTHEST or np.abs(end - start)[:, 1].sum() > MAX_LENGTH:
        message = _("The outline of the region {name} may be at most {limit} pixels long.")
        raise Refusal(message.format(name=name, limit=f"{MAX_LENGTH:,}"))
    if len(parts) == 1:
        return parts[0]
    return runs.to_outline(runs.covered([runs.of_outline(part, size) for part in parts], 1))
