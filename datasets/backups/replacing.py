"""What a home held before a restore: it is kept first, and cleared away last."""

import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from django.apps.registry import Apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from datasets.backups import making, stored, tables
from datasets.backups.setbacks import Setbacks
from datasets.backups.stored import Inventory
from projects.jobs.progress import Progress
from projects.renditions import LONGEST_SIDE
from projects.serving import occupancy, schema

NO_DATA = {"auth.permission", "contenttypes.contenttype", "projects.failure", "projects.invitation"}
NO_DATA |= {"projects.auditentry"}
"""A server that was merely started has rows in these."""


class Previous:
    def __init__(self) -> None:
        self.kept: Path | None = None
        self._files = Inventory()
        self._moved: dict[Path, Path] = {}
        self._apps: Apps | None = None
        """None if this program cannot read the database."""
        try:
            apps = schema.stored_models()[0]
            filled = (model for model in tables.models_of(apps) if model._meta.label_lower not in NO_DATA)
            self._has_rows = any(model._base_manager.exists() for model in filled if tables.is_kept(model))
            self._apps = apps
        except (DatabaseError, schema.NewerVersion):
            if connection.vendor != "sqlite":
                raise
            self._has_rows = True

    def holds_anything(self) -> bool:
        """The files of an interrupted restore do not count."""
        return self._has_rows or (not occupancy.restore_marker().exists() and stored.has_files())

    def keep(self, progress: Progress) -> None:
        """As a backup. If the database is beyond that, it is put aside later, and the files stay in place."""
        self.kept = schema.kept_name("restore")
        if self._apps and self._has_rows:
            try:
                if connection.vendor == "sqlite":
                    _check_pages()
                making.write_backup(self.kept.with_suffix(".tar"), progress)
                self.kept = self.kept.with_suffix(".tar")
                self._files.add(stored.references(self._apps, with_caches=True))
                return
            except DatabaseError:
                if connection.vendor != "sqlite":
                    raise
                self._apps = None
        self.kept.mkdir(mode=0o700)
        (self.kept / "secret_key").write_text(settings.SECRET_KEY)

    def decided_since(self, moment: datetime) -> Setbacks | None:
        """Call it after `keep`, which finds out whether the database can be read."""
        return Setbacks(self._apps, moment) if self._apps and self._has_rows else None

    def put_aside_if_unreadable(self) -> None:
        if self._apps or not self.kept:
            return
        connection.close()
        for file in _database_files():
            if file.exists():
                self._moved[file] = Path(shutil.move(file, self.kept))

    def drop_tables(self) -> None:
        """Acumark's alone: the database may hold others."""
        known = {model._meta.db_table for model in tables.models_of(self._apps)} if self._apps else set()
        known |= {MigrationRecorder.Migration._meta.db_table, str(settings.CACHES["default"].get("LOCATION"))}
        cascade = " CASCADE" if connection.vendor == "postgresql" else ""
        with connection.cursor() as cursor:
            for table in known.intersection(connection.introspection.table_names()):
                cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)}{cascade}")

    def put_back(self) -> None:
        """After a restore that failed."""
        if self._moved:
            connection.close()
            for file in _database_files():
                file.unlink(missing_ok=True)
            for file, aside in self._moved.items():
                shutil.move(aside, file)
        if self.kept and self.kept.is_dir():
            shutil.rmtree(self.kept)
        elif self.kept:
            self.kept.unlink(missing_ok=True)

    def delete_files(self, but: Inventory) -> None:
        for reference in self._files:
            if reference.path not in but:
                previews = [f"{reference.path}.{size}.jpg" for size in LONGEST_SIDE if reference.sha256]
                for path in (reference.path, *previews):
                    default_storage.delete(path)


def check_unused() -> None:
    """From here on, this process has the home to itself."""
    if not occupancy.take_alone():
        raise Refusal(_("A server or a command is running on this home. Stop it first."))
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
                "AND pid != pg_backend_pid() AND backend_type = 'client backend'"
            )
            if cursor.fetchone()[0]:
                raise Refusal(_("Other programs are using the database. Stop every server and worker first."))


def _check_pages() -> None:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA quick_check(1)")
        if (verdict := cursor.fetchone()[0]) != "ok":
            raise DatabaseError(verdict)


def _database_files() -> Iterator[Path]:
    return (Path(f"{connection.settings_dict['NAME']}{suffix}") for suffix in ("", "-wal", "-shm"))
