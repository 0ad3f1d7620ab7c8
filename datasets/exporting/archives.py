"""The zips that are ready to download. A release's is made once; those asked for longest ago make room."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from typing import IO, Any, Protocol

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from acumark.exports.options import ExportOptions
from datasets.models import Export, Release
from projects import storage
from projects.models import Project

MOST_KEPT = 12
MOST_BYTES = 50 * 10**9
"""For each project. The newest zip stays, however large."""


class Selection(Protocol):
    @property
    def project(self) -> Project: ...
    @property
    def options(self) -> ExportOptions: ...
    @property
    def release(self) -> Release | None: ...
    @property
    def name(self) -> str: ...


def kept(selection: Selection) -> Export | None:
    archive = selection.release and selection.project.exports.filter(key=_options(selection).key).first()
    if not (archive and archive.release == selection.release and default_storage.exists(archive.path)):
        return None
    Export.objects.filter(pk=archive.pk).update(asked=timezone.now())
    return archive


def make(selection: Selection, write: Callable[[IO[bytes]], dict[str, Any]]) -> Export:
    """`write` fills the file, and returns what the job is to report."""
    project, options = selection.project, _options(selection)
    with tempfile.TemporaryFile(dir=settings.HOME / "tmp") as file:
        facts, size = write(file), file.tell()
        path = default_storage.save(storage.new_path(project.pk, "exports", ".zip"), File(file))
    archive = project.exports.create(
        source=options.source,
        release=selection.release,
        format=options.format,
        opaque=options.opaque,
        options=options.to_dict(),
        key=options.key,
        facts=facts,
        name=f"{selection.name}-{options.format}{'' if options.is_plain else '-' + options.key[:6]}.zip",
        path=path,
        size=size,
    )
    _make_room(project, archive)
    return archive


def _options(selection: Selection) -> ExportOptions:
    """With the release named, as the newest one changes."""
    return replace(selection.options, version=selection.release.version if selection.release else None)


def _make_room(project: Project, newest: Export) -> None:
    count, size = 1, newest.size
    for archive in project.exports.exclude(pk=newest.pk).order_by("-asked"):
        if archive.key != newest.key and count < MOST_KEPT and size + archive.size <= MOST_BYTES:
            count, size = count + 1, size + archive.size
        else:
            archive.delete()
            default_storage.delete(archive.path)
