"""SQLite's waiters only poll, so a job that writes batch after batch would keep its lock from every submit.

Whoever waits for it therefore holds a shared lock on its folder, and a long job lets them go first.
"""

import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from django.conf import settings

WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")
LONGEST_PAUSE = 0.25
"""SQLite's waiters look every 0.1 s at the least. However many come, the job must go on too."""

_head_of_the_line = threading.Lock()
_gives_way = ContextVar("gives_way", default=False)


@contextmanager
def giving_way(gives_way: bool = True) -> Iterator[None]:
    token = _gives_way.set(gives_way)
    try:
        yield
    finally:
        _gives_way.reset(token)


def install(connection: Any, **_signal: object) -> None:
    if connection.vendor == "sqlite" and _take_turn not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _take_turn)


def _take_turn(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
    if context["connection"].connection.in_transaction or not sql.startswith(WRITES):
        return execute(sql, params, many, context)
    handle = os.open(settings.HOME / "database", os.O_RDONLY)
    try:
        if _gives_way.get():
            _wait_for_others(handle)
        else:
            _try_lock(handle, fcntl.LOCK_SH)
        with _in_line():
            return execute(sql, params, many, context)
    finally:
        os.close(handle)


@contextmanager
def _in_line() -> Iterator[None]:
    """One thread of a process polls at a time. All at once, each would lose often, and sleep ever longer."""
    is_first = _head_of_the_line.acquire(timeout=1)
    try:
        yield
    finally:
        if is_first:
            _head_of_the_line.release()


def _wait_for_others(handle: int) -> None:
    deadline = time.monotonic() + LONGEST_PAUSE
    while not _try_lock(handle, fcntl.LOCK_EX) and time.monotonic() < deadline:
        time.sleep(0.003)
    _try_lock(handle, fcntl.LOCK_UN)


def _try_lock(handle: int, kind: int) -> bool:
    with suppress(OSError):
        fcntl.flock(handle, kind | fcntl.LOCK_NB)
        return True
    return False
