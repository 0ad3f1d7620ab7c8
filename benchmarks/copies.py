"""The whole search for copies, through the commands: what it finds, and what it costs.

python -m benchmarks.copies --data FOLDER [--each N]   copies planted among real photos
python -m benchmarks.copies --images N                 time and memory on drawn hands
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from acumark import synthetic
from tests.copies import EDITS, off_centre, plant

DRAWINGS = 1000


def acumark(home: Path, *arguments: object) -> Any:
    command = [sys.executable, "-m", "acumark", *map(str, arguments), "--json"]
    environment = os.environ | {"ACUMARK_HOME": str(home)}
    return json.loads(subprocess.run(command, env=environment, check=True, capture_output=True).stdout)


def group_numbers(found: dict[str, Any]) -> dict[str, int]:
    return {name: number for number, group in enumerate(found["groups"]) for name in group}


def accuracy(source: Path, each: int, work: Path) -> None:
    home, folder = work / "home", work / source.name
    folder.mkdir()
    planted, subjects = plant(source, folder, each, np.random.default_rng(7))
    acumark(home, "create", source.name)
    count = acumark(home, "import", source.name, source / "images")["images"]
    called = len(acumark(home, "dedup", source.name)["copies"])
    print(f"{source.name}: {called} of {count} untouched photos are called copies")
    acumark(home, "import", source.name, folder)
    found = acumark(home, "dedup", source.name)
    group, copies = group_numbers(found), set(found["copies"])
    for edit in EDITS:
        pairs = [(copy, original) for copy, (original, its_edit) in planted.items() if its_edit == edit]
        grouped = [pair for pair in pairs if group.get(pair[0], -1) == group.get(pair[1])]
        marked = sum(not copies.isdisjoint(pair) for pair in grouped)
        print(f"  {edit}: {len(grouped)} of {len(pairs)} found, {marked} marked as copies")
    mixed = sum(len({subjects[name] for name in names}) > 1 for names in found["groups"])
    print(f"  {mixed} of {len(found['groups'])} groups join two people")


def draw(count: int, folder: Path) -> list[tuple[str, str]]:
    """Hands turned every way, which is far quicker than drawing each. Every twentieth is a cropped copy."""
    rng, planted = np.random.default_rng(0), []
    drawings = [synthetic.hand(person, size=(240, 180)).image for person in range(min(count, DRAWINGS))]
    picture = drawings[0]
    for number in range(count):
        if number % 20 == 19:
            picture = off_centre(picture, 0.05, rng)
            planted.append((f"{number}.jpg", f"{number - 1}.jpg"))
        else:
            turn = 360 * (number // DRAWINGS) / -(-count // DRAWINGS)
            drawing = drawings[number % DRAWINGS]
            picture = drawing.rotate(turn, Image.Resampling.BILINEAR, fillcolor=drawing.getpixel((0, 0)))
        picture.save(folder / f"{number}.jpg", quality=90)
    return planted


def cost(count: int, work: Path) -> None:
    home, folder = work / "home", work / "drawn"
    folder.mkdir()
    planted = draw(count, folder)
    acumark(home, "create", "drawn")
    timed(f"Import of {count:,} images", home, "import", "drawn", folder)
    group = group_numbers(timed("Search", home, "dedup", "drawn"))
    found = sum(group.get(copy, -1) == group.get(original) for copy, original in planted)
    print(f"{found:,} of {len(planted):,} cropped copies found")
    synthetic.hand(DRAWINGS, size=(240, 180)).image.save(work / "one.jpg")
    timed("Import of one more", home, "import", "drawn", work / "one.jpg")
    timed("Search for that one", home, "dedup", "drawn")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2 ** (
        20 if sys.platform == "darwin" else 10
    )
    print(f"Peak memory: {peak:,.0f} MB")


def timed(label: str, home: Path, *arguments: object) -> Any:
    start, cpu = time.perf_counter(), os.times().children_user + os.times().children_system
    result = acumark(home, *arguments)
    cpu = os.times().children_user + os.times().children_system - cpu
    print(f"{label}: {time.perf_counter() - start:,.0f} s, {cpu:,.0f} s of CPU", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, help="holds faces/ and hands/")
    parser.add_argument("--each", type=int, default=50, help="copies of each kind in each set")
    parser.add_argument("--images", type=int, default=7010)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if options.data:
            for name in ("faces", "hands"):
                accuracy(options.data / name, options.each, Path(work))
        else:
            cost(options.images, Path(work))


if __name__ == "__main__":
    main()
