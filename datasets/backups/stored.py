"""The stored files that the database refers to.

A row refers to one by a text column called `file` or `path`, or by a `FileField`. What lies under a name
never changes: new content gets a new name, and the old file is deleted after its row.
"""

import hashlib
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from django.apps.registry import Apps
from django.core.exceptions import SuspiciousFileOperation
from django.core.files.storage import default_storage
from django.db import models
from django.utils.translation import gettext as _

from datasets.backups import tables
from datasets.backups.working import scratch_table
from projects.models.images import stored_path

PIECE = 2**18


class Reference(NamedTuple):
    path: str
    owner: str
    """The row, as a message names it."""
    sha256: str = ""
    size: int | None = None
    optional: bool = False
    """Its row outlives it, or it is made again when it is missing."""


class Inventory:
    """A set of references, by path, that takes no memory."""

    def __init__(self, references: Iterable[Reference] = ()) -> None:
        self._rows = scratch_table("refs (path TEXT UNIQUE, owner, sha256, size, optional)")
        self.add(references)

    def add(self, references: Iterable[Reference]) -> None:
        self._rows.executemany("INSERT OR IGNORE INTO refs VALUES (?, ?, ?, ?, ?)", references)

    def __contains__(self, path: str) -> bool:
        return self._rows.execute("SELECT 1 FROM refs WHERE path = ?", [path]).fetchone() is not None

    def __iter__(self) -> Iterator[Reference]:
        return map(Reference._make, self._rows.execute("SELECT * FROM refs ORDER BY rowid"))

    def __len__(self) -> int:
        return int(self._rows.execute("SELECT count(*) FROM refs").fetchone()[0])

    def __del__(self) -> None:
        self._rows.close()


def references(apps: Apps, with_caches: bool = False) -> Iterator[Reference]:
    """Images come last: they take longest to copy, and are the least likely to go meanwhile."""
    for model in tables.models_of(apps):
        if with_caches or tables.is_kept(model):
            yield from _in_columns(model)
    jobs = apps.get_model("projects.Job")._base_manager.filter(state__in=["queued", "running"])
    for pk, paths in jobs.filter(params__has_key="uploads").values_list("pk", "params__uploads"):
        yield from (Reference(path, f"projects.Job {pk}", optional=True) for path in paths)
    images = apps.get_model("projects.Image")._base_manager.order_by("pk")
    for project, slug, name, sha256 in images.values_list(
        "project", "project__slug", "name", "sha256"
    ).iterator():
        yield Reference(stored_path(project, sha256), f"{slug}: {name}", sha256)


def _in_columns(model: type[models.Model]) -> Iterator[Reference]:
    fields, is_cache = {field.name: field for field in model._meta.local_fields}, not tables.is_kept(model)
    for name, field in fields.items():
        is_named_so = name in ("file", "path") and isinstance(field, models.CharField | models.TextField)
        if is_named_so or isinstance(field, models.FileField):
            facts = [fact for fact in ("sha256", "size") if fact in fields]
            for row in model._base_manager.values("pk", name, *facts).iterator():
                if row[name] and not row[name].startswith("/"):  # else it is an address on the server
                    owner = f"{model._meta.label} {row['pk']}"
                    yield Reference(row[name], owner, row.get("sha256", ""), row.get("size"), is_cache)


def fault_of(reference: Reference) -> str | None:
    """What is wrong with the stored file, if anything."""
    try:
        with default_storage.open(reference.path) as file:
            if reference.sha256:
                return None if _sha256(file) == reference.sha256 else altered()
            if reference.size is not None and file.size != reference.size:
                return altered()
            if _has_checksums(reference):
                with zipfile.ZipFile(file) as packed:
                    return altered() if packed.testzip() else None
    except (FileNotFoundError, SuspiciousFileOperation):
        return None if reference.optional else missing()
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        return altered()
    except OSError as error:
        return _("The stored file cannot be read: {detail}").format(detail=error.strerror)
    return None


def _has_checksums(reference: Reference) -> bool:
    """Locators, reports and prepared exports. A zip that someone uploaded may have come broken."""
    return reference.path.endswith(".npz") or (reference.optional and reference.path.endswith(".zip"))


def has_files(folder: str = "") -> bool:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        return bool(files) or any(has_files(f"{folder}{name}/") for name in folders)
    return False


def named(reference: Reference) -> str:
    return f"{reference.owner} ({reference.path})"


def missing() -> str:
    return _("The stored file is missing.")


def altered() -> str:
    return _("The stored file is not as it was written.")


def _sha256(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while piece := file.read(PIECE):
        digest.update(piece)
    return digest.hexdigest()
