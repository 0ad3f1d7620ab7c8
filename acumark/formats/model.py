"""The neutral model that every reader yields and every writer takes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from acumark.augment import Change
from acumark.errors import Skip
from acumark.points import NO_BOX, Array, placed, target_boxes
from acumark.regions import Regions
from acumark.schemes import Scheme

if TYPE_CHECKING:
    from acumark.formats.consent import Statement

NO_POINTS, NO_LANDMARKS = "no point is placed", "no landmarks were found"
NO_MARKS = "no point is placed and no region is drawn"
"""Why an export leaves a target out. They go into its files, so they are not translated."""


@dataclass(frozen=True, slots=True)
class Picture:
    """How an exported image is made from its original: cut to a window, shrunk, then augmented."""

    key: str
    """The hash of the original's bytes."""
    name: str
    size: tuple[int, int]
    format: str = "JPEG"
    number: int = 0
    """The original's id in a release's COCO files."""
    window: tuple[int, int, int, int] | None = None
    """Left, top, right and bottom."""
    shrunk: tuple[int, int] | None = None
    change: Change | None = None

    @property
    def is_original(self) -> bool:
        return self.window is None and self.change is None

    def framing(self) -> Array:
        """The 2 x 3 matrix from the original to the cut and shrunk picture."""
        left, top, right, bottom = self.window or (0, 0, *self.size)
        across, down = np.divide(self.shrunk or self.size, (right - left, bottom - top))
        return np.array([[across, 0, -left * across], [0, down, -top * down]])

    def origin(self) -> dict[str, Any]:
        matrix = np.vstack([self.framing(), [0, 0, 1]])
        if self.change:
            matrix = np.vstack([self.change.matrix, [0, 0, 1]]) @ matrix
        back = np.linalg.inv(matrix)[:2].round(10) + 0  # adding 0 turns -0.0 into 0.0
        return {
            "file_name": self.name,
            **({"id": self.number} if self.number else {}),
            "matrix": back.tolist(),
        }


class Part(NamedTuple):
    """A shape that a file gives for a region. Several may share a name, overlap, or leave the image."""

    name: str
    outline: list[Array]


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
    picture: Picture | None = None
    attributes: Mapping[str, str] | None = None
    key: int = 0
    """Tells the target from all others of an export's source."""
    measures: Mapping[str, Mapping[str, float]] | None = None
    """By column and point, what the image's depth and thermal maps give."""
    maps: Mapping[str, Any] | None = None
    """By kind, what a COCO file says of those maps."""
    parts: Sequence[Part] = ()
    """What a reader found of regions, under the file's own names."""
    regions: Regions | None = None
    """Under the scheme's names, and inside the image. None if they were no part of the work."""

    def bounding_box(self) -> list[float] | None:
        """The target's own box, or one round its points, inside the image. None if nothing is placed."""
        return bounding_boxes([self])[0]


def bounding_boxes(records: Sequence[Record]) -> list[list[float] | None]:
    """Many at once, which is several times faster. The records have the same points."""
    points = np.array([record.points for record in records])
    if not points.size:
        return [None] * len(records)
    own = np.array([record.box or NO_BOX for record in records], float)
    inside = target_boxes(points[..., :2], own, np.array([record.size for record in records])).tolist()
    counts = placed(points).sum(axis=1).tolist()
    return [box if count else None for box, count in zip(inside, counts, strict=True)]


def keypoints(points: Array) -> Array:
    """With zeros for the points that are not placed, as COCO and YOLO want them."""
    return np.where(placed(points)[..., None], points, 0)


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
    regions: list[str] = field(default_factory=list)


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
    consent: list[tuple[str, int, "Statement"]] = field(default_factory=list)
    """A subject's code, the row, and what it says."""
    box_labels: set[str] = field(default_factory=set)
    """Of the rectangles that were not taken for regions."""

    def skip(self, cause: str, row: int | None = None) -> None:
        self.skips.append(Skip(self.file, cause, row))


@dataclass(frozen=True, slots=True, eq=False)
class Found:
    """A detector's landmarks for one target, in their usual order."""

    points: Array
    side: str = ""


class Detector(Protocol):
    def body(self) -> str | None:
        """Which of `acumark.landmarks.BODIES` the images show, if any."""

    def find(self, records: Sequence[Record]) -> list[Found | None]: ...


@dataclass(frozen=True)
class Dataset:
    """What a writer gets. Records are fetched a split at a time, those of one image and target together."""

    name: str
    description: str
    scheme: Scheme
    sigmas: Sequence[float]
    splits: Sequence[str]
    records: Callable[[str], Iterable[Record]]
    licence: str = ""
    model: str = ""
    """Whose predictions the points are, if they are not people's work."""
    numbered: int = 0
    """The highest `Picture.number`."""
    detector: Detector | None = None
    essential: Sequence[str] = ()
    """Points that stay, whichever subset is asked for."""
    parted: bool = False
    """A subset has taken one point of a pair, and left the other."""
    remarks: Sequence[str] = ()
    """Sentences for the README."""
    measures: Sequence[str] = ()
    """The columns that its records' `measures` may have."""
    disc: float | None = None
    heatmap: float | None = None
    """The radius and the sigma, in pixels, with which to draw each point."""
    left_out: dict[tuple[str, str], str] = field(default_factory=dict)
    """By image and target, the cause. It fills as the dataset is written."""

    @property
    def why_empty(self) -> str:
        return NO_MARKS if self.scheme.regions else NO_POINTS

    @property
    def mirror_order(self) -> tuple[int, ...] | None:
        return None if self.parted or self.scheme.region_mirror is None else self.scheme.mirror_order


@dataclass(frozen=True)
class TextFile:
    path: str
    chunks: Iterable[str]


@dataclass(frozen=True)
class DataFile:
    path: str
    data: bytes


@dataclass(frozen=True, slots=True)
class ImageFile:
    """Asks the caller to put a record's picture at `path`."""

    path: str
    picture: Picture | None


def batched(records: Iterable[Record], size: int = 250) -> Iterator[list[Record]]:
    iterator = iter(records)
    while batch := list(islice(iterator, size)):
        yield batch


def given(**values: object) -> dict[str, object]:
    """For optional fields: those that have a value."""
    return {name: value for name, value in values.items() if value}
