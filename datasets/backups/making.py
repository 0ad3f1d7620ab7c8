"""Making a backup while people work.

Files are copied first, with no transaction open. Then a snapshot is taken, and the files that are new in it
are added. If one of those has gone already, a job has moved on, and a newer snapshot is taken. The rows come
from the first snapshot whose files are all in the backup. So nothing ever waits for a backup.
If a withdrawal has erased an image that was copied already, the backup begins again.
"""

import tempfile
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.apps.registry import Apps
from django.conf import settings
from django.core.exceptions import SuspiciousFileOperation
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from datasets.backups import archive, contents, stored, tables
from datasets.backups.stored import Inventory, Reference
from datasets.backups.working import plain_failures, snapshot
from projects import storage
from projects.jobs.progress import Progress
from projects.serving import schema

MAX_SNAPSHOTS = 20
FAULTS_RECORDED = 1000


def make_backup(file: Path, progress: Progress, overwrite: bool = False) -> dict[str, Any]:
    """A file that is missing or altered stops nothing, and is listed under `skipped`."""
    with plain_failures(_("No backup was made.")):
        return write_backup(file.absolute(), progress, overwrite)


def write_backup(file: Path, progress: Progress, overwrite: bool = False) -> dict[str, Any]:
    _check_place(file, overwrite)
    apps, migrations = schema.stored_models()
    with storage.atomic_file(file) as output, tempfile.TemporaryFile(dir=file.parent) as sums:
        manifest = None
        while manifest is None:
            for each in (output, sums):
                each.seek(0)
                each.truncate()
            backup = _Backup(archive.Writer(output, sums), apps, progress)
            manifest = backup.write(migrations)
        _check_place(file, overwrite)  # hours may have passed
        size = output.tell()
    return {
        "file": str(file),
        "bytes": size,
        **manifest.summary(),
        "skipped": list(map(asdict, backup.faults)),
    }


def _check_place(file: Path, overwrite: bool) -> None:
    if not file.parent.is_dir():
        raise Refusal(_("The folder {folder} does not exist.").format(folder=file.parent))
    own = [settings.HOME / name for name in ("secret_key", "database", "files", "tmp")]
    if any(file.resolve().is_relative_to(place.resolve()) for place in own):
        raise Refusal(_("{name} is among the home's own files. Choose another place.").format(name=file))
    if file.exists() and not file.is_file():
        raise Refusal(_("{name} is not a file.").format(name=file))
    if file.exists() and not overwrite:
        raise Refusal(_("{name} exists already. Choose another name, or add --overwrite.").format(name=file))


class _Backup:
    def __init__(self, writer: archive.Writer, apps: Apps, progress: Progress) -> None:
        self.writer, self.apps, self.progress = writer, apps, progress
        self.copied = Inventory()
        self.faults: list[Skip] = []

    def write(self, migrations: list[schema.Key]) -> contents.Manifest | None:
        """None if what it wrote holds someone who has withdrawn."""
        with snapshot():
            wanted = Inventory(stored.references(self.apps))
        gone_before = self._copy(wanted)
        for _attempt in range(MAX_SNAPSHOTS):
            with snapshot():
                moment, wanted = timezone.now(), Inventory(stored.references(self.apps))
                if any(each.sha256 and each.path not in wanted for each in self.copied):
                    return None
                gone = self._copy(wanted)
                # A file that a later snapshot still refers to was not deleted by a job: it is lost.
                if gone.keys() <= gone_before.keys():
                    self.faults += [Skip(name, stored.missing()) for name in gone.values()]
                    return self._finish(moment.isoformat(timespec="seconds"), migrations)
            gone_before = gone
        raise Refusal(_("Stored files keep being deleted. Try again once the running jobs have finished."))

    def _copy(self, wanted: Inventory) -> dict[str, str]:
        """Returns those that are not there."""
        gone = {}
        for reference in self.progress.track(wanted, _("Copying files"), len(wanted)):
            if reference.path not in self.copied and not self._add(reference) and not reference.optional:
                gone[reference.path] = stored.named(reference)
        return gone

    def _add(self, reference: Reference) -> bool:
        try:
            file = default_storage.open(reference.path)
        except (FileNotFoundError, SuspiciousFileOperation):
            return False
        with file:
            size = file.seek(0, 2)  # of what is open: by now the name may be gone
            file.seek(0)
            digest = self.writer.add(contents.FILES + reference.path, file, size)
        if reference.sha256 and digest != reference.sha256:
            self.faults.append(Skip(stored.named(reference), stored.altered()))
        self.copied.add([reference])
        return True

    def _finish(self, moment: str, migrations: list[schema.Key]) -> contents.Manifest:
        models, written = tables.models_of(self.apps), []
        for model in self.progress.track(models, _("Copying the database"), len(models)):
            name = model._meta.db_table
            rows, parts = contents.write_rows(
                self.writer, name, tables.dump(model) if tables.is_kept(model) else []
            )
            written.append(
                contents.Table(name, list(tables.columns_of(model)), rows, parts, tables.last_id(model))
            )
        manifest = contents.Manifest(
            version=version("acumark"),
            created=moment,
            engine=connection.vendor,
            secret_key=settings.SECRET_KEY,
            migrations=migrations,
            tables=written,
            files=len(self.copied),
            faults=[{"file": fault.file, "cause": fault.cause} for fault in self.faults[:FAULTS_RECORDED]],
        )
        contents.write_manifest(self.writer, manifest)
        self.writer.finish()
        return manifest
