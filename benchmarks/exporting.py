"""Exports of releases with 43 points a target: the time for a small one, and the memory for a large one.

python -m benchmarks.exporting [--small 2000] [--large 100000]
"""

import argparse
import hashlib
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import django
import numpy as np

POINTS, RUNS = 43, 7
TINY, PHOTO, PHOTOS = (64, 48), (1600, 1200), 100
ZIP = """
import sys, django
django.setup()
from projects.management.base import find_project, run_here
run_here(find_project(sys.argv[1]), "export", format=sys.argv[2])
"""


def build(slug: str, count: int, size: tuple[int, int]) -> None:
    """Rows go straight into the database, and the images differ only in a number after their end."""
    from django.core.files.storage import default_storage

    from acumark import images, points, schemes, synthetic
    from annotate.annotations import raters_named, store_annotations
    from annotate.models import Annotation
    from projects.actions.projects import create_project
    from projects.bulk import batches
    from projects.management.base import run_here
    from projects.models import Image, Subject, Target

    random, data = np.random.default_rng(count), images.encode(synthetic.hand(0, size=size).image, "JPEG")
    scheme = schemes.from_names([f"P{number}" for number in range(POINTS)])
    project = create_project(slug, scheme=scheme, raters=1, mm_per_px=0.3)
    (rater,) = raters_named(project, ["simulated"]).values()
    for numbers in batches(range(count)):
        subjects = Subject.objects.bulk_create(Subject(project=project, code=str(n)) for n in numbers[::4])
        common = {"project": project, "format": "JPEG", "width": size[0], "height": size[1]}
        hashes = {n: hashlib.sha256(data + b"%d" % n).hexdigest() for n in numbers}
        rows = Image.objects.bulk_create(
            Image(sha256=hashes[n], name=f"visit/{n}.jpg", subject=subjects[at // 4], **common)
            for at, n in enumerate(numbers)
        )
        for n, row in zip(numbers, rows, strict=True):
            (path := Path(default_storage.path(row.path))).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data + b"%d" % n)
        marks = np.dstack(
            [random.uniform(0.2, 0.8, (len(rows), POINTS, 2)) * size, np.full((len(rows), POINTS), 2)]
        )
        targets = Target.objects.bulk_create(Target(project=project, image=row) for row in rows)
        store_annotations(
            [
                Annotation(
                    target=target,
                    rater=rater,
                    scheme_version=project.scheme_version,
                    points=points.to_bytes(own),
                )
                for target, own in zip(targets, marks, strict=True)
            ]
        )
    # The files are all alike, and the search for copies has a benchmark of its own.
    with mock.patch("datasets.duplicates.compare_new_images"):
        run_here(project, "release")


def measure(*arguments: str | Path) -> tuple[float, float, float]:
    """Wall time, processor time and peak megabytes of a whole process."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _pid, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def job(slug: str, folder: Path) -> tuple[float, float]:
    from projects.management.base import find_project, run_here

    started, cpu = time.perf_counter(), time.process_time()
    run_here(find_project(slug), "export", folder=str(folder), images=False)
    return time.perf_counter() - started, time.process_time() - cpu


def report(label: str, *runs: tuple[float, ...]) -> None:
    wall, cpu, *memory = map(statistics.median, zip(*runs, strict=True))
    print(f"| {label} | {wall:.2f} s | {cpu:.2f} s | {f'{memory[0]:.0f} MB' if memory else ''} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=2000)
    parser.add_argument("--large", type=int, default=100_000, help="0 leaves it out.")
    parser.add_argument("--home", type=Path, help="Keep the data here, and use it again.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, out = options.home or Path(scratch, "home"), Path(scratch, "out")
        os.environ.update(ACUMARK_HOME=str(home), DJANGO_SETTINGS_MODULE="config.settings")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed copy has its bytecode
        # In a process of its own: a child's peak memory starts from its parent's.
        builder = multiprocessing.Process(target=build_all, args=(options.small, options.large))
        builder.start()
        builder.join()

        def command(slug: str, *flags: str) -> tuple[float, float, float]:
            shutil.rmtree(out, ignore_errors=True)
            return measure("-m", "acumark", "export", slug, out, *flags)

        print("| Export | Time | Processor time | Peak memory |")
        small = f"{options.small:,} targets, `coco --no-images`"
        report(f"{small}: the whole command", *(command("small", "--no-images") for _run in range(RUNS)))
        for flags in ("", "--resize 640", "--resize 640 --augment 4", "--augment 1"):
            report(f"{PHOTOS} photos, `{f'coco {flags}'.strip()}`", command("photos", *flags.split()))
        for name in ("coco", "yolo") if options.large else ():
            report(f"{options.large:,} images, `{name}`, to a folder", command("large", "--format", name))
            report(f"{options.large:,} images, `{name}`, to a zip", measure("-c", ZIP, "large", name))
        django.setup()
        shutil.rmtree(out)
        report(f"{small}: the job", *(job("small", out) for _run in range(RUNS)))


def build_all(small: int, large: int) -> None:
    django.setup()
    from datasets.models import Export
    from projects.models import Project
    from projects.serving.schema import migrate_if_needed

    migrate_if_needed()
    Export.objects.all().delete()
    for slug, count, size in (("small", small, PHOTO), ("photos", PHOTOS, PHOTO), ("large", large, TINY)):
        if count and not Project.objects.filter(slug=slug).exists():
            build(slug, count, size)


if __name__ == "__main__":
    main()
