"""Files from browsers and programs wait in storage, where any worker can reach them, until imported."""

import uuid
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial

from django.core.files import uploadedfile
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from datasets.importing.files import File, clean_name
from datasets.models import UploadedFile
from projects.access import Can, Viewer
from projects.jobs import queueing
from projects.models import Job, Project

KEPT_FOR = timedelta(days=2)
MAX_BYTES = 20 * 2**30


def receive(
    viewer: Viewer,
    files: Sequence[uploadedfile.UploadedFile] = (),
    paths: Sequence[str] = (),
    upload: uuid.UUID | None = None,
) -> uuid.UUID:
    """Add files to an upload, or begin one. `paths` gives each its place, since browsers send bare names."""
    if paths and len(paths) != len(files):
        raise Refusal(_("Send one path for each file, or none."))
    if too_large := [file.name for file in files if (file.size or 0) > MAX_BYTES]:
        raise Refusal(
            f"{too_large[0]}: " + _("The file is larger than {limit} MB.").format(limit=MAX_BYTES // 2**20)
        )
    if upload is None:
        _delete(UploadedFile.objects.filter(created__lt=timezone.now() - KEPT_FOR))
    elif not UploadedFile.objects.filter(upload=upload, project=viewer.project, user=viewer.user).exists():
        raise Refusal(_("This upload is unknown, or has been imported already."))
    upload, rows = upload or uuid.uuid4(), []
    for file, name in zip(files, paths or [str(file.name) for file in files], strict=True):
        path = default_storage.save(f"projects/{viewer.project.pk}/uploads/{uuid.uuid4().hex}", file)
        row = UploadedFile(upload=upload, name=clean_name(name), path=path, size=file.size or 0)
        row.project, row.user = viewer.project, viewer.user
        rows.append(row)
    UploadedFile.objects.bulk_create(rows)
    return upload


def start_import(viewer: Viewer, upload: uuid.UUID, rater: str = "", model: str = "") -> Job:
    if not UploadedFile.objects.filter(upload=upload).exists():
        raise Refusal(_("Choose at least one file."))
    predictions_only = not viewer.can(Can.MANAGE)
    if predictions_only and not model:
        discard(viewer.project, str(upload))
        raise Refusal(_("Give the name of the model that made these predictions."))
    params = {"upload": str(upload), "rater": rater, "model": model, "predictions_only": predictions_only}
    return queueing.start(viewer.project, "import", viewer.user, **params)


def files_of(project: Project, upload: str) -> Iterator[File]:
    for row in UploadedFile.objects.filter(project=project, upload=upload).order_by("name", "pk"):
        yield File("", row.name, row.size, partial(default_storage.open, row.path))


def discard(project: Project, upload: str) -> None:
    _delete(UploadedFile.objects.filter(project=project, upload=upload))


def _delete(rows: QuerySet[UploadedFile]) -> None:
    paths = list(rows.values_list("path", flat=True))
    rows.delete()
    for path in paths:
        default_storage.delete(path)
