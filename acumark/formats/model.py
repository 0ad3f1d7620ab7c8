"""The neutral model that every reader yields and every writer takes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from acumark.errors import Skip
from acumark.points import Array, padded_box, placed
from acumark.schemes import Scheme


@dataclass(slots=True)
class Record:
    """The marks of one rater, model or consensus on one target."""

    image: str
    names: Sequence[str]
    points: Array
    """A row of x, y and visibility for each of `names`."""
    target: str = ""
    rater: str = ""
    round: int = 1
    model: str = ""
    """Set where the points are a model's prediction, which never counts as a rater's work."""
    confidence: Array | None = None
    subject: str = ""
    size: tuple[int, int] = (0, 0)
    box: Sequence[float] | None = None
    side: str = ""
    mm_per_px: Sequence[float] | None = None
    rows: Sequence[int] = ()
    """The line of the file that each point was read from."""

    def bounding_box(self) -> list[float] | None:
        """The target's own box, or one round its points, inside the image. None if nothing is placed."""
        if not placed(self.points).any():
            return None
        if self.box:
            return list(self.box)
        x, y, width, height = padded_box(self.points[:, :2]).tolist()
        left, top = max(x, 0), max(y, 0)
        return [left, top, min(x + width, self.size[0]) - left, min(y + height, self.size[1]) - top]

    def keypoints(self) -> Array:
        """The points with zeros for those that are not placed, as COCO and YOLO want them."""
        return np.where(placed(self.points)[:, None], self.points, 0)


@dataclass(frozen=True, slots=True)
class ImageFacts:
    """What a file says about an image apart from its points."""

    image: str
    subject: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    row: int | None = None


@dataclass
class Reading:
    """Everything that was found in one file."""

    file: str
    records: list[Record] = field(default_factory=list)
    facts: list[ImageFacts] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)


@dataclass(frozen=True)
class Dataset:
    """What a writer gets. Records are fetched a split at a time, those of one image together."""

    name: str
    description: str
    scheme: Scheme
    sigmas: Sequence[float]
    splits: Sequence[str]
    records: Callable[[str], Iterable[Record]]


@dataclass(frozen=True)
class TextFile:
    path: str
    chunks: Iterable[str]


@dataclass(frozen=True)
class ImageFile:
    """Asks the caller to put the image that records name as `image` at `path`."""

    path: str
    image: str
