"""Telling a full disk or a lost service from a fault in the program."""

import errno
import sqlite3
from collections.abc import Iterator
from http import HTTPStatus
from typing import NamedTuple

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
POSTGRESQL_DISK_FULL = "53100"
SQLITE_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_PROTOCOL")


class StorageUnavailable(Exception):
    """Not an OSError, for which an import would skip the file as if it were damaged."""


class Outage(NamedTuple):
    status: HTTPStatus
    message: str

    @property
    def is_full(self) -> bool:
        return self.status == HTTPStatus.INSUFFICIENT_STORAGE


def behind(error: BaseException | None) -> Outage | None:
    """The outage that led to this error, if one did."""
    if not is_one(error):
        return None
    causes = list(_causes(error))
    if any(map(_is_full, causes)):
        message = _("The server's disk is full. Try again once its operator has made room.")
        return Outage(HTTPStatus.INSUFFICIENT_STORAGE, message)
    if any(isinstance(cause, StorageUnavailable) for cause in causes):
        message = _("The server cannot reach its file storage. Try again in a moment.")
    else:
        message = _("The server's database does not answer. Try again in a moment.")
    return Outage(HTTPStatus.SERVICE_UNAVAILABLE, message)


def is_one(error: BaseException | None) -> bool:
    """The same question where translations may not be loaded."""
    return any(
        _is_full(cause) or isinstance(cause, StorageUnavailable) or _is_database_lost(cause)
        for cause in _causes(error)
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__context__


def _is_full(error: BaseException) -> bool:
    return (
        (isinstance(error, OSError) and error.errno in NO_ROOM)
        or getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
        or getattr(error, "sqlstate", "") == POSTGRESQL_DISK_FULL
    )


def _is_database_lost(error: BaseException) -> bool:
    if isinstance(error.__cause__, sqlite3.Error):  # SQLite calls a faulty query an OperationalError too
        return getattr(error.__cause__, "sqlite_errorname", "").startswith(SQLITE_PASSING)
    return isinstance(error, OperationalError | InterfaceError)
