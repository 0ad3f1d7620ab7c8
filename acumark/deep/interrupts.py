"""Ctrl-C falls in the middle of a step, where the weights are half changed. This makes it wait for the end."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def held() -> Iterator[Callable[[], None]]:
    """Gives a function that raises the interrupt, if one has come. A second one does not wait."""
    came: list[int] = []

    def note(number: int, _frame: object) -> None:
        came.append(number)
        if len(came) > 1:
            raise KeyboardInterrupt

    def let_through() -> None:
        if came:
            raise KeyboardInterrupt

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    taken = [number for number in numbers if signal.getsignal(number) is signal.default_int_handler]
    try:
        for number in taken:
            signal.signal(number, note)
        yield let_through
    finally:
        for number in taken:
            signal.signal(number, signal.default_int_handler)
    let_through()
