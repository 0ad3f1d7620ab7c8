import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from acumark.deep.course import Curve

T = TypeVar("T")

stopping = threading.Event()
"""Set when the worker shuts down."""


class Interrupted(Exception):
    """The worker is shutting down, or was given up for dead; the job will run again."""


class Cancelled(Exception):
    """Someone has asked the job to stop."""


class Progress:
    """What a job reports as it goes. Reporting is free: others read these fields when they need them.

    A report is also where a job stops, so what it stores between two reports should be whole.
    """

    def __init__(self, job_id: int | None = None) -> None:
        self.job_id = job_id
        self.step, self.done, self.total = "", 0, 0
        self.on_step: Callable[[str], object] = str
        self.curves: dict[str, Curve] = {}
        self.halt: type[Interrupted | Cancelled] | None = None

    def begin(self, step: str, total: int = 0) -> None:
        if step != self.step:
            self.on_step(step)
        self.step = step
        self.report(0, total)

    def report(self, done: int, total: int) -> None:
        if self.halt:
            raise self.halt
        if stopping.is_set():
            raise Interrupted
        self.done, self.total = done, total

    def advance(self, count: int = 1) -> None:
        self.report(self.done + count, self.total)

    @staticmethod
    def listed(curves: dict[str, Curve]) -> list[dict[str, Any]]:
        """As JSON that keeps its order. Another thread may be adding to them."""
        return [
            {"stage": stage, "steps": [step for step, _loss in own], "losses": [loss for _step, loss in own]}
            for stage, own in [(stage, list(curve)) for stage, curve in list(curves.items())]
        ]

    def track(self, items: Iterable[T], step: str, total: int) -> Iterator[T]:
        self.begin(step, total)
        for item in items:
            yield item
            self.advance()
