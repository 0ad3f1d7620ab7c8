from collections.abc import Sequence
from dataclasses import dataclass

from acumark.points import Array
from acumark.ratings import Index, Ratings


@dataclass(frozen=True)
class Study:
    """Ratings and what is known about them. `ratings.target` and `ratings.rater` index the other fields."""

    ratings: Ratings
    points: Sequence[str]
    raters: Sequence[str]
    groups: Sequence[str] = ()
    """Each rater's group, such as experts or trainees."""
    mm_per_px: Array | None = None
    """For each target, a scale for each axis; NaN where none is known."""
    subjects: Index | None = None
    """For each target, a number for its subject. Without it, every target is a subject."""
    normalise: tuple[int, int] | None = None
    layout: Array | None = None
    """Where the points lie on a reference picture. It gives the body's frame its orientation."""
    seconds: Array | None = None
    """For each annotation; NaN where it was not timed."""
