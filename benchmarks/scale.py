"""Commands, pages and the queue on projects of growing size, with 5 simulated raters and 43 points.

python -m benchmarks.scale [--targets 1000 10000]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import django
import numpy as np

RATERS, POINTS, UNFINISHED = 5, 43, 200
COMMANDS = ["agreement", "consensus", "release"]
PAGES = ["", "images/", "agreement/", "agreement/images/?point=P1", "consensus/", "raters/", "releases/"]
PAGES += ["releases/changes/?old=1"]


def build(count: int) -> None:
    """Rows go straight into the database, and all share one picture: import has a benchmark of its own."""
    from acumark import images, points, schemes, synthetic
    from annotate.annotations import raters_named, store_annotations
    from annotate.models import Annotation
    from projects import storage
    from projects.actions.projects import create_project
    from projects.bulk import batches
    from projects.models import Image, Subject, Target

    random = np.random.default_rng(count)
    scheme = schemes.from_names([f"P{number}" for number in range(POINTS)])
    project = create_project(f"p{count}", scheme=scheme, raters=RATERS, mm_per_px=0.3)
    raters = raters_named(project, [f"simulated-{number}" for number in range(RATERS)]).values()
    shape = random.uniform(200, 700, (POINTS, 2))
    for numbers in batches(range(count + UNFINISHED)):
        subjects = Subject.objects.bulk_create(Subject(project=project, code=str(n)) for n in numbers[::4])
        size = {"project": project, "format": "JPEG", "width": 1200, "height": 900}
        rows = (
            Image(sha256=f"{n:064}", name=f"{n}.jpg", subject=subjects[at // 4], **size)
            for at, n in enumerate(numbers)
        )
        targets = Target.objects.bulk_create(
            Target(project=project, image=row) for row in Image.objects.bulk_create(rows)
        )
        annotations = []
        for target in targets[: max(count - numbers[0], 0)]:
            truth = shape + random.normal(0, 10, shape.shape) + random.uniform(-100, 100, 2)
            for rater in raters:
                marks = np.column_stack([truth + random.normal(0, 4, shape.shape), np.full(POINTS, 2)])
                marks[:2] = marks[1::-1].copy() if random.random() < 0.01 else marks[:2]
                fields = {"scheme_version": project.scheme_version, "points": points.to_bytes(marks)}
                annotations.append(Annotation(target=target, rater=rater, **fields))
        store_annotations(annotations)
    storage.write(project.images.earliest("pk").path, images.encode(synthetic.hand(0).image, "JPEG"))


def command(name: str, slug: str) -> str:
    """Wall time, processor time and peak memory of the whole command, start-up included."""
    started = time.perf_counter()
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, "-m", "acumark", name, slug], **quiet)
    _pid, status, usage = os.wait4(process.pid, 0)
    assert status == 0, name
    cpu = usage.ru_utime + usage.ru_stime
    return f"{time.perf_counter() - started:.1f} s, CPU {cpu:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def milliseconds(action: Callable[[], object]) -> float:
    started = time.thread_time()
    action()
    return (time.thread_time() - started) * 1000


def requests(slug: str) -> dict[str, str]:
    """Median processor time in the server, without the network."""
    from django.test import Client

    from annotate.consensus import refresh_consensus
    from projects.actions.members import add_member
    from projects.jobs.progress import Progress
    from projects.models import Project, User

    project = Project.objects.get(slug=slug)
    clients = []
    for number, role in enumerate(["manager"] + ["expert"] * RATERS):
        user = User.objects.create_user(f"{slug}-{number}")
        add_member(project, user, role)
        clients.append(Client(SERVER_NAME="localhost"))
        clients[-1].force_login(user)
    refresh_consensus(project, Progress())
    times: dict[str, list[float]] = {}

    def call(label: str, method: Callable[..., Any], *arguments: Any) -> Any:
        answers = []
        times.setdefault(label, []).append(milliseconds(lambda: answers.append(method(*arguments))))
        assert getattr(answers[0], "status_code", 200) == 200, label
        return answers[0]

    marks = {"points": [{"name": f"P{n}", "x": 10.0 * n, "y": 5.0 * n} for n in range(POINTS)]}
    for _round in range(15):
        for expert in clients[1:]:
            (task,) = call(
                "next", expert.post, f"/api/projects/{slug}/queue/", {}, "application/json"
            ).json()["tasks"]
            call("submit", expert.post, f"/api/tasks/{task['id']}/submit/", marks, "application/json")
        call("consensus after a submit", refresh_consensus, project, Progress())
    for page in PAGES * 5:
        call(f"page /{page}", clients[0].get, f"/projects/{slug}/{page}")
    return {label: f"{statistics.median(values):.1f} ms" for label, values in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--home", type=Path, help="Keep the data here, to profile on it.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(ACUMARK_HOME=str(options.home or scratch), DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()
        from projects.serving.schema import migrate_if_needed

        migrate_if_needed()
        columns = []
        for count in options.targets:
            build(count)
            columns.append(
                {f"acumark {name}": command(name, f"p{count}") for name in COMMANDS} | requests(f"p{count}")
            )
    print("| Targets |", " | ".join(f"{count:,}" for count in options.targets), "|")
    for label in columns[0]:
        print(f"| {label} |", " | ".join(column[label] for column in columns), "|")


if __name__ == "__main__":
    main()
