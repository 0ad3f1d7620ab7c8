"""`acumark preannotate` as a whole command, and the queue's cost with the uncertain images first.

python -m benchmarks.preannotation [--images 300] [--targets 1000 100000]
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from uuid import UUID

import django
import numpy as np
from PIL import Image, ImageOps

SCHEMES = {"hands": "hand", "faces": "face"}
SIDE = 1600


def acumark(*arguments: object) -> tuple[dict[str, int], float, float]:
    """The command's result, its wall time and its processor time."""
    started, before = time.perf_counter(), sum(os.times()[2:4])
    command = [sys.executable, "-m", "acumark", *map(str, arguments), "--json"]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    return json.loads(output), time.perf_counter() - started, sum(os.times()[2:4]) - before


def throughput(part: str, count: int, scratch: Path) -> str:
    """The test photos, enlarged, and repeated at other qualities until there are enough."""
    photos = sorted((Path(os.environ["ACUMARK_TEST_DATA"]) / part).rglob("*.jpg"))
    (folder := scratch / part).mkdir()
    for number, photo in zip(range(count), itertools.cycle(photos)):
        large = ImageOps.contain(Image.open(photo), (SIDE, SIDE))
        large.save(folder / f"{number}.jpg", quality=92 - number // len(photos))
    acumark("create", part, "--scheme", SCHEMES[part])
    images = acumark("import", part, folder)[0]["images"]
    result, wall, cpu = acumark("preannotate", part)
    return f"{part}: {images} images, {result['failed']} declined, {images / wall:.1f}/s, CPU {cpu:.1f} s"


def next_task(count: int) -> str:
    """The more doubtful half of the targets is finished."""
    from acumark import schemes
    from annotate.queue import next_tasks
    from projects.access import Viewer
    from projects.actions.projects import create_project
    from projects.bulk import batches
    from projects.models import Image as Row
    from projects.models import Role, Target, User

    project = create_project(f"q{count}", scheme=schemes.from_names(["A", "B"]), uncertain_first=True)
    priorities = np.random.default_rng(0).integers(0, 101, count).tolist()
    for numbers in batches(range(count)):
        rows = Row.objects.bulk_create(
            Row(project=project, sha256=f"{n:064}", name=f"{n}.jpg", width=9, height=9) for n in numbers
        )
        Target.objects.bulk_create(
            Target(project=project, image=row, priority=priorities[n], rater_count=3 * (priorities[n] > 50))
            for n, row in zip(numbers, rows, strict=True)
        )
    viewer = Viewer(User.objects.create_user(f"q{count}"), project, Role.EXPERT)
    taken: list[UUID] = []
    times = []
    for _request in range(40):
        started = time.thread_time()
        taken.append(next_tasks(viewer, 1, taken)[0][0].pk)
        times.append((time.thread_time() - started) * 1000)
    return f"next of {count:,} targets: {statistics.median(times):.1f} ms, the first {times[0]:.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=300)
    parser.add_argument("--targets", type=int, nargs="*", default=[1000, 100_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(ACUMARK_HOME=f"{scratch}/home", DJANGO_SETTINGS_MODULE="config.settings")
        for part in SCHEMES if options.images else ():
            print(throughput(part, options.images, Path(scratch)), flush=True)
        django.setup()
        from projects.serving.schema import migrate_if_needed

        migrate_if_needed()
        for count in options.targets:
            print(next_task(count))


if __name__ == "__main__":
    main()
