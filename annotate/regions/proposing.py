"""An outside model's regions as a proposal, and what the rater then did with them."""

from collections.abc import Mapping

from acumark.points import Origin
from acumark.regions import polygons
from acumark.regions.outlines import Outline, Regions, Rings, to_json, to_rings

MOST_CORNERS = 64
"""A longer ring, such as one round a mask's pixels, is thinned, since nobody could drag all its corners."""


def to_propose(predicted: Regions) -> dict[str, Rings] | None:
    """A region that the model did not find is left to the rater."""
    editable = {name: _editable(outline) for name, outline in predicted.items()}
    return to_json({name: outline for name, outline in editable.items() if outline})


def _editable(outline: Outline) -> Outline:
    rings = (polygons.thinned(ring).round(2) if len(ring) > MOST_CORNERS else ring for ring in outline)
    return [ring for ring in rings if len(ring) > 2]


def origins(proposed: Mapping[str, Rings], drawn: Regions) -> bytes:
    """An Origin for each of `drawn`."""

    def origin(name: str) -> Origin:
        if name not in proposed:
            return Origin.PLACED
        return Origin.ACCEPTED if to_rings(drawn[name]) == proposed[name] else Origin.MOVED

    return bytes(map(origin, drawn))
