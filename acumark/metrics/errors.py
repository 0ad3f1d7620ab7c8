"""Each point's distance from the truth: what every figure but AP and AR is made of."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from acumark.consensus import blunders
from acumark.metrics.inputs import Truth
from acumark.points import Array
from acumark.ratings import Index, Ratings, group_numbers, lengths, ratio, starts


@dataclass(frozen=True)
class Errors:
    """A row for each attempt at a target. A model has one for each; the experts have one for each rater."""

    px: Array
    """(rows, points); infinite where the point is missing, and NaN where the truth has none."""
    mm: Array
    """Likewise, and NaN where no scale is known."""
    length: Array
    """What each row's errors are a share of; NaN if its points span no length."""
    subject: Index
    target: Index
    dice: Array | None = None
    """(rows, regions), where the scheme has any."""

    @classmethod
    def of(cls, truth: Truth, predicted: Array) -> Self:
        """`predicted` has a row for each target, with NaN for missing points."""
        errors = cls.between(truth, np.arange(len(truth.xy)), predicted - truth.xy)
        missing = truth.placed & np.isnan(errors.px)
        errors.px[missing] = np.inf
        errors.mm[missing & ~np.isnan(truth.mm_per_px[:, :1])] = np.inf
        return errors

    @classmethod
    def between(cls, truth: Truth, targets: Index, offsets: Array) -> Self:
        in_mm = lengths(offsets * truth.mm_per_px[targets, None])
        return cls(lengths(offsets), in_mm, truth.length[targets], truth.subject[targets], targets)

    @cached_property
    def shares(self) -> Array:
        return self.px / self.length[:, None]

    def to_bytes(self) -> bytes:
        """Four bytes for each point, and as many again where there are scales."""
        np.savez_compressed(
            buffer := io.BytesIO(),
            px=self.px.astype(np.float32),
            mm=self.mm.astype(np.float32),
            length=self.length,
            subject=self.subject,
            target=self.target,
            **({} if self.dice is None else {"dice": self.dice}),  # type: ignore[arg-type]
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        with np.load(io.BytesIO(data)) as arrays:
            px, mm = arrays["px"].astype(float), arrays["mm"].astype(float)
            return cls(px, mm, arrays["length"], arrays["subject"], arrays["target"], arrays.get("dice"))


def leave_one_out(truth: Truth, ratings: Ratings) -> Errors:
    """Each rater's first round, scored against the mean of the others. `ratings.target` indexes the truth.

    A blunder counts against the rater who made it, and is kept out of the mean that others are held to.
    Marks that a proposal drew together are left out.
    """
    if not len(ratings):
        return Errors.between(truth, ratings.target, ratings.xy)
    blundered, first = blunders(ratings, truth.normalise), ratings.rater_starts()
    own = ratings.without(ratings.swayed()).take(first)
    trusted = own.without(blundered[first]).xy
    known, values = ~np.isnan(trusted), np.nan_to_num(trusted)
    runs = starts(own.target)
    run = group_numbers(runs, len(own))
    others = ratio(
        np.add.reduceat(values, runs)[run] - values, np.add.reduceat(known, runs, dtype=np.int32)[run] - known
    )
    offsets = np.where(truth.placed[own.target, :, None], own.xy - others, np.nan)
    return Errors.between(truth, own.target, offsets)
