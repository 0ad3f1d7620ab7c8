"""Creating the database, and upgrading it: all the way or not at all."""

import sqlite3
import sys
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps.registry import Apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import DatabaseError, connection, transaction
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from django.utils.translation import gettext as _
from filelock import FileLock

from acumark.errors import Refusal
from projects import storage
from projects.serving import occupancy

COPIES_KEPT = 3
ADVISORY_LOCK = 0x6163756D

Key = tuple[str, str]
"""A migration's app and name."""


class NewerVersion(Refusal):
    """The data has been through a migration that this program does not have."""


def migrate_if_needed(upgrade: bool = True) -> None:
    """Create the database on first use, and bring it up to date after an upgrade."""
    with FileLock(settings.HOME / "migrate.lock"):
        occupancy.share()
        try:
            loader = MigrationLoader(connection)
        except DatabaseError as error:
            raise Refusal(_("The database cannot be used: {detail}").format(detail=error)) from error
        check_known(loader, loader.applied_migrations, _("This home"))
        if not loader.applied_migrations:
            with all_or_nothing():
                migrate()
        elif upgrade and not loader.graph.nodes.keys() <= loader.applied_migrations.keys():
            _upgrade()


def check_known(loader: MigrationLoader, applied: Collection[Key], what: str) -> None:
    replaced = {tuple(key) for migration in loader.disk_migrations.values() for key in migration.replaces}
    if unknown := sorted(set(applied) - loader.disk_migrations.keys() - replaced):
        message = _("{what} is from a newer version of Acumark (it has the migration {name}). Upgrade first.")
        raise NewerVersion(message.format(what=what, name=".".join(unknown[0])))


def stored_models() -> tuple[Apps, list[Key]]:
    """The models as the database has them, which may be older than the program's, and its migrations."""
    loader = MigrationLoader(connection)
    check_known(loader, loader.applied_migrations, _("This home"))
    nodes = [key for key in loader.applied_migrations if key in loader.graph.nodes]
    return loader.graph.make_state(nodes).apps, sorted(loader.applied_migrations)


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """One transaction in which tables may change. SQLite allows that only if it stops checking keys first."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        if connection.vendor == "postgresql":  # machines with no home in common take turns too
            connection.cursor().execute("SELECT pg_advisory_xact_lock(%s)", [ADVISORY_LOCK])
        yield


def migrate(only: Collection[Key] | None = None) -> None:
    """Apply these migrations, or all. Call it within `all_or_nothing`."""

    def settle(action: str, *_details: object) -> None:
        # PostgreSQL alters no table whose keys are still to be checked.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, settle)
    targets = executor.loader.graph.leaf_nodes()
    plan = executor.migration_plan(targets)
    if only is not None:
        executor.migrate(targets, [step for step in plan if is_among(step[0], only)])
        return
    call_command("createcachetable", verbosity=0)
    state = executor.migrate(targets, plan)
    state.clear_delayed_apps_cache()
    emit_post_migrate_signal(0, False, connection.alias, apps=state.apps, plan=plan)


def is_among(migration: Migration, keys: Collection[Key]) -> bool:
    """By its own name, or by those of the migrations that were later squashed into it."""
    return all(tuple(key) in keys for key in migration.replaces or [(migration.app_label, migration.name)])


def first_cause(error: BaseException) -> str:
    """Cleaning up after a database's error often raises another, which says less."""
    while isinstance(error.__context__, DatabaseError | sqlite3.Error):
        error = error.__context__
    return str(error).strip().partition("\n")[0] or type(error).__name__


def kept_name(occasion: str) -> Path:
    return occupancy.kept_folder() / f"before-{occasion}-{timezone.now():%Y%m%d-%H%M%S-%f}"


def _upgrade() -> None:
    if not occupancy.take_alone():
        raise Refusal(_("This version has to upgrade the home, which is in use. Stop the server first."))
    copy = kept_name("upgrade").with_suffix(".sqlite3") if connection.vendor == "sqlite" else None
    try:
        if copy:
            _copy_database(copy)
        with all_or_nothing():
            migrate()
    except Exception as error:
        if copy:
            copy.unlink(missing_ok=True)
        message = _(
            "The upgrade failed, and changed nothing. The earlier version still works. Cause: {detail}"
        )
        raise Refusal(message.format(detail=first_cause(error))) from error
    finally:
        occupancy.share()
    if copy:
        print(_("Upgraded the database. Its earlier state is in {file}").format(file=copy), file=sys.stderr)
        for old in sorted(copy.parent.glob("before-upgrade-*.sqlite3"))[:-COPIES_KEPT]:
            old.unlink()


def _copy_database(file: Path) -> None:
    partial = file.with_name("upgrade.partial")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(partial)) as copy:
            connection.connection.backup(copy)  # a transaction of the copy's, so SQLite syncs it
        partial.rename(file)
    finally:
        partial.unlink(missing_ok=True)
    storage.sync_folder(file.parent)
