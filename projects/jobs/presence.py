"""Which processes are alive. On this machine a lock says so at once; of others, only silence tells."""

import fcntl
import hashlib
import os
import socket
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects.models import Worker

_registering = threading.Lock()


def me() -> str:
    """This process's name. It holds the lock of that name until it ends, however it ends."""
    with _registering:
        return _register()


@cache
def _register() -> str:
    name = f"{_machine()}-{uuid.uuid4().hex[:12]}"
    unnamed = _folder() / f".{name}"  # under its name, it must never be seen unlocked
    fcntl.flock(os.open(unnamed, os.O_CREAT | os.O_RDWR, 0o600), fcntl.LOCK_EX)
    unnamed.rename(_folder() / name)
    return name


@cache
def _machine() -> str:
    """A shared volume's locks may not reach other machines, so theirs are not judged here."""
    return hashlib.sha256(f"{socket.gethostname()}{settings.HOME}".encode()).hexdigest()[:8]


def _folder() -> Path:
    return Path(settings.HOME, "run")


def _dead() -> list[str]:
    names = []
    for path in _folder().glob(f"{_machine()}-*"):
        with suppress(BlockingIOError, FileNotFoundError), path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            names.append(path.name)
    return names


def silence() -> timedelta:
    """With SQLite, it is longer than a heartbeat can wait for the write lock."""
    return timedelta(seconds=45 if connection.vendor == "sqlite" else 20)


def lost() -> Q:
    """True of the jobs, chunks and workers whose process has died or fallen silent."""
    return Q(runner__in=_dead()) | Q(heartbeat__lt=timezone.now() - silence())


@contextmanager
def settling_the_lost() -> Iterator[Q]:
    """Gives `lost()`. The dead are forgotten once the caller has dealt with their rows."""
    dead = _dead()
    yield lost()
    for name in dead:
        (_folder() / name).unlink(missing_ok=True)


def workers() -> QuerySet[Worker]:
    return Worker.objects.exclude(lost())


def other_workers(on_this_machine: bool) -> QuerySet[Worker]:
    others = workers().exclude(runner=me())
    return others if on_this_machine else others.exclude(runner__startswith=_machine())


def report_for_work() -> None:
    if not Worker.objects.filter(runner=me()).update(heartbeat=timezone.now()):
        Worker.objects.create(runner=me(), key_digest=_key_digest(), heartbeat=timezone.now())


def sign_off() -> None:
    Worker.objects.filter(runner=me()).delete()


def check_shared_key() -> None:
    if workers().exclude(key_digest=_key_digest()).exists():
        message = _(
            "A running worker of this database has another secret key. Give every machine the same "
            "ACUMARK_SECRET_KEY and STORAGE_URL, or the same home."
        )
        raise Refusal(message)


def _key_digest() -> str:
    return salted_hmac("acumark.worker", "", algorithm="sha256").hexdigest()[:16]
