"""`acumark pull` beside a plain download and unzip of the same export, from a real server on this machine.

    python -m benchmarks.pulling [--files 20000] [--kilobytes 8]

The export is random bytes that are stored as a release's zip, so only the transfer is timed.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import psutil

from tests.live import Instance
from tests.pictures import jpeg

PLAIN = """
import shutil, sys, urllib.request, zipfile
url, token, folder = sys.argv[1:]
request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
    with open(folder + ".zip", "wb") as file:
        shutil.copyfileobj(answer, file, 2**20)
zipfile.ZipFile(folder + ".zip").extractall(folder)
"""
STORE = """
from benchmarks.pulling import store
store({files}, {kilobytes}, {changed})
"""


def contents(files: int, kilobytes: int, changed: bool) -> Iterator[tuple[str, list[bytes]]]:
    """In the changed export, one file in a hundred is new, and another has moved."""
    for number in range(files):
        seed = -number - 1 if changed and number % 100 == 0 else number
        split = "val" if changed and number % 100 == 1 else "train"
        yield (
            f"images/{split}/{number:016x}.jpg",
            [random.Random(seed + 2 * files).randbytes(kilobytes * 1000)],
        )


def store(files: int, kilobytes: int, changed: bool) -> None:
    """Runs inside the server's home."""
    from django.core.files.storage import default_storage

    from datasets.exporting.targets import to_zip
    from datasets.models import Export

    export = Export.objects.get()
    with default_storage.open(export.path, "wb") as file:
        to_zip(contents(files, kilobytes, changed), file)
    Export.objects.update(size=default_storage.size(export.path))


def timed(label: str, action: Callable[[], subprocess.CompletedProcess[str]]) -> None:
    began, before = time.perf_counter(), sum(psutil.Process().cpu_times()[2:4])
    output = action().stdout
    seconds, cpu = time.perf_counter() - began, sum(psutil.Process().cpu_times()[2:4]) - before
    received = f"{json.loads(output)['bytes'] / 1e6:8.1f} MB" if output else ""
    print(f"{label:<34}{seconds:6.2f} s, client CPU {cpu:5.2f} s {received}", flush=True)


def main(files: int, kilobytes: int, folder: Path) -> None:
    host = Instance(folder / "home", PYTHONPATH=str(Path(__file__).parent.parent))
    with host.serve() as server:
        one_photo = {"a.jpg": jpeg(1), "p.csv": "image,rater,point,x,y\na.jpg,a,LI4,20,30"}
        project = server.project({"points": ["LI4"]}, one_photo, raters=1)
        server.admin.job(f"{project.api}releases/")
        token = server.admin.call("POST", f"{project.api}tokens/")["token"]
        url = server.url + server.client(token).job(f"{project.api}exports/", format="coco")["url"]
        laptop = Instance(folder / "unused", ACUMARK_TOKEN=token)
        pull = partial(laptop.run, "pull", project.url, folder / "pulled", "--json")
        plain = [sys.executable, "-c", PLAIN, url, token, str(folder / "plain")]

        host.run("manage", "shell", "-c", STORE.format(files=files, kilobytes=kilobytes, changed=False))
        timed(
            "Download and unzip", partial(subprocess.run, plain, check=True, capture_output=True, text=True)
        )
        timed("First pull", pull)
        timed("Pull, nothing changed", pull)
        timed("The same with --quick", partial(pull, "--quick"))
        host.run("manage", "shell", "-c", STORE.format(files=files, kilobytes=kilobytes, changed=True))
        timed("Pull, 1% new and 1% moved", pull)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--kilobytes", type=int, default=8)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        main(arguments.files, arguments.kilobytes, Path(name))
