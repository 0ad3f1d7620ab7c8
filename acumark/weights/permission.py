"""Whether the running code may download, and who hears of its progress."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from acumark.progress import Progress


@dataclass(frozen=True, eq=False)
class Permission:
    allowed: bool
    progress: Progress | None = None


_own: ContextVar[Permission | None] = ContextVar("permission", default=None)
_open: set[Permission] = set()


@contextmanager
def fetching(allowed: bool, progress: Progress | None = None) -> Iterator[None]:
    """Allow or forbid downloads in this block. `progress` gets the bytes done and the total of each.

    A thread that opened no block, such as one of a pool, may download only if no open block forbids it,
    and reports no progress. With no block open at all, downloads are allowed.
    """
    permission = Permission(allowed, progress)
    token = _own.set(permission)
    _open.add(permission)
    try:
        yield
    finally:
        _open.discard(permission)
        _own.reset(token)


def current() -> Permission:
    return _own.get() or Permission(all(one.allowed for one in _open.copy()))


def offline_switch() -> str | None:
    """The environment variable that forbids all downloads, if one does."""
    for name in ("ACUMARK_OFFLINE", "HF_HUB_OFFLINE"):
        if os.environ.get(name, "").lower() in ("1", "true", "yes", "on"):
            return name
    return None
