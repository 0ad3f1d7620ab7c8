from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def migrate_if_needed() -> None:
    """Create the database on first use, and bring it up to date after an upgrade."""
    with FileLock(settings.HOME / "migrate.lock"):
        connection.ensure_connection()
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("createcachetable", verbosity=0)
            call_command("migrate", verbosity=0, skip_checks=True)
