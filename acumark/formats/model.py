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
    """The image's width and height as the file declares them, or zeros."""
    box: Sequence[float] | None = None
    side: str = ""
    mm_per_px: Sequence[float] | None = None
    rows: Sequence[int] = ()
    """The line of the file that each point was read from."""
    grouped: bool = False
    """The file sets these points apart as one target, though it gives the target no name."""
    numbered: bool = False
    """The file gives the points' order alone, and `names` are made up."""
    relative: bool = False
    """Points and box are shares of the image's width and height, which the file does not give."""
    doubtful: bool = False
    """Its image was found by file name, in a folder that the file does not speak of."""
    other_name: str = ""
    """What the image may be called if none is called `image`."""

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
    mm_per_px: tuple[float, float] | None = None


@dataclass
class Outline:
    """What a file says about its scheme."""

    names: list[str] = field(default_factory=list)
    lines: list[tuple[str, str]] = field(default_factory=list)
    pairs: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Reading:
    """Everything that was found in one file."""

    file: str
    records: list[Record] = field(default_factory=list)
    facts: list[ImageFacts] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    format: str = ""
    outline: Outline = field(default_factory=Outline)
    folders: Sequence[str] = ("", "images", "/")
    """Where images are looked for first: relative to the file, or "/" for the top of the import."""
    rater: str = ""
    """Who probably made the points, where neither the records nor the user say."""
    ignored: Sequence[str] = ()
    """The headings of columns that were not read."""
    sided_rows: bool = False
    """A column gives sides, and the scheme decides whether they are the targets' or the points'."""
    sidecar: bool = False
    """The file is about one image, and lies with it."""
    embedded: bytes | None = None
    """The one image that the records are about, if the file carries it."""

    def skip(self, cause: str, row: int | None = None) -> None:
        self.skips.append(Skip(self.file, cause, row))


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
