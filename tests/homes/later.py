"""`acumark`, as a later version with one more migration would be.

python -m tests.homes.later FOLDER ENDING COMMAND...      ENDING is `finish`, `fail` or `die`
"""

import os
import shutil
import signal
import sys
from pathlib import Path

from django.db import migrations, models

from acumark import cli

NAME = "9999_later"


def rename(apps, _editor):
    apps.get_model("projects.Subject").objects.update(later=7)
    apps.get_model("projects.Project").objects.update(name="Migrated")
    if os.environ["ENDING"] == "fail":
        raise ValueError("this migration is broken")
    if os.environ["ENDING"] == "die":
        os.kill(os.getpid(), signal.SIGKILL)


def migration(after):
    """Rows from before it do not fit the table that it leaves: the new column has no default."""

    class Migration(migrations.Migration):
        dependencies = [("projects", after)]
        operations = [
            migrations.AddField("subject", "later", models.IntegerField(default=0), preserve_default=False),
            migrations.RunPython(rename),
        ]

    return Migration


def main():
    folder, os.environ["ENDING"], *command = sys.argv[1:]
    package = Path(folder, "later_migrations")
    shutil.copytree(cli.server_folder() / "projects/migrations", package, dirs_exist_ok=True)
    last = max(file.stem for file in package.glob("0*.py"))
    (package / f"{NAME}.py").write_text(
        f"from tests.homes.later import migration\nMigration = migration({last!r})"
    )
    sys.path.append(folder)
    from config import settings

    settings.MIGRATION_MODULES = {"projects": package.name}
    sys.argv = ["acumark", *command]
    cli.main()


if __name__ == "__main__":
    main()
