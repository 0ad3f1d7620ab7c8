"""What every locator takes and gives."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from tokenize import TokenError
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from acumark.errors import Refusal
from acumark.formats import zips
from acumark.i18n import gettext as _
from acumark.points import UNASKED, VISIBLE, Array, Origin, Pixels, blank
from acumark.progress import Progress
from acumark.schemes.model import Scheme

WORKING_SIZE = 640
"""The longest side to which callers shrink an image, or a target's box, before a locator sees it."""

DOUBTFUL = 0.5
"""A proposed point with less confidence than this is marked for the expert to check."""

# NumPy reads an array's header as Python, and takes its stated size and its text on trust.
_BAD_ARRAY = (SyntaxError, TokenError, MemoryError, SystemError)
_DAMAGE = (*zips.FAULTS, *_BAD_ARRAY, LookupError, TypeError, AttributeError)


@dataclass(frozen=True)
class Example:
    load: Callable[[], Pixels]
    """Gives the RGB image. It is called only if the example is used."""
    points: Array
    """Rows of x, y and visibility in that image's pixels, with NaN for points that were not placed."""
    group: str
    """The subject, or any other unit that must not be on both sides of a hold-out."""
    side: str = ""
    """`left` or `right`, where the limb's side is recorded."""
    scale: float = 1
    """Pixels of the original image for each pixel of this one."""
    origins: NDArray[np.uint8] | Origin = Origin.PLACED
    """Of each point, where the raters began from a proposal."""
    memo: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False)
    """Kept for one training run, so that features and detections are computed once across its fits."""

    @property
    def is_independent(self) -> bool:
        """Whether it owes nothing to a proposal."""
        return not np.any(self.origins)

    def nearest(self, proposals: Sequence["Proposal"]) -> "Proposal | None":
        def gap(proposal: Proposal) -> float:
            distances = np.linalg.norm((proposal.points - self.points)[:, :2], axis=1)
            return float(np.nanmean(distances)) if np.isfinite(distances).any() else np.inf

        return min(proposals, key=gap, default=None)


@dataclass(frozen=True)
class Proposal:
    points: Array
    """ABSENT says that a point is out of view. One that the locator knows nothing of is UNASKED."""
    confidence: Array
    """From 0 to 1 for each point. It ranks points by how far to trust them, and is no probability."""
    side: str = ""
    """`left` or `right`, where the locator can tell which limb this is."""
    box: list[float] | None = None
    """Round the whole hand, face or body, as x, y, width and height."""
    novelty: float = 0
    """From 0 to 1: how unlike what the locator knows the image is."""

    @classmethod
    def within(
        cls, image: Pixels, xy: Array, confidence: Array, known: NDArray[np.bool_] | None = None
    ) -> Self:
        """Propose the places that lie in the image. The other points are absent, if they are `known`."""
        inside = ((xy >= 0) & (xy <= image.shape[1::-1])).all(axis=1)
        points = blank(len(xy))
        if known is not None:
            points[~known, 2] = UNASKED
        points[inside, :2], points[inside, 2] = xy[inside], VISIBLE
        return cls(points, np.where(inside, np.clip(confidence, 0, 1), 0).astype(float))


class Locator(Protocol):
    def predict(self, image: Pixels) -> Proposal | None:
        """Locate the points in an RGB image, or decline it. Safe to call from several threads."""

    def predict_all(self, image: Pixels) -> list[Proposal]:
        """A proposal for each hand or face in the image, the clearest first."""
        proposal = self.predict(image)
        return [proposal] if proposal else []

    def predict_example(self, example: Example) -> Proposal | None:
        """The same as `predict`, for a locator to override if it can use the example's memo."""
        return self.predict(example.load())

    def knowing(self, point_errors: Array) -> "Locator":
        """For a locator to override if its confidence can use each point's held-out error, NaN if unknown."""
        return self

    def to_bytes(self) -> bytes: ...


Fit = Callable[[Sequence[Example], Scheme, int, Progress], Locator]


def pack(**arrays: Any) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


@contextmanager
def unpacking() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise Refusal(_("The stored locator cannot be read. Train it again.")) from error


def unpack(data: bytes, *names: str) -> list[NDArray[Any]]:
    with unpacking(), np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as arrays:
        return [arrays[name] for name in names]


def unpack_fields(data: bytes, kind: Any) -> Any:
    """A dataclass of arrays and numbers, which was stored by `pack(**vars(it))`."""
    arrays = unpack(data, *(one.name for one in fields(kind)))
    return kind(*(array if array.ndim else array.item() for array in arrays))
