"""Restoring a backup, of this version or an earlier one, into either engine.

The database changes in one transaction, within which the files are stored too. Until that has been committed
and the secret key is in place, a marker keeps every other command out of the home.
"""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from django.apps import apps as current_apps
from django.apps.registry import Apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DatabaseError, DataError, IntegrityError, ProgrammingError, connection
from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from datasets.backups import archive, contents, replacing, stored, tables, verifying
from datasets.backups.stored import Inventory, Reference
from datasets.backups.working import in_parallel, plain_failures
from projects import storage
from projects.jobs.progress import Progress
from projects.models import Delivery, Job
from projects.serving import occupancy, schema

BAD_ROWS = (
    DataError,
    IntegrityError,
    ProgrammingError,
    ValidationError,
    ValueError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
)


def restore_backup(file: Path, progress: Progress, overwrite: bool = False) -> dict[str, Any]:
    """What could not come back exactly as it was is listed under `skipped`."""
    with plain_failures(_("Nothing was restored.")):
        replacing.check_unused()
        previous = replacing.Previous()
        if (is_occupied := previous.holds_anything()) and not overwrite:
            message = _("{home} holds data already. Add --overwrite to replace it; a copy is kept first.")
            raise Refusal(message.format(home=settings.HOME))
        with contents.opened(file, progress) as (reader, manifest):
            if is_occupied:
                previous.keep(progress)
            restore = _Restore(reader, manifest, previous, progress)
            restore.run()
    with plain_failures(_("The backup was restored, but the earlier files were not all cleared away.")):
        previous.delete_files(but=restore.wanted)
    kept = str(previous.kept) if previous.kept else None
    return {**manifest.summary(), "kept": kept, "skipped": list(map(asdict, restore.skips))}


class _Restore:
    def __init__(
        self,
        reader: archive.Reader,
        manifest: contents.Manifest,
        previous: replacing.Previous,
        progress: Progress,
    ) -> None:
        self.reader, self.manifest, self.previous, self.progress = reader, manifest, previous, progress
        self.wanted, self.added = Inventory(), Inventory()
        self.skips = [Skip(fault["file"], fault["cause"]) for fault in manifest.faults]

    def run(self) -> None:
        marker = occupancy.restore_marker()
        was_marked, is_committing = marker.exists(), False
        try:
            # The marker holds the key, so that one rename both installs that and ends the restore.
            with storage.atomic_file(marker) as file:
                file.write(self.manifest.secret_key.encode())
            self.previous.put_aside_if_unreadable()
            with schema.all_or_nothing():
                self._replace()
                is_committing = True
        except BaseException as error:
            # An interrupted commit may have gone through. Then all stays as it is, behind the marker.
            if not is_committing or (connection.vendor == "sqlite" and isinstance(error, DatabaseError)):
                self._undo(was_marked)
            raise
        marker.replace(settings.HOME / "secret_key")
        storage.sync_folder(settings.HOME)

    def _replace(self) -> None:
        self.progress.begin(_("Creating the tables"))
        setbacks = self.previous.decided_since(datetime.fromisoformat(self.manifest.created))
        self.previous.drop_tables()
        schema.migrate(only=set(self.manifest.migrations))
        self._load(schema.stored_models()[0])
        self._store_files()  # before the migrations, which may read them
        self.progress.begin(_("Bringing the database up to date"))
        try:
            schema.migrate()
        except Exception as error:
            message = _("The backup could not be brought up to this version: {detail}")
            raise Refusal(message.format(detail=schema.first_cause(error))) from error
        self.wanted.add(stored.references(current_apps))
        _end_unfinished_work()
        self.skips += setbacks.mend() if setbacks else ()
        self.skips += [Skip(fault.what, fault.cause) for fault in verifying.release_faults(self.progress)]
        if os.environ.get("ACUMARK_SECRET_KEY", "") not in ("", self.manifest.secret_key):
            cause = _("It differs from the backup's key, which is now in the home. Unset it to use that one.")
            self.skips.append(Skip("ACUMARK_SECRET_KEY", cause))

    def _load(self, apps: Apps) -> None:
        models = tables.models_of(apps)
        saved = {table.name: table for table in self.manifest.tables}
        found = {name: sorted(table.columns) for name, table in saved.items()}
        if found != {model._meta.db_table: sorted(tables.columns_of(model)) for model in models}:
            raise archive.Damaged(_("its tables are not those that its migrations make."))
        changed: Counter[str] = Counter()
        self.progress.begin(_("Loading the database"), self.manifest.summary()["rows"])
        where = ""
        try:
            for model in models:
                table = saved[where := model._meta.db_table]
                tables.load(model, table.columns, self._rows(table) if tables.is_kept(model) else [], changed)
                tables.set_last_id(model, table.last_id)
            where = _("the links between tables")
            connection.check_constraints()
            self.wanted.add(stored.references(apps))
        except BAD_ROWS as error:
            message = _("The backup's rows do not fit the database, in {where}: {detail}")
            raise Refusal(message.format(where=where, detail=schema.first_cause(error))) from error
        cause = _(
            "PostgreSQL cannot store NUL or half a character. Texts in which U+FFFD stands for one: {count}."
        )
        self.skips += [Skip(column, cause.format(count=count)) for column, count in changed.items()]

    def _rows(self, table: contents.Table) -> Iterator[list[Any]]:
        for row in contents.read_rows(self.reader, table):
            yield row
            self.progress.advance()

    def _store_files(self) -> None:
        """Only those that a row refers to."""
        self.progress.begin(_("Storing files"), len(self.wanted))
        in_parallel(self._store, self._to_store(), self.progress)

    def _to_store(self) -> Iterator[tuple[Reference, archive.Member, bool]]:
        known = set(self.skips)
        for reference in self.wanted:
            if member := self.reader.find(contents.FILES + reference.path):
                if not (exists := default_storage.exists(reference.path)):
                    self.added.add([reference])
                yield reference, member, exists
            elif (
                not reference.optional
                and (skip := Skip(stored.named(reference), stored.missing())) not in known
            ):
                self.skips.append(skip)

    def _store(self, task: tuple[Reference, archive.Member, bool]) -> None:
        reference, member, exists = task
        if not exists or stored.fault_of(reference):
            with self.reader.open(member) as content:
                default_storage.save(reference.path, File(content, reference.path))

    def _undo(self, was_marked: bool) -> None:
        for reference in self.added:
            default_storage.delete(reference.path)
        self.previous.put_back()
        if connection.vendor == "sqlite":
            connection.close()  # which gives the space of its log back
        if not was_marked:
            occupancy.restore_marker().unlink(missing_ok=True)


def _end_unfinished_work() -> None:
    """No process is at work on these any more, and the instance that was backed up has sent the messages."""
    unfinished = Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])
    unfinished.filter(cancelling=True).update(state=Job.State.CANCELLED, cancelling=False)
    unfinished.filter(inline=True).update(state=Job.State.FAILED, error=_("The command was interrupted."))
    unfinished.update(state=Job.State.QUEUED, attempts=0, runner="", step="", done=0, total=0)
    Delivery.objects.filter(state=Delivery.State.WAITING).update(
        state=Delivery.State.FAILED, due=None, answer=_("Not sent, since it came from a backup.")
    )
