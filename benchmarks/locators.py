"""Error, coverage and speed of each locator on people that it was not trained on.

python benchmarks/locators.py [--draws N] [--locator NAME]
"""

import argparse
import csv
import os
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from acumark import locators, synthetic
from acumark.locators import WORKING_SIZE, Example, holdout
from acumark.points import VISIBLE, blank
from acumark.schemes.model import Point, Scheme

DATA = Path(os.environ.get("ACUMARK_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
COUNTS = (1, 5, 20, 50)


@dataclass(frozen=True)
class Dataset:
    name: str
    scheme: Scheme
    examples: list[Example]


def example(image: Image.Image, marks: dict[str, tuple[float, float]], scheme: Scheme, group: str) -> Example:
    size = image.size
    image.thumbnail((WORKING_SIZE, WORKING_SIZE))
    points = blank(len(scheme.points))
    for name, place in marks.items():
        points[scheme.index[name]] = (*np.multiply(place, image.size) / size, VISIBLE)
    return Example(partial(np.asarray, np.asarray(image.convert("RGB"))), points, group)


def photos(folder: Path, normalise: tuple[str, str] | None = None) -> Dataset:
    with (folder / "points.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    scheme = Scheme(tuple(map(Point, dict.fromkeys(row["point"] for row in rows))), normalise=normalise)
    marks: dict[tuple[str, str], dict[str, tuple[float, float]]] = defaultdict(dict)
    for row in rows:
        marks[row["image"], row["subject"]][row["point"]] = float(row["x"]), float(row["y"])
    examples = []
    for (name, subject), points in marks.items():
        with Image.open(folder / "images" / name) as image:
            examples.append(example(image, points, scheme, subject))
    return Dataset(folder.name, scheme, examples)


def drawings() -> Dataset:
    scheme = Scheme(tuple(map(Point, synthetic.LANDMARKS + synthetic.ACUPOINTS)))
    hands = ((synthetic.hand(person, shot), str(person)) for person in range(40) for shot in range(2))
    return Dataset("drawn hands", scheme, [example(one.image, one.points, scheme, who) for one, who in hands])


def measure(name: str, data: Dataset, strangers: Dataset, count: int, seed: int) -> list[float]:
    """Error, share proposed, share of the strangers proposed, seconds to train, and images a second."""
    kept, held_out = holdout.split(data.examples, seed)
    chosen = [kept[index] for index in holdout.sample(kept, seed, count)]
    start = time.perf_counter()
    locator = locators.train(name, chosen, data.scheme, seed).locator
    trained = time.perf_counter()
    score = holdout.score(locator, held_out, data.scheme)
    speed = len(held_out) / (time.perf_counter() - trained)
    fooled = [locator.predict(one.load()) is not None for one in strangers.examples[seed % 6 :: 6]]
    error = np.nan if score.error is None else score.error
    return [error, 1 - score.declined / len(held_out), float(np.mean(fooled)), trained - start, speed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=5, help="random splits to average over")
    parser.add_argument("--locator", choices=locators.NAMES)
    options = parser.parse_args()
    hands, faces = photos(DATA / "hands"), photos(DATA / "faces", normalise=("p0", "p1"))
    print("| Locator | Data | Images | Error | Proposed | Proposed on another part | Training | Images/s |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for name in [options.locator] if options.locator else locators.NAMES:
        for data, strangers in ((hands, faces), (faces, hands), (drawings(), faces)):
            for count in COUNTS:
                draws = [measure(name, data, strangers, count, seed) for seed in range(options.draws)]
                error, proposed, fooled, seconds, speed = np.nanmean(draws, axis=0)
                figures = f"{error:.1%} | {proposed:.0%} | {fooled:.0%} | {seconds:.1f} s | {speed:.0f}"
                print(f"| `{name}` | {data.name} | {count} | {figures} |", flush=True)
    start = time.perf_counter()
    locators.train(options.locator, hands.examples, hands.scheme)
    print(f"\nTraining on all {len(hands.examples)} hands: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
