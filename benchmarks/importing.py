"""An import of photos against a bare loop that hashes and decodes them, and its memory as they grow in number.

python benchmarks/importing.py [--photos 2000] [--size 1600x1200] [--no-memory]

The whole `acumark import` command is timed, with its start-up, in a new home. The loop's start-up is not.
"""

import argparse
import hashlib
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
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


def bare_loop(folder: Path) -> dict[str, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    for path in folder.rglob("*.jpg"):
        data = path.read_bytes()
        hashlib.sha256(data).hexdigest()
        Image.open(io.BytesIO(data)).load()
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def whole_command(folder: Path) -> dict[str, float]:
    acumark = [sys.executable, "-m", "acumark"]
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"ACUMARK_HOME": home}
        subprocess.run([*acumark, "create", "photos"], cwd=ROOT, env=env, check=True, capture_output=True)
        command = [*acumark, "import", "photos", str(folder), "--subjects", "folder", "--json"]
        wall, cpu, peak = time.perf_counter(), children_cpu(), 0
        with subprocess.Popen(command, cwd=ROOT, env=env, stdout=subprocess.PIPE) as process:
            # Sampled, since a process inherits the peak that the system reports from its parent.
            while process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, psutil.Process(process.pid).memory_info().rss)
                time.sleep(0.05)
            result = json.loads(process.communicate()[0])
        seconds = {"wall": time.perf_counter() - wall, "cpu": children_cpu() - cpu}
    return seconds | {"peak": peak / 2**20, "images": result["images"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=2000)
    parser.add_argument("--size", default="1600x1200")
    parser.add_argument("--no-memory", action="store_true")
    options = parser.parse_args()
    width, height = map(int, options.size.split("x"))
    with tempfile.TemporaryDirectory() as folder:
        write_photos(Path(folder), options.photos, (width, height))
        bare, full = bare_loop(Path(folder)), whole_command(Path(folder))
    print(f"{full['images']} photos of {options.size}")
    for clock in ("wall", "cpu"):
        ours, theirs = full[clock], bare[clock]
        print(f"{clock:>4}: import {ours:.1f} s, bare loop {theirs:.1f} s, ratio {ours / theirs:.2f}")
    for count in () if options.no_memory else (options.photos, 10 * options.photos, 30 * options.photos):
        with tempfile.TemporaryDirectory() as folder:
            write_photos(Path(folder), count, (64, 48))
            small = whole_command(Path(folder))
        print(f"peak memory with {small['images']} small photos: {small['peak']:.1f} MB")


if __name__ == "__main__":
    main()
