"""Whether everything that the server depends on is there."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from functools import cache

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils.module_loading import import_string

from projects import storage
from projects.jobs import presence
from projects.models import Project

FRESH_SECONDS = 2
"""Anyone may ask, so answers are kept for a moment."""

log = logging.getLogger(__name__)
_answers: dict[str, tuple[float, bool]] = {}


def _database() -> bool:
    Project.objects.exists()
    return True


def _migrations() -> bool:
    """False also once a newer version has upgraded the database."""
    wanted, known = _program_migrations()
    return wanted <= MigrationRecorder(connection).applied_migrations().keys() <= known


@cache
def _program_migrations() -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
    loader = MigrationLoader(None)
    replaced = {(app, name) for one in loader.disk_migrations.values() for app, name in one.replaces}
    return set(loader.graph.nodes), loader.disk_migrations.keys() | replaced


def _broker() -> bool:
    with import_string(settings.CELERY_APP).connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
    return True


def _storage() -> bool:
    """By writing, which a full disk or a read-only key refuses."""
    storage.write(path := f"ready-{uuid.uuid4().hex}.partial", b"ready")
    default_storage.delete(path)
    return True


CHECKS: dict[str, Callable[[], bool]] = {
    "database": _database,
    "migrations": _migrations,
    "broker": _broker,
    "storage": _storage,
    "worker": lambda: presence.workers().exists(),
}
_locks = {name: threading.Lock() for name in CHECKS}


def passes(name: str) -> bool:
    """While one thread waits for a service that hangs, the others give the last answer."""
    checked, passed = _answers.get(name, (None, False))
    is_stale = checked is None or time.monotonic() - checked > FRESH_SECONDS
    if is_stale and _locks[name].acquire(blocking=checked is None):
        try:
            passed = CHECKS[name]()
        except Exception as error:  # each service has errors of its own
            log.warning("Not ready: %s (%s)", name, type(error).__name__)
            passed = False
        finally:
            _answers[name] = time.monotonic(), passed
            _locks[name].release()
    return passed
