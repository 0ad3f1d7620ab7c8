"""What a training run may spend, and what it leaves behind. This module needs no PyTorch."""

import time
from dataclasses import dataclass, field, replace
from typing import Protocol

DEFAULT_MINUTES = 12
MOST_MINUTES = 7 * 24 * 60
MOST_EFFORT = 1000

Curve = list[tuple[int, float]]
"""Steps, each with the mean loss since the one before."""


class Checkpoints(Protocol):
    """By the name of a stage. A dict will do."""

    def get(self, stage: str, /) -> bytes | None: ...

    def __setitem__(self, stage: str, data: bytes, /) -> None: ...


@dataclass(frozen=True)
class Course:
    """A run has one or more stages, each a call of `loop.train`. Its clock starts when it is made."""

    seconds: float = 60 * DEFAULT_MINUTES
    """The time budget. A stage that would overrun its share hurries through its schedule."""
    effort: float = 1
    """Multiplies the steps of every stage."""
    checkpoints: Checkpoints | None = None
    """With those of an earlier run on the same data, this one goes on where that stopped."""
    curves: dict[str, Curve] = field(default_factory=dict)
    """By stage, growing as the run goes."""
    hurried: set[str] = field(default_factory=set)
    """The stages that the budget cut short. Only without any does a seed repeat a result."""
    devices: set[str] = field(default_factory=set)
    prefix: str = ""
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds_left(self) -> float:
        return max(self.started + self.seconds - time.monotonic(), 0)

    def part(self, name: str, share: float = 1) -> "Course":
        """For one of several fits: it has this share of the time left, and its stages are named after it."""
        seconds = self.seconds_left * share
        return replace(self, seconds=seconds, prefix=f"{self.prefix}{name}: ", started=time.monotonic())
