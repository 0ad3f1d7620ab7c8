"""A trained network as a locator: it scales and turns an image, judges what was found, and can be stored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from acumark.deep import tensors
from acumark.locators.base import DOUBTFUL, WORKING_SIZE, Locator, Proposal, unpacking
from acumark.locators.naming import BARELY
from acumark.locators.networks.layout import Layout
from acumark.locators.networks.loader import resized
from acumark.locators.networks.network import Finding, Network
from acumark.points import Array, Pixels, padded_box

LOOKS = ((1, 0), (1.5, 0), (2.2, 0), (0.65, 0), (1, 2), (1, 1), (1, 3))
"""Zooms and quarter turns, which are tried in this order until one convinces."""
CONVINCING = 0.5
"""A novelty. Any look but the first must be at least this good, since each is a chance to be fooled."""
FAINT = 0.15
"""With less than this share of its usual strength, a point counts as not seen."""
ALWAYS = 0.95
"""A point that this share of the examples placed is proposed even where it was not seen."""
SURE = 0.9
"""The confidence in a point that is as clear as the points of the examples usually are."""
FAIR_ERROR = 1.5
"""A point is trusted less once its held-out error is so many times the median point's."""
SIDES = {-1: "left", 0: "", 1: "right"}


@dataclass(frozen=True)
class Learnt(Locator):
    network: Network
    layout: Layout
    usual: Array
    """Each point's strength in the examples that placed it."""
    trust: Array
    """A factor on each point's confidence. A network is too sure of points that it has merely memorised."""

    def predict(self, image: Pixels) -> Proposal | None:
        return next(iter(self.predict_all(image)), None)

    def predict_all(self, image: Pixels) -> list[Proposal]:
        looks = self._looks(image)
        first = next(looks)
        if not (first and first[0].novelty < CONVINCING):
            return next((one for one in looks if one and one[0].novelty < CONVINCING), first)
        return first

    def knowing(self, point_errors: Array) -> "Learnt":
        if not (known := point_errors > 0).any():
            return self
        fair = FAIR_ERROR * np.median(point_errors[known])
        return replace(self, trust=np.sqrt(fair / np.fmax(point_errors, fair)))

    def to_bytes(self) -> bytes:
        layout = {name: torch.as_tensor(np.asarray(value)) for name, value in vars(self.layout).items()}
        stored = tensors.prefixed("network", self.network.state_dict()) | tensors.prefixed("layout", layout)
        stored |= {"usual": torch.from_numpy(self.usual), "trust": torch.from_numpy(self.trust)}
        return tensors.dump(stored, **_facts(type(self.network)))

    def _looks(self, image: Pixels) -> Iterator[list[Proposal]]:
        longest = self.layout.longest(self.network.recipe.span)
        for zoom, turns in LOOKS:
            if longest * zoom <= 1.25 * WORKING_SIZE:
                found = findings(self.network, self.layout, image, round(longest * zoom), turns)
                proposals = (self._proposal(image, one) for one in found)
                yield sorted((one for one in proposals if one.novelty < 1), key=lambda one: one.novelty)

    def _proposal(self, image: Pixels, found: Finding) -> Proposal:
        frequency = self.layout.frequency
        strength = np.where(frequency > 0, found.strength, 0)
        seen = strength > FAINT * self.usual
        expected = self.layout.expected(found.xy, strength * seen)
        guessed = np.where(np.isnan(expected.xy), found.xy, expected.xy)
        xy = np.where(seen[:, None], found.xy, np.where(frequency[:, None] >= ALWAYS, guessed, np.nan))
        beyond = ~seen & ((guessed < 0) | (guessed > image.shape[1::-1])).any(axis=1)
        novelty = self._novelty(strength, beyond)
        confidence = SURE * self.trust * strength / np.quantile(self.usual[frequency > 0], 0.75)
        confidence = np.minimum(confidence, DOUBTFUL + BARELY - novelty)
        proposal = Proposal.within(image, xy, confidence, frequency > 0)
        if np.isnan(proposal.points[:, 0]).all():
            return replace(proposal, novelty=1)
        box = _box(proposal.points, found.corners, image)
        return replace(proposal, side=SIDES[expected.side], box=box, novelty=novelty)

    def _novelty(self, strength: Array, beyond: NDArray[np.bool_]) -> float:
        """Points beyond the frame are not missed, up to half of them."""
        due = self.usual * self.layout.frequency
        share = strength.sum() / max(due[~beyond].sum(), due.sum() / 2)
        # The fewer the people, the better a network knows them, and the fainter anyone else is.
        bar = self.network.recipe.bar * (1 - 0.6 / self.layout.groups**0.5)
        return float(np.clip((1 - share) / (1 - bar), 0, 1))


def findings(network: Network, layout: Layout, image: Pixels, longest: int, turns: int = 0) -> list[Finding]:
    """What the network finds in a scaled and turned copy, in the image's own pixels."""
    copy, factors = resized(image, longest)

    def back(xy: Array) -> Array:
        for turn in range(turns, 0, -1):
            xy = np.column_stack([copy.shape[turn % 2] - xy[:, 1], xy[:, 0]])
        return xy / factors

    with torch.inference_mode():
        found = network.find(np.ascontiguousarray(np.rot90(copy, turns)), layout)
    return [
        Finding(back(one.xy), one.strength, None if one.corners is None else back(one.corners))
        for one in found
    ]


def load(kind: type[Network], data: bytes) -> Learnt:
    with unpacking():
        stored, facts = tensors.parse(data)
        if facts != _facts(kind):
            raise ValueError("another network's file")
        layout = Layout.restore({name: one.numpy() for name, one in tensors.below("layout", stored).items()})
        shares = np.array([stored[name].double().numpy() for name in ("usual", "trust")])
        if shares.shape[1:] != layout.frequency.shape or not ((shares > 0) & (shares <= 1)).all():
            raise ValueError("strengths out of range")
        network = kind.make(len(layout.frequency))
        tensors.fill(network, tensors.below("network", stored))
        if not all(one.isfinite().all() for one in network.state_dict().values()):
            raise ValueError("weights that are not numbers")
    return Learnt(network.eval(), layout, *shares)


def _facts(kind: type[Network]) -> dict[str, str | int]:
    return {"network": kind.__name__, "span": kind.recipe.span}


def _box(points: Array, corners: Array | None, image: Pixels) -> list[float]:
    box = padded_box(points[:, :2])
    both = np.vstack([box[:2], box[:2] + box[2:]]) if corners is None else np.vstack([corners, points[:, :2]])
    low, high = np.clip([np.nanmin(both, axis=0), np.nanmax(both, axis=0)], 0, image.shape[1::-1])
    return [*low.tolist(), *(high - low).tolist()]
