"""Files from browsers and programs wait in storage, where any worker can reach them, until imported."""

import hashlib
import uuid
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import timedelta
from functools import partial
from pathlib import PurePosixPath

from django.core.files import uploadedfile
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark import images
from acumark.errors import Conflict, Refusal, too_large
from acumark.formats import video
from acumark.rasters.names import mark
from datasets.importing.files import File, clean_name
from datasets.importing.options import Options
from datasets.models import Export, UploadedFile
from projects.access import Can, Viewer
from projects.bulk import batches
from projects.jobs import queueing
from projects.models import Job, Project

KEPT_FOR = timedelta(days=2)
MAX_BYTES = 20 * 2**30
NEVER, ALWAYS, IF_ANNOTATIONS = "never", "always", "annotations"
"""When to stop at a preview."""

Upload = uuid.UUID | str


def receive(
    viewer: Viewer,
    files: Sequence[uploadedfile.UploadedFile] = (),
    paths: Sequence[str] = (),
    upload: uuid.UUID | None = None,
) -> uuid.UUID:
    """Add files to an upload, or begin one. `paths` gives each its place, since browsers send bare names."""
    if paths and len(paths) != len(files):
        raise Refusal(_("Send one path for each file, or none."))
    if over := [file.name for file in files if (file.size or 0) > MAX_BYTES]:
        raise Refusal(f"{over[0]}: {too_large(MAX_BYTES)}")
    if upload is None:
        _delete_expired()
    else:
        _check_own(viewer, upload)
        if files:
            _check_not_importing(viewer.project, upload)
    upload, rows = upload or uuid.uuid4(), []
    for file, name in zip(files, paths or [str(file.name) for file in files], strict=True):
        name = clean_name(name) or clean_name(str(file.name))
        # A file that a retry sends again lands on the same path, and gets no second row.
        path = f"projects/{viewer.project.pk}/uploads/{_digest(upload, name, file)}"
        row = UploadedFile(upload=upload, name=name, path=path, size=file.size or 0)
        row.project, row.user = viewer.project, viewer.user
        rows.append(row)
    _store(rows, files)
    return upload


def _store(rows: Sequence[UploadedFile], files: Sequence[uploadedfile.UploadedFile]) -> None:
    """All of them, or none: on a full disk, half a request would only take the last of the room."""
    new = []
    try:
        for row, file in zip(rows, files, strict=True):
            if not default_storage.exists(row.path):
                new.append(default_storage.save(row.path, file))
    except OSError:
        for path in new:
            default_storage.delete(path)
        raise
    UploadedFile.objects.bulk_create(rows, ignore_conflicts=True)


def start_import(viewer: Viewer, upload: Upload, options: Options, preview: str = NEVER) -> Job:
    if not _rows(viewer.project, upload).exists():
        raise Refusal(_("Choose at least one file."))
    _check_own(viewer, upload)
    outsider = not viewer.can(Can.MANAGE)
    options = replace(options, predictions_only=outsider, opaque_names=outsider)
    options.check(viewer.project)
    if running := _imports_of(viewer.project, upload).first():  # a double click, or a retry
        return running
    if preview == NEVER or (preview == IF_ANNOTATIONS and _is_pictures_only(viewer.project, upload, options)):
        return queue_import(viewer.project, upload, options)
    params = {"upload": str(upload), "only_annotations": preview == IF_ANNOTATIONS, **asdict(options)}
    return queueing.start(viewer.project, "preview", viewer.user, **params)


def queue_import(project: Project, upload: Upload, options: Options) -> Job:
    """As a job of the user who sent the files."""
    if (row := _rows(project, upload).first()) is None:
        raise _unknown()
    return queueing.start(project, "import", row.user, upload=str(upload), **asdict(options))


def withdraw(viewer: Viewer, upload: Upload) -> None:
    """Discard an upload in place of importing it."""
    _check_own(viewer, upload)
    _check_not_importing(viewer.project, upload)
    discard(viewer.project, upload)


def waiting_previews(viewer: Viewer) -> list[Job]:
    """The newest preview of each of the user's uploads that is neither imported nor discarded."""
    recent = viewer.visible(Job).filter(
        kind="preview", user=viewer.user, created__gt=timezone.now() - KEPT_FOR
    )
    newest = {job.params["upload"]: job for job in recent.defer("result").order_by("pk")}
    return [job for upload, job in newest.items() if is_waiting(viewer, upload)]


