"""The outlines behind loaded ratings. They are read a few targets at a time, since they are large."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from acumark.points import Origin
from acumark.ratings import Flags, starts
from acumark.regions.merging import Vote
from acumark.regions.outlines import Regions, Size, from_json
from annotate.models import Annotation
from annotate.ratings import Loaded
from projects.bulk import batches

AT_ONCE = 25
"""Targets."""


class Drawn(NamedTuple):
    """The annotations of one target."""

    place: int
    rows: slice
    """In the ratings."""
    size: Size
    regions: list[Regions]

    def by_rater(self, loaded: Loaded) -> list[list[Regions]]:
        bounds = [*starts(loaded.ratings.rater[self.rows]).tolist(), len(self.regions)]
        return [self.regions[bounds[at] : bounds[at + 1]] for at in range(len(bounds) - 1)]

    def votes(self, loaded: Loaded) -> dict[str, list[Vote | None]]:
        """By region, each rater's vote; None if their version of the scheme did not ask for it."""
        raters = self.by_rater(loaded)
        asked = {
            name: [[one[name] for one in rounds if name in one] for rounds in raters]
            for name in loaded.scheme.region_names
        }
        firsts = self.rows.start + starts(loaded.ratings.rater[self.rows])
        accepted = (loaded.ratings.region_origin[firsts] == Origin.ACCEPTED).T.tolist()
        return {
            name: [
                Vote.of(rounds, self.size, is_accepted) if rounds else None
                for rounds, is_accepted in zip(by_rater, flags, strict=True)
            ]
            for (name, by_rater), flags in zip(asked.items(), accepted, strict=True)
        }

    def without(self, swayed: Flags, names: Sequence[str]) -> "Drawn":
        """As if those outlines had not been asked for. `swayed` has a flag for each annotation and region."""
        kept = [
            {name: one[name] for name in compress(names, ~flags) if name in one}
            for one, flags in zip(self.regions, swayed[self.rows], strict=True)
        ]
        return self._replace(regions=kept)


def read(loaded: Loaded, places: Iterable[int]) -> Iterator[Drawn]:
    """An annotation that was erased since the ratings were loaded has no regions."""
    fields = ["pk", "regions", "target__image__width", "target__image__height"]
    for batch in batches(places, AT_ONCE):
        firsts, lasts = (
            np.searchsorted(loaded.ratings.target, batch, side).tolist() for side in ("left", "right")
        )
        spans = list(map(slice, firsts, lasts))
        ids = [loaded.annotation_ids[span].tolist() for span in spans]
        rows = Annotation.objects.filter(pk__in=[pk for own in ids for pk in own]).values_list(*fields)
        stored = {pk: (regions, (width, height)) for pk, regions, width, height in rows}
        for place, span, own in zip(batch, spans, ids, strict=True):
            found = [stored.get(pk, (None, (1, 1))) for pk in own]
            regions = [from_json(data, loaded.scheme.region_names) for data, _size in found]
            yield Drawn(place, span, max(size for _data, size in found), regions)


def comparable(loaded: Loaded) -> tuple[list[int], Flags]:
    """The targets on which two raters show how raters differ, and the outlines that a proposal swayed."""
    ratings, swayed = loaded.ratings, loaded.ratings.swayed(of_regions=True)
    left, right = ratings.inter_pairs()
    free = ~(swayed[left] | swayed[right]).all(axis=1)
    return np.unique(ratings.target[left[free]]).tolist(), swayed


def evenly(places: list[int], most: int) -> list[int]:
    return places if len(places) <= most else [places[at * len(places) // most] for at in range(most)]
