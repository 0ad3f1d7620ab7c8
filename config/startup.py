"""Runs a command, once the environment is known to be usable. These messages come before translations load."""

import os
import sys
from importlib.util import find_spec
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

from acumark.cli import home
from projects.security import extra

DRIVERS = {
    "DATABASE_URL": {"postgres": "psycopg", "postgresql": "psycopg", "sqlite": "sqlite3"},
    "BROKER_URL": {"redis": "redis", "rediss": "redis"},
    "STORAGE_URL": {"s3": "storages", "file": "pathlib"},
}


def run_command(argv: list[str]) -> None:
    for variable, drivers in DRIVERS.items():
        _check_service(variable, drivers)
    try:
        settings.INSTALLED_APPS  # noqa: B018 - loading the settings creates the home
    except OSError as error:
        sys.exit(f"Error: the home folder {home()} cannot be used ({error.strerror}). Set ACUMARK_HOME.")
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")
    if os.environ.get("ACUMARK_LOG", "") not in ("", "plain", "json"):
        sys.exit("Error: ACUMARK_LOG must be plain or json.")
    _check_ways_in()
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


def _check_ways_in() -> None:
    wanted = {"ACUMARK_REQUIRE_MFA": settings.REQUIRE_MFA, "ACUMARK_OIDC_ISSUER": settings.OIDC_ISSUER}
    for variable, value in wanted.items():
        if value and not extra.is_installed():
            sys.exit(
                f'Error: {variable} needs more packages. Install Acumark with its extra: pip install ".[sso]"'
            )
    if not settings.OIDC_ISSUER:
        return
    issuer = urlsplit(settings.OIDC_ISSUER)
    # TLS is what shows that an ID token comes from the provider.
    if issuer.scheme != "https" and issuer.hostname not in ("localhost", "127.0.0.1", "::1"):
        sys.exit("Error: ACUMARK_OIDC_ISSUER must begin with https://")
    if not os.environ.get("ACUMARK_OIDC_CLIENT_ID"):
        sys.exit("Error: ACUMARK_OIDC_ISSUER needs ACUMARK_OIDC_CLIENT_ID.")
