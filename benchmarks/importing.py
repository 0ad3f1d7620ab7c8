"""An import of photos against a bare loop that hashes and decodes them, and its memory as they grow in number.

python benchmarks/importing.py [--photos 2000] [--size 1600x1200]

Each measurement is a process of its own with a new home. Starting Python and Django is not timed.
"""

import argparse
import hashlib
import io
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from acumark import synthetic

ROOT = Path(__file__).parent.parent


def write_photos(folder: Path, count: int, size: tuple[int, int]) -> None:
    """Drawn hands with sensor noise. Bytes after a JPEG's end make each file a different image to the import."""
    sources = []
    for seed in range(8):
        pixels = np.asarray(synthetic.hand(seed).image.resize(size), float)
        noisy = (pixels + np.random.default_rng(seed).normal(0, 3, pixels.shape)).clip(0, 255)
        Image.fromarray(noisy.astype(np.uint8)).save(buffer := io.BytesIO(), "JPEG", quality=90)
        sources.append(buffer.getvalue())
    for number in range(count):
        path = folder / f"subject{number // 100}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(sources[number % len(sources)] + str(number).encode())


def bare_loop(folder: Path) -> None:
    for path in folder.rglob("*.jpg"):
        data = path.read_bytes()
        hashlib.sha256(data).hexdigest()
        Image.open(io.BytesIO(data)).load()


def watch_memory(sizes: list[int]) -> None:
    """Sampled, since a process inherits the peak that the system reports from its parent."""
    process = psutil.Process()
    while True:
        sizes.append(process.memory_info().rss)
        time.sleep(0.05)


def measure_here(what: str, folder: Path) -> None:
    sys.path.insert(0, str(ROOT))
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    import django

    django.setup()
    from datasets.importing.run import import_files
    from projects.actions.projects import create_project
    from projects.jobs.progress import Progress
    from projects.serving.schema import migrate_if_needed

    migrate_if_needed()
    project = create_project("photos")
    sizes: list[int] = []
    threading.Thread(target=watch_memory, args=[sizes], daemon=True).start()
    wall, cpu = time.perf_counter(), time.process_time()
    if what == "bare":
        bare_loop(folder)
    else:
        import_files(project, Progress(), [str(folder)], subjects="folder")
    seconds = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    print(json.dumps(seconds | {"peak": max(sizes) / 2**20, "images": project.images.count()}))


def measure(what: str, folder: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, __file__, "--measure", what, str(folder)]
        done = subprocess.run(
            command, env=os.environ | {"ACUMARK_HOME": home}, check=True, stdout=subprocess.PIPE
        )
    return json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=2000)
    parser.add_argument("--size", default="1600x1200")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure_here(options.measure[0], Path(options.measure[1]))
        return
    width, height = map(int, options.size.split("x"))
    with tempfile.TemporaryDirectory() as folder:
        write_photos(Path(folder), options.photos, (width, height))
        bare, full = measure("bare", Path(folder)), measure("import", Path(folder))
    print(f"{full['images']} photos of {options.size}")
    for clock in ("wall", "cpu"):
        ours, theirs = full[clock], bare[clock]
        print(f"{clock:>4}: import {ours:.1f} s, bare loop {theirs:.1f} s, ratio {ours / theirs:.2f}")
    for count in (options.photos, 10 * options.photos, 30 * options.photos):
        with tempfile.TemporaryDirectory() as folder:
            write_photos(Path(folder), count, (64, 48))
            small = measure("import", Path(folder))
        print(f"peak memory with {small['images']} small photos: {small['peak']:.1f} MB")


if __name__ == "__main__":
    main()
