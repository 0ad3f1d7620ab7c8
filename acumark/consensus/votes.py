from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from acumark.points import Array, Origin
from acumark.ratings import Flags, Index, Ratings, group_means, group_numbers, lengths, starts


@dataclass(frozen=True)
class Votes:
    """A row for each rater of each target: their rounds averaged, so that each rater counts once."""

    xy: Array
    visibility: NDArray[np.int8]
    wander: Array
    """How far apart the rater's own rounds lie at most; NaN with one round."""
    accepted: Flags
    """The mark is a proposal, untouched."""
    swayed: Flags
    """The mark says too little about how raters differ: see `Ratings.swayed`."""
    rater: Index
    group: Index
    """The place of each row's target."""
    group_starts: Index
    length: Array
    """Each target's normalising length in pixels; NaN where it has none."""
    extent: Array
    """The diagonal of each target's points."""

    @classmethod
    def of(cls, ratings: Ratings, pair: tuple[int, int] | None = None) -> "Votes":
        first = ratings.rater_starts()
        group_starts = starts(ratings.target[first])
        earlier, later = ratings.intra_pairs()
        wander = np.full((len(first), ratings.xy.shape[1]), np.nan)
        np.fmax.at(
            wander,
            group_numbers(first, len(ratings))[earlier],
            lengths(ratings.xy[earlier] - ratings.xy[later]),
        )
        return cls(
            xy=group_means(ratings.xy, first),
            visibility=np.maximum.reduceat(ratings.visibility, first) if len(first) else ratings.visibility,
            wander=wander,
            accepted=ratings.origin[first] == Origin.ACCEPTED,
            swayed=ratings.swayed()[first],
            rater=ratings.rater[first],
            group=group_numbers(group_starts, len(first)),
            group_starts=group_starts,
            length=ratings.target_lengths(pair),
            extent=ratings.target_lengths(),
        )

    def sizes(self) -> Index:
        """How many raters each target has."""
        return np.diff(self.group_starts, append=len(self.group))

    def count(self, flags: Flags) -> NDArray[np.int32]:
        """How many raters of each target have the flag, for each point."""
        if not len(flags):
            return flags.astype(np.int32)
        return np.add.reduceat(flags, self.group_starts, dtype=np.int32)

    def count_opinions(self, flags: Flags) -> NDArray[np.int32]:
        """Like `count`, but all who accepted the proposal are one opinion: the locator's."""
        return self.count(flags & ~self.accepted) + self.count(flags & self.accepted).clip(max=1)
