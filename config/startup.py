import sys

from django.conf import settings
from django.core.management import execute_from_command_line

from acumark.cli import home


def run_command(argv: list[str]) -> None:
    try:
        settings.INSTALLED_APPS  # noqa: B018 - loading the settings creates the home
    except OSError as error:
        sys.exit(f"Error: the home folder {home()} cannot be used ({error.strerror}). Set ACUMARK_HOME.")
    execute_from_command_line(argv)
