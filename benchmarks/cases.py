"""CPU time of the jobs and pages of a project of prescriptions, on simulated cases.

python -m benchmarks.cases [COUNT]
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import django

from acumark.prescriptions import simulation, tables

PAGES = ["cases/", "cases/?page=1900", "cases/?q=symptom 43", "symptoms/", "agreement/", "releases/"]


def write_table(file: Path, count: int) -> str:
    """Every tenth case has a second rater, who in half of them leaves a point out. Gives one case's symptoms."""
    cases, rows = simulation.simulate(count), []
    for at, case in enumerate(cases):
        rows.append(tables.Row(case.id, case.symptoms, case.acupoints, case.disease, rater="a"))
        if at % 10 == 0:
            rows.append(tables.Row(case.id, acupoints=case.acupoints[at % 20 > 0 :], rater="b"))
    file.write_text("".join(tables.csv_lines(rows)), encoding="utf-8")
    return ",".join(cases[0].symptoms)


def timed(title: str, work: Callable[[], object]) -> None:
    began = time.process_time()
    assert getattr(work(), "status_code", 200) == 200
    print(f"| {title[:30]} | {time.process_time() - began:.3f} s |")


def measure(folder: Path, count: int) -> None:
    from projects.actions.members import unblind
    from projects.serving.schema import migrate_if_needed
    from tests.server.lab import Lab

    migrate_if_needed()
    symptoms, lab = write_table(folder / "cases.csv", count), Lab(folder, None, kind="prescriptions")
    jobs: dict[str, dict[str, object]] = {"import": {"paths": [str(folder / "cases.csv")]}, "agreement": {}}
    for kind, params in (
        jobs | {"release": {}, "export": {"format": "csv"}, "fit": {"name": "neighbours"}}
    ).items():
        timed(kind, partial(lab.run, kind, **params))
    manager, expert = lab.member("manager"), lab.member()
    unblind(lab.project, manager.user)
    pages = [(manager, page) for page in [*PAGES, f"suggestions/?symptoms={symptoms}"]]
    for member, page in [*pages, (expert, "prescribe/")]:
        member.get(lab.url + page)  # loads the templates and the model
        timed(page, partial(member.get, lab.url + page))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            ACUMARK_HOME=f"{folder}/home",
            ACUMARK_HOSTS="testserver",
            DJANGO_SETTINGS_MODULE="config.settings",
        )
        django.setup()
        measure(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 100_000)


if __name__ == "__main__":
    main()