def is_waiting(viewer: Viewer, upload: Upload) -> bool:
    exists = _rows(viewer.project, upload).filter(user=viewer.user).exists()
    return exists and not _imports_of(viewer.project, upload).exists()


def files_of(project: Project, upload: Upload, folder: str = "") -> Iterator[File]:
    # In batches, since SQLite cannot begin a write while a read is still open.
    for ids in batches(_ids(_rows(project, upload).order_by("name", "pk"))):
        for row in list(UploadedFile.objects.filter(pk__in=ids).order_by("name", "pk")):
            opener = partial(default_storage.open, row.path)
            yield File(clean_name(folder), row.name, row.size, opener, stored=row.path)


def discard(project: Project, upload: Upload) -> None:
    _delete(_rows(project, upload))


def check_still_there(job: Job) -> None:
    upload = job.params.get("upload")
    is_gone = upload and not _rows(job.project, upload).exists()
    if is_gone or not all(map(default_storage.exists, job.params.get("uploads", []))):
        raise Conflict(_("This job's files are no longer on the server. Send them again."))


def sweep() -> None:
    """Uploads that were never imported, and files in passing whose process died before it wrote their row."""
    _delete_expired()
    for project in Project.objects.values_list("pk", flat=True):
        jobs = Job.objects.filter(project=project, state__in=[Job.State.QUEUED, Job.State.RUNNING])
        sent = jobs.filter(params__has_key="uploads").values_list("params__uploads", flat=True)
        _delete_strays(f"projects/{project}/evaluations", {path for paths in sent for path in paths})
        for folder, model in (("uploads", UploadedFile), ("exports", Export)):
            known = model._default_manager.filter(project=project).values_list("path", flat=True)
            _delete_strays(f"projects/{project}/{folder}", set(known))


def _delete_expired() -> None:
    active = Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING], params__has_key="upload")
    in_use = [params["upload"] for params in active.values_list("params", flat=True) if params["upload"]]
    _delete(UploadedFile.objects.filter(created__lt=timezone.now() - KEPT_FOR).exclude(upload__in=in_use))


def _delete_strays(folder: str, known: set[str]) -> None:
    with suppress(FileNotFoundError):
        for path in {f"{folder}/{name}" for name in default_storage.listdir(folder)[1]} - known:
            if default_storage.get_modified_time(path) < timezone.now() - KEPT_FOR:
                default_storage.delete(path)


def _rows(project: Project, upload: Upload) -> QuerySet[UploadedFile]:
    return UploadedFile.objects.filter(project=project, upload=upload)


def _ids(rows: QuerySet[UploadedFile]) -> Sequence[int]:
    return array("q", rows.values_list("pk", flat=True).iterator())


def _digest(upload: Upload, name: str, file: uploadedfile.UploadedFile) -> str:
    digest = hashlib.sha256(f"{upload}/{name}\0".encode())
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def _is_pictures_only(project: Project, upload: Upload, options: Options) -> bool:
    named = _rows(project, upload).values_list("name", flat=True).iterator()
    if any(mark(f"{options.folder}/{name}") for name in named):  # it may hold depth or thermal maps
        return False
    names = _rows(project, upload).values_list("name", flat=True).iterator()
    return {PurePosixPath(name).suffix.lower() for name in names} <= images.SUFFIXES | video.SUFFIXES


def _imports_of(project: Project, upload: Upload) -> QuerySet[Job]:
    active = project.jobs.filter(kind="import", state__in=[Job.State.QUEUED, Job.State.RUNNING])
    return active.filter(params__upload=str(upload))


def _check_own(viewer: Viewer, upload: Upload) -> None:
    if not _rows(viewer.project, upload).filter(user=viewer.user).exists():
        raise _unknown()


def _check_not_importing(project: Project, upload: Upload) -> None:
    if _imports_of(project, upload).exists():
        raise Conflict(_("This upload is being imported."))


def _unknown() -> Refusal:
    return Refusal(_("This upload is unknown, or has been imported already."))


def _delete(rows: QuerySet[UploadedFile]) -> None:
    for ids in batches(_ids(rows)):
        batch = UploadedFile.objects.filter(pk__in=ids)
        paths = list(batch.values_list("path", flat=True))
        batch.delete()
        for path in paths:
            default_storage.delete(path)
