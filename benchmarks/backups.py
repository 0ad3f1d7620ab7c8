"""Time and peak memory of backup, verify and restore, and what syncing costs an import.

python -m benchmarks.backups [--images N] [--kilobytes N]
python -m benchmarks.backups --syncing [--images 2000]
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import django
import numpy as np

from tests.pictures import jpeg

POINTS, RATERS = 43, 3


def prepare(home: Path) -> None:
    os.environ["ACUMARK_HOME"] = str(home)
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    from projects.serving.schema import migrate_if_needed

    migrate_if_needed()


def fill_rows(count: int) -> Any:
    """Every image is annotated, and every tenth disputed."""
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


def fill_home(home: Path, count: int, kilobytes: int) -> None:
    """The files are random bytes, since nothing decodes them."""
    from projects.bulk import batches, update_rows

    project, noise = fill_rows(count), os.urandom(1000 * kilobytes)
    for images in batches(list(project.images.all())):
        for image in images:
            data = b"%d" % image.pk + noise
            image.sha256 = hashlib.sha256(data).hexdigest()
            (file := home / "files" / image.path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        update_rows(images, ["sha256"])


def measure(home: Path, *arguments: Any) -> None:
    start, environment = time.monotonic(), os.environ | {"ACUMARK_HOME": str(home)}
    command = [sys.executable, "-m", "acumark", *map(str, arguments)]
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _pid, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments[0]} failed")
    name, cpu = arguments[0] + " FILE" * (len(arguments) > 1), used.ru_utime + used.ru_stime
    print(
        f"{name:13}{time.monotonic() - start:7.1f} s {cpu:7.1f} s of CPU {used.ru_maxrss // 1024:5} MB",
        flush=True,
    )


def compare_syncing(folder: Path, count: int) -> None:
    from projects.actions.projects import create_project
    from projects.management.base import run_here

    (photos := folder / "photos").mkdir()
    for number in range(count):
        (photos / f"{number}.jpg").write_bytes(jpeg(number, (800, 600), quality=95))
    for run, fsync in enumerate([os.fsync, int] * 2):
        os.sync()
        with patch("os.fsync", fsync):
            start = time.monotonic()
            run_here(create_project(f"run-{run}"), "import", paths=[str(photos)])
        print(f"{'not ' * (fsync is int)}synced: {time.monotonic() - start:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=2000)
    parser.add_argument("--kilobytes", type=int, default=10)
    parser.add_argument("--syncing", action="store_true")
    parser.add_argument("--fill", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    for name in ("DATABASE_URL", "BROKER_URL"):
        os.environ.pop(name, None)
    if options.fill:  # in a process of its own: a child's peak memory starts from its parent's
        prepare(options.fill)
        fill_home(options.fill, options.images, options.kilobytes)
        return
    with tempfile.TemporaryDirectory() as folder:
        home, file = Path(folder, "home"), Path(folder, "backup.tar")
        if options.syncing:
            prepare(home)
            compare_syncing(Path(folder), options.images)
            return
        subprocess.run(
            [sys.executable, "-m", "benchmarks.backups", *sys.argv[1:], "--fill", home], check=True
        )
        measure(home, "backup", file)
        measure(home, "verify")
        measure(home, "verify", file)
        measure(Path(folder, "restored"), "restore", file)
        print(f"The backup has {file.stat().st_size / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
