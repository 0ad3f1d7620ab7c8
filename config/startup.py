"""Runs a command, once the environment is known to be usable. These messages come before translations load."""

import os
import sys
from importlib.util import find_spec

from django.conf import settings
from django.core.management import execute_from_command_line

from acumark.cli import home

DRIVERS = {
    "DATABASE_URL": {"postgres": "psycopg", "postgresql": "psycopg", "sqlite": "sqlite3"},
    "BROKER_URL": {"redis": "redis", "rediss": "redis"},
}


def run_command(argv: list[str]) -> None:
    for variable, drivers in DRIVERS.items():
        _check_service(variable, drivers)
    try:
        settings.INSTALLED_APPS  # noqa: B018 - loading the settings creates the home
    except OSError as error:
        sys.exit(f"Error: the home folder {home()} cannot be used ({error.strerror}). Set ACUMARK_HOME.")
    execute_from_command_line(argv)


def _check_service(variable: str, drivers: dict[str, str]) -> None:
    url = os.environ.get(variable)
    if not url:
        return
    driver = drivers.get(url.partition("://")[0])
    if driver is None:
        sys.exit(f"Error: {variable} must begin with {' or '.join(f'{name}://' for name in drivers)}")
    if find_spec(driver) is None:
        sys.exit(
            f'Error: {variable} needs {driver}. Install Acumark with its extra: pip install ".[cluster]"'
        )
