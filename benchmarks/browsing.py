"""Server CPU time for a page of 100 images, in a small project and in a large one.

python -m benchmarks.browsing [--images N]
"""

import argparse
import os
import statistics
import time
from typing import Any

import django
import numpy as np

POINTS, RATERS, SMALL = 43, 3, 1000
QUERIES = [
    "images/",
    "images/?after={middle}",
    "images/?status=finished&rater=0",
    "images/?disagreement=disputed",
    "images/?subject=S7",
    "images/?q=nothing",
    "images/?attribute=view=nothing",
    "images/?status=started",
]


def fill(count: int) -> Any:
    """Rows alone, since a page reads no picture. Every image is annotated, and every tenth disputed."""
    from acumark import points, schemes
    from annotate.models import Annotation, Consensus, Rater
    from projects.actions.projects import create_project
    from projects.bulk import batches
    from projects.models import Image, Subject, Target

    scheme = schemes.from_dict({"points": [f"p{number}" for number in range(POINTS)]})
    project = create_project(f"of-{count}", scheme=scheme)
    xy = np.random.default_rng(0).uniform(0, 1200, (POINTS, 2))
    marks = {"scheme_version": project.scheme_version, "points": points.to_bytes(np.c_[xy, [2] * POINTS])}
    settled = {"raters": [], "excluded_raters": [], "disputes": {}, "unsettled": False}
    settled |= {"sent_back": False, "to_review": False, "severity": 0}
    raters = [Rater.objects.create(project=project, name=str(number)) for number in range(RATERS)]
    subjects = Subject.objects.bulk_create(
        Subject(project=project, code=f"S{n}") for n in range(count // 10 + 1)
    )
    for numbers in batches(range(count), 5000):
        images = Image.objects.bulk_create(
            Image(
                project=project, sha256=str(n), name=f"{n}.jpg", width=1600, height=1200,
                subject=subjects[n // 10], attributes={"view": "dorsal"},
            )
            for n in numbers
        )  # fmt: skip
        targets = Target.objects.bulk_create(
            Target(project=project, image=i, rater_count=RATERS) for i in images
        )
        Annotation.objects.bulk_create(
            Annotation(target=t, rater=r, **marks) for t in targets for r in raters
        )
        Consensus.objects.bulk_create(
            Consensus(target=t, disputed=t.pk % 10 == 0, **settled, **marks) for t in targets
        )
    return project


def milliseconds(client: Any, url: str) -> float:
    times = []
    for _run in range(9):
        start = time.process_time()
        if (status := client.get(url).status_code) != 200:
            raise SystemExit(f"{url} answered {status}")
        times.append(1000 * (time.process_time() - start))
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100_000)
    sizes = SMALL, parser.parse_args().images
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # a home that is thrown away
    django.setup()
    from django.test import Client

    from projects.models import Membership, Role, User
    from projects.serving.schema import migrate_if_needed

    migrate_if_needed()
    client, user = Client(headers={"Host": "localhost"}), User.objects.create_user("reviewer")
    client.force_login(user)
    projects = [fill(size) for size in sizes]
    for project in projects:
        Membership.objects.create(project=project, user=user, role=Role.REVIEWER)  # who sees all points
    print(f"{'ms of CPU':45}", *(f"{size:>9,}" for size in sizes))
    for prefix, query in [*(("", query) for query in QUERIES), ("/api", QUERIES[0]), ("/api", QUERIES[2])]:
        times = []
        for project, size in zip(projects, sizes, strict=True):
            middle = project.images.earliest("pk").pk + size // 2
            times.append(
                milliseconds(client, f"{prefix}/projects/{project.slug}/{query.format(middle=middle)}")
            )
        print(f"{prefix + ' ' + query:45}", *(f"{value:9.1f}" for value in times))


if __name__ == "__main__":
    main()
