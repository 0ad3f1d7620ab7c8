"""What is left of a person outside their own rows: in other jobs, in files, and in the database's free space.

None of this searches for a name, since a path or a message can spell it in any way.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import OperationalError, connection
from django.db.models import Min
from django.utils.translation import gettext as _

from datasets.backups import stored
from datasets.models import UploadedFile
from projects.audit.writing import OWN_WORDS
from projects.bulk import batches, update_rows
from projects.jobs.progress import Progress
from projects.models import Chunk, Job, Project

ERASED = "–"
KEPT_TEXT = OWN_WORDS | {"checksum", "locator", "unit", "url", "verdict"}
FROM_REQUESTS = ("uploads", "evaluations")
"""Folders that requests write to before there is a row."""
REBUILT_UP_TO = 512 * 2**20
"""Rebuilding an SQLite file holds up submits, for some seconds at this size."""


def scrub_jobs(project: Project) -> None:
    """Jobs that have ended keep their counts, and lose their lists, paths and messages."""
    ended = project.jobs.exclude(state__in=[Job.State.QUEUED, Job.State.RUNNING]).exclude(kind="withdraw")
    Chunk.objects.filter(job__in=ended).delete()
    ended.filter(kind="preview").delete()
    erased = _("Its message was erased when a subject withdrew. Start it again if you still need it.")
    for ids in batches(list(ended.values_list("pk", flat=True)), 20):
        jobs = list(Job.objects.filter(pk__in=ids))
        for job in jobs:
            job.params, job.result = (
                _without_text(job.params, ""),
                job.result and _without_text(job.result, ""),
            )
            job.summary = job.summary and _without_text(job.summary, ERASED)
            job.params["erased"] = True  # so that it is not tried again with what is left
            job.step, job.error = "", job.error and erased
        update_rows(jobs, ["params", "result", "summary", "step", "error"])


def _without_text(values: dict[str, Any], blank: str, depth: int = 0) -> dict[str, Any]:
    """Keys below the top may be names, as those of files or attributes are, so only figures stay there."""

    def kept(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return (
                _without_text(value, blank, depth + 1)
                if name in ("splits", "inter", "intra") or depth
                else {}
            )
        if isinstance(value, list):
            return []
        return blank if isinstance(value, str) and name not in KEPT_TEXT else value

    return {name: kept(name, value) for name, value in values.items()}


def drop_waiting_input(project: Project, sent_before: datetime) -> None:
    """Nobody knows whom a zip or a table holds until it is read, so all that waits is dropped."""
    uploads = UploadedFile.objects.filter(project=project)
    uploads.filter(upload__in=uploads.filter(created__lte=sent_before).values("upload")).delete()
    project.waiting_maps.filter(created__lte=sent_before).delete()
    waiting = project.jobs.filter(state=Job.State.QUEUED, created__lte=sent_before)
    waiting.filter(params__has_any_keys=["upload", "uploads"]).update(state=Job.State.FAILED, error=ERASED)


def sweep_files(
    project: Project, written_before: datetime, sent_before: datetime, progress: Progress
) -> None:
    """Delete the project's files that no row refers to. A newer one may be about to get its row."""
    progress.begin(_("Erasing files"))
    root, wanted = f"projects/{project.pk}", stored.Inventory(stored.references(apps, with_caches=True))
    for path in _files_below(root):
        folder, name = path.split("/")[2], path.rpartition("/")[2]
        original = path.removesuffix(name) + name.partition(".")[0]  # a preview is named after its image
        if path not in wanted and original not in wanted:
            with suppress(FileNotFoundError):
                if default_storage.get_modified_time(path) <= (
                    sent_before if folder in FROM_REQUESTS else written_before
                ):
                    default_storage.delete(path)
        progress.advance()


def _files_below(folder: str) -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (f"{folder}/{name}" for name in files)
    for name in folders:
        yield from _files_below(f"{folder}/{name}")


def sweep_home(sent_before: datetime) -> None:
    """The copies that upgrades keep, and the scratch files of killed jobs."""
    for pattern in ("before-upgrade-*", "upgrade.partial*"):
        for copy in (settings.HOME / "kept").glob(pattern):
            copy.unlink(missing_ok=True)
    running = Job.objects.filter(state=Job.State.RUNNING).exclude(kind="withdraw")
    oldest = min(sent_before, running.aggregate(at=Min("created"))["at"] or sent_before)
    for scratch in (settings.HOME / "tmp").iterdir():
        with suppress(FileNotFoundError):
            if scratch.stat().st_mtime <= oldest.timestamp():
                shutil.rmtree(scratch) if scratch.is_dir() else scratch.unlink()


def compact_database(progress: Progress) -> None:
    """SQLite zeroes what it deletes, but the old pages stay in its log until that is emptied."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    progress.begin(_("Clearing the database's free space"))
    with connection.cursor() as cursor:
        if Path(connection.settings_dict["NAME"]).stat().st_size <= REBUILT_UP_TO:
            cursor.execute("VACUUM")  # for what rows left behind as they moved between pages
        while not _emptied_log(cursor):
            progress.begin(_("Waiting for a backup or another long read to end"))
            time.sleep(1)


def _emptied_log(cursor: Any) -> bool:
    """Writers wait while this does, so it gives up soon."""
    (patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()
    cursor.execute("PRAGMA busy_timeout = 200")
    try:
        return not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except OperationalError:
        return False
    finally:
        cursor.execute(f"PRAGMA busy_timeout = {patience:d}")
