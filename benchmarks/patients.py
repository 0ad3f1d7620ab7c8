"""Server CPU time for the Subjects page, the audit log and a withdrawal, in a small home and a large one.

python -m benchmarks.patients [--images N]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from typing import Any

import django

SMALL, ENTRIES_PER_IMAGE = 1000, 10
PAGES = ["subjects/", "subjects/?q=77", "subjects/?consent=refused", "subjects/8/withdraw/", "releases/"]
PAGES += ["audit/", "audit/?before=500", "audit/?kind=export", "audit/?who=user-3", "audit/?subject=8"]
PAGES += ["audit/?until=2001-01-01", "audit/?kind=submit"]


def fill_log(project: Any, count: int) -> None:
    """One day's entries, doubled by the database until there are enough."""
    from django.db import connection

    from projects.models import AuditEntry

    viewed = {"project": project, "action": "view.image", "kind": "view", "via": "browser"}
    AuditEntry.objects.bulk_create(AuditEntry(who=f"user-{n % 20}", image=n, **viewed) for n in range(1000))
    same = "time, project_id, action, kind, via, who, address, details"
    with connection.cursor() as cursor:
        while (stored := AuditEntry.objects.count()) < count:
            cursor.execute(
                f"INSERT INTO projects_auditentry ({same}, image) "
                f"SELECT {same}, (image + %s) %% %s FROM projects_auditentry LIMIT %s",
                [stored, count // ENTRIES_PER_IMAGE, count - stored],
            )


def fill(count: int) -> Any:
    """Rows alone. Every image has one annotation and its consensus."""
    from acumark.points import blank, to_bytes
    from annotate.models import Annotation, Consensus, Rater
    from benchmarks import filling
    from datasets.duplicates.threshold import threshold_of
    from datasets.models import Comparison
    from projects.bulk import batches

    project = filling.bare_project(count, raters=1, with_files=False)
    rater = Rater.objects.create(project=project, name="simulated")
    marks = {"scheme_version": project.scheme_version, "points": to_bytes(blank(filling.POINTS))}
    settled: dict[str, Any] = {"raters": [], "excluded_raters": [], "disputes": {}, "severity": 0}
    settled |= dict.fromkeys(["disputed", "unsettled", "sent_back", "to_review"], False)
    for rows in batches(list(project.targets.values_list("pk", "image")), 5000):
        Annotation.objects.bulk_create(Annotation(target_id=pk, rater=rater, **marks) for pk, _image in rows)
        Consensus.objects.bulk_create(Consensus(target_id=pk, **settled, **marks) for pk, _image in rows)
        compared = {"threshold": threshold_of(project)}
        Comparison.objects.bulk_create(
            (Comparison(pk=pk, **compared) for _target, pk in rows), ignore_conflicts=True
        )
    return project


def milliseconds(work: Any, runs: int = 5) -> float:
    times = []
    for _run in range(runs):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return 1000 * statistics.median(times)


def measure(count: int) -> None:
    django.setup()
    from django.test import Client

    from datasets.withdrawing import hiding, run
    from projects.jobs.progress import Progress
    from projects.models import User
    from projects.serving.schema import migrate_if_needed

    migrate_if_needed()
    project, client = fill(count), Client(SERVER_NAME="localhost")
    fill_log(project, count * ENTRIES_PER_IMAGE)
    project.subjects.filter(code__endswith="3").update(consent="refused")
    client.force_login(User.objects.create_superuser("manager"))
    for page in PAGES:
        get = partial(client.get, f"/projects/{project.slug}/{page}")
        assert get().status_code == 200
        print(f"{count:>8} {page:<28}{milliseconds(get):8.0f} ms")
    subject = project.subjects.get(pk=8)
    for name, step in [
        ("hide a subject", partial(hiding.withdraw, subject, subject.code)),
        ("erase them", partial(run.erase, project, Progress())),
    ]:
        print(f"{count:>8} {name:<28}{milliseconds(step, 1):8.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.here:
        measure(asked.images)
        return
    for count in (SMALL, asked.images):
        with tempfile.TemporaryDirectory() as home:
            settings = {"ACUMARK_HOME": home, "DJANGO_SETTINGS_MODULE": "config.settings", "DATABASE_URL": ""}
            command = [sys.executable, "-m", "benchmarks.patients", "--here", "--images", str(count)]
            subprocess.run(command, env=os.environ | settings, check=True)


if __name__ == "__main__":
    main()
