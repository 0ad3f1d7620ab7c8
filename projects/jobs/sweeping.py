"""Deleting what killed processes left behind. Only what is too old to be in use goes."""

import os
import shutil
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone
from django.utils.module_loading import import_string

from projects.jobs import kinds

PARTIAL_AGE = timedelta(hours=1)
SCRATCH_AGE = timedelta(days=1)


def sweep() -> None:
    now = timezone.now()
    if in_bucket := getattr(default_storage, "discard_partial_files", None):
        in_bucket(now - SCRATCH_AGE)
    else:
        _partial_files(default_storage.path(""), now - PARTIAL_AGE)
    _partial_files(settings.HOME / "broker", now - PARTIAL_AGE)
    for entry in Path(settings.HOME, "tmp").iterdir():
        with suppress(FileNotFoundError):
            if all(_is_older(path, now - SCRATCH_AGE) for path in (entry, *entry.rglob("*"))):
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    kinds.table()
    for function in kinds.SWEEPS:
        import_string(function)()


def _partial_files(root: str | Path, before: datetime) -> None:
    for folder, _folders, names in os.walk(root):
        for path in (Path(folder, name) for name in names if name.endswith(".partial")):
            with suppress(FileNotFoundError):
                if _is_older(path, before):
                    path.unlink()


def _is_older(path: Path, moment: datetime) -> bool:
    return path.lstat().st_mtime < moment.timestamp()
