"""What a locator finds in one target's picture. Nothing here reads the database, so threads can run it."""

from dataclasses import replace

import numpy as np

from acumark.errors import Refusal
from acumark.locators import Locator, Proposal
from acumark.locators.base import DOUBTFUL
from acumark.points import Pixels, padded_box, placed
from annotate.crops import MARGIN, Crop
from projects.actions.images import MAX_TARGETS, count_inside
from projects.models import Target

WIDE_MARGIN = 1.0
"""A detector may miss a limb that fills the picture, so a box gets a second look with its surroundings."""
SMALLEST = 1 / 3
"""Of the largest limb's size. Anything smaller is a bystander."""


class Unreadable(Exception):
    """The image's file is missing or damaged."""


def find(locator: Locator, target: Target) -> list[Proposal]:
    """In the image's pixels: none, the target's limb, or several clear ones where nothing says which is meant."""
    if target.box:
        return _in_box(locator, target, MARGIN) or _in_box(locator, target, WIDE_MARGIN)
    found = _look(locator, Crop.of(target))
    clear = [proposal for proposal in found if is_clear(proposal)]
    largest = max(map(_size, clear), default=0)
    clear = [proposal for proposal in clear if _size(proposal) >= SMALLEST * largest]
    of_its_side = [proposal for proposal in clear if target.side and proposal.side == target.side]
    return (of_its_side or clear or found[:1])[:MAX_TARGETS]


def pixels(crop: Crop) -> Pixels:
    try:
        return crop.pixels()
    except (Refusal, OSError) as error:
        raise Unreadable(getattr(error, "strerror", None) or str(error)) from error


def is_clear(proposal: Proposal) -> bool:
    return bool(proposal.confidence[placed(proposal.points)].mean() >= DOUBTFUL)


def _in_box(locator: Locator, target: Target, margin: float) -> list[Proposal]:
    def share_inside(proposal: Proposal) -> float:
        return count_inside(proposal.points, target.box or []) / int(placed(proposal.points).sum())

    found = [one for one in _look(locator, Crop.of(target, margin=margin)) if share_inside(one) >= 0.5]
    return sorted(found, key=lambda one: (-share_inside(one), one.side != target.side))[:1]


def _look(locator: Locator, crop: Crop) -> list[Proposal]:
    return [_in_image(one, crop) for one in locator.predict_all(pixels(crop)) if placed(one.points).any()]


def _in_image(proposal: Proposal, crop: Crop) -> Proposal:
    box = np.array(proposal.box or padded_box(proposal.points[:, :2]), float).reshape(2, 2)
    box *= crop.extent / crop.size
    box[0] += crop.corner
    return replace(proposal, points=crop.back(proposal.points), box=box.round(1).ravel().tolist())


def _size(proposal: Proposal) -> float:
    return max(proposal.box[2:]) if proposal.box else 0
