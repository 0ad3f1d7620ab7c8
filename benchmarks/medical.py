"""The import of an invented CT series, and the search for its copies.

python -m benchmarks.medical [--slices 500]
"""

import argparse
import json
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.live import Instance
from tests.scans import anatomy, axial, dicom

CT = {"RescaleSlope": 1, "RescaleIntercept": -1024, "WindowCenter": 40, "WindowWidth": 400}


def write_series(folder: Path, count: int) -> None:
    """With a scanner's noise, which is what makes slices slow to compress."""
    folder.mkdir()
    for number in range(count):
        noise = np.random.default_rng(number).normal(50, 10, (512, 512)).clip(0).astype(np.uint16)
        pixels = anatomy(number, (512, 512)) + noise
        (folder / f"IM{number}").write_bytes(dicom(pixels, PixelSpacing=[0.7, 0.7], **CT, **axial(number)))


def timed(instance: Instance, *arguments: object) -> dict[str, float]:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    instance.run(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {
        "wall": round(time.perf_counter() - start, 1),
        "cpu": round(cpu, 1),
        "mb": after.ru_maxrss // 1024,
    }


def megabytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) // 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slices", type=int, default=500)
    with tempfile.TemporaryDirectory() as scratch:
        series, instance = Path(scratch, "series"), Instance(Path(scratch, "home"))
        write_series(series, parser.parse_args().slices)
        found: dict[str, object] = {}
        instance.run("create", "ct")
        found |= {"import": timed(instance, "import", "ct", series), "dedup": timed(instance, "dedup", "ct")}
        found |= {"files_mb": megabytes(series), "stored_mb": megabytes(instance.home / "files")}
        print(json.dumps(found, indent=1))


if __name__ == "__main__":
    main()
