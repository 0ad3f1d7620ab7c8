"""Opens the home as its users would, and prints what it finds as JSON. It leaves the rows as they are.

python -m tests.homes.probe EXPECTED_JSON
"""

import hashlib
import json
import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import django
from django.apps import apps
from django.db import transaction


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def rows():
    """Every row as the ORM reads it, which owes nothing to the backup's own way of writing rows."""

    def plain(value):
        return value.hex() if isinstance(value, bytes | memoryview) else str(value)

    return {
        model._meta.label: sorted(
            json.dumps(row, sort_keys=True, default=plain) for row in model._base_manager.values()
        )
        for model in apps.get_models(include_auto_created=True)
    }


def formats_of(release):
    if release.project.kind != "images":
        return "csv", "jsonl"
    return ("coco", "csv", "yolo") if release.scheme_version.scheme.points else ("coco", "masks")


def exported_releases():
    from datasets.models import Release
    from projects.jobs.kinds import kind
    from projects.jobs.progress import Progress
    from projects.models import Job

    found = {}
    for release in Release.objects.filter(revoked=None):
        with tempfile.TemporaryDirectory() as folder:
            for name in formats_of(release):
                asked = {"folder": f"{folder}/{name}", "format": name, "version": release.version}
                kind("export").run(Job(project=release.project, kind="export", params=asked), Progress())
            files = {
                # YOLO's data.yaml names its own folder.
                str(file.relative_to(folder)): hashlib.sha256(
                    file.read_bytes().replace(folder.encode(), b"")
                ).hexdigest()
                for file in Path(folder).rglob("*")
                if file.is_file() and not file.name.startswith(".")
            }
        found[f"{release.project.slug}/{release.version}"] = {"checksum": release.checksum, "files": files}
    return found


def visit(expected):
    from allauth.mfa.models import Authenticator
    from allauth.mfa.utils import decrypt
    from django.test import Client

    from projects.actions.projects import create_project

    page, api = f"/projects/{expected['project']}/", f"/api/projects/{expected['project']}/releases/"
    person, program = Client(), Client(headers={"Authorization": f"Bearer {expected['token']}"})
    person.post("/account/login/", {"login": expected["username"], "password": expected["password"]})
    return {
        "statuses": [
            person.get(page).status_code,
            program.get(api).status_code,
            Client().get(api).status_code,
        ],
        "totp_secret": decrypt(Authenticator.objects.get(type="totp").data["secret"]),
        "next_project": create_project("next").pk,
    }


def main():
    os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", ACUMARK_HOSTS="testserver")
    django.setup()
    from datasets.backups.verifying import verify
    from projects.jobs.progress import Progress
    from projects.serving.schema import migrate_if_needed

    migrate_if_needed()
    found = {"faults": verify(Progress())["faults"], "rows": rows()}
    with rolled_back():
        found |= {"releases": exported_releases(), **visit(json.loads(Path(sys.argv[1]).read_text()))}
    print(json.dumps(found))


if __name__ == "__main__":
    main()
