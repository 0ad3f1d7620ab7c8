"""The stored files of releases and models."""

import hashlib
from collections.abc import Iterable
from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from prescriptions.models import Stored
from projects import storage
from projects.models import Project


def write(project: Project, suffix: str, data: bytes) -> dict[str, Any]:
    """The fields of a `Stored` row."""
    path = storage.new_path(project.pk, "prescriptions", suffix)
    storage.write(path, data)
    return {"file": path, "sha256": hashlib.sha256(data).hexdigest(), "size": len(data)}


def discard(rows: Iterable[Stored]) -> None:
    for row in rows:
        row.delete()
        transaction.on_commit(partial(default_storage.delete, row.file))


def read(row: Stored) -> bytes:
    data = storage.read(row.file)
    if hashlib.sha256(data).hexdigest() != row.sha256:
        raise Refusal(f"{row.file}: " + _("The stored file is not as it was written."))
    return data
