"""What backup, restore and verify share in how they work."""

import errno
import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects.bulk import batches
from projects.jobs.progress import Progress
from projects.serving.schema import first_cause

T = TypeVar("T")
R = TypeVar("R")

THREADS = 8
"""Hashing releases the interpreter's lock, and the threads beyond the cores wait for the disk."""
PER_TASK = 16


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query within sees one moment of the database, and holds up no writer."""
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        usual = connection.transaction_mode  # type: ignore[attr-defined]
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
        try:
            with transaction.atomic():
                yield
        finally:
            connection.transaction_mode = usual  # type: ignore[attr-defined]
    else:
        is_outermost = not connection.in_atomic_block
        with transaction.atomic():
            if is_outermost:
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield


def scratch_table(definition: str) -> sqlite3.Connection:
    """For a list that grows with the instance. SQLite spills it to a file that has no name."""
    scratch = sqlite3.connect("")
    scratch.execute(f"CREATE TABLE {definition}")
    return scratch


def in_parallel(function: Callable[[T], R | None], items: Iterable[T], progress: Progress) -> list[R]:
    """The results that are not None. No thread outlives the call, even a failed one."""
    found: list[R] = []
    pool = ThreadPoolExecutor(THREADS)
    try:
        for batch in batches(items, 8 * THREADS * PER_TASK):
            tasks = batches(batch, min(PER_TASK, len(batch) // THREADS + 1))
            for results in pool.map(lambda task: list(map(function, task)), tasks):
                found += [result for result in results if result is not None]
                progress.advance(len(results))
    finally:
        pool.shutdown(cancel_futures=True)
    return found


@contextmanager
def plain_failures(consequence: str) -> Iterator[None]:
    """Turn the disk's and the database's errors into a refusal that says what became of the work."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Refusal(_("The disk is full. {consequence}").format(consequence=consequence)) from error
        message = _("A file could not be read or written: {detail}. {consequence}")
        raise Refusal(message.format(detail=error, consequence=consequence)) from error
    except (DatabaseError, sqlite3.Error) as error:
        message = _("The database cannot be used: {detail}. {consequence}")
        raise Refusal(message.format(detail=first_cause(error), consequence=consequence)) from error


def warn_if_empty(result: dict[str, Any]) -> None:
    """A scheduled command that lacks ACUMARK_HOME makes a new home, and would report success for years."""
    if not result["files"]:
        message = _("The home {home} holds no images. If that is not the one you meant, set ACUMARK_HOME.")
        print(message.format(home=settings.HOME), file=sys.stderr)
