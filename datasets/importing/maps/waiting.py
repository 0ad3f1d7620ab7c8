"""Depth maps that wait for their photos."""

from collections.abc import Iterable
from datetime import timedelta
from functools import partial

from django.core.files.storage import default_storage
from django.utils import timezone

from acumark.rasters.calibration import Calibration
from datasets.importing.files import File
from datasets.models import WaitingMap
from projects import storage
from projects.bulk import batches
from projects.models import Project

KEPT_FOR = timedelta(days=30)


def keep(project: Project, file: File, data: bytes, sha256: str, stated: Calibration) -> None:
    same = project.waiting_maps.filter(name=file.name, folder=file.root, sha256=sha256)
    if not same.exists():
        storage.write(path := storage.new_path(project.pk, "waiting"), data)
        about = {"name": file.name, "folder": file.root, "sha256": sha256, "size": len(data)}
        project.waiting_maps.create(file=path, calibration=stated.to_dict(), **about)
    elif stated:
        same.update(calibration=stated.to_dict())


def as_file(row: WaitingMap) -> File:
    return File(row.folder, row.name, row.size, partial(default_storage.open, row.file))


def drop(rows: Iterable[WaitingMap]) -> None:
    for batch in batches(rows):
        WaitingMap.objects.filter(pk__in=[row.pk for row in batch]).delete()
        for row in batch:
            default_storage.delete(row.file)


def sweep() -> None:
    drop(list(WaitingMap.objects.filter(created__lt=timezone.now() - KEPT_FOR)))
