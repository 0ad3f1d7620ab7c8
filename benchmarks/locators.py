"""Error, coverage and speed of each locator, and of `train`'s own choice, on people not trained on.

python benchmarks/locators.py [--locator NAME ...] [--data NAME ...] [--images N ...] [--draws N]
"""

import argparse
import csv
import os
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from acumark import locators, synthetic
from acumark.errors import Refusal
from acumark.locators import WORKING_SIZE, Example, Locator, holdout
from acumark.locators.base import DOUBTFUL
from acumark.locators.descriptors import Picture, Pose
from acumark.points import VISIBLE, Pixels, blank
from acumark.schemes.model import Point, Scheme

DATA = Path(os.environ.get("ACUMARK_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
CHOICE = "auto"
EAR = (109, 110, 111, 115, 116, 117, 118, 119, 185, 186)
EYE = (0, 18, 19, 20, 21, 22, 28, 29, 30, 34, 36, 38, 71, 73, 75, 76)
CROP_PX = 400
COLUMNS = "Error", "Proposed", "Other part declined", "Palms declined", "Doubtful", "Training", "Images/s"


@dataclass(frozen=True)
class Dataset:
    scheme: Scheme
    examples: list[Example]


@dataclass
class Tally:
    """What the draws of one row add up to."""

    score: holdout.Score = field(default_factory=holdout.Score)
    confidence: list[np.ndarray] = field(default_factory=list)
    others_declined: list[bool] = field(default_factory=list)
    palms_declined: list[bool] = field(default_factory=list)
    training: list[float] = field(default_factory=list)
    predicting: float = 0
    chosen: Counter[str] = field(default_factory=Counter)

    def test(self, locator: Locator, examples: Sequence[Example], scheme: Scheme) -> None:
        for one in examples:
            start = time.perf_counter()
            proposal = locator.predict(one.load())
            self.predicting += time.perf_counter() - start
            self.score += holdout.Score((holdout.miss(proposal, one, scheme),))
            self.confidence.append(proposal.confidence if proposal else np.zeros(len(one.points)))

    def cells(self) -> list[str]:
        count, error = len(self.score.misses), self.score.error
        return [
            "" if error is None else f"{error:.1%}",
            f"{1 - self.score.declined / count:.0%}",
            *(f"{np.mean(one):.0%}" if one else "" for one in (self.others_declined, self.palms_declined)),
            self._doubtful(),
            f"{np.mean(self.training):.1f} s",
            f"{count / self.predicting:.1f}",
        ]

    def _doubtful(self) -> str:
        """The share of points marked as doubtful, and their error over that of the rest."""
        errors = np.array([miss.shares for miss in self.score.misses])
        marked, errors = (
            np.array(self.confidence)[np.isfinite(errors)] < DOUBTFUL,
            errors[np.isfinite(errors)],
        )
        if marked.all() or not marked.any():
            return f"{marked.any():.0%}"
        return f"{marked.mean():.0%}, {errors[marked].mean() / errors[~marked].mean():.1f}×"


def shrunk(image: Image.Image) -> Pixels:
    image.thumbnail((WORKING_SIZE, WORKING_SIZE))
    return np.asarray(image.convert("RGB"))


def example(image: Image.Image, marks: dict[str, tuple[float, float]], scheme: Scheme, group: str) -> Example:
    size, pixels = image.size, shrunk(image)
    points = blank(len(scheme.points))
    for name, place in marks.items():
        points[scheme.index[name]] = (*np.multiply(place, image.size) / size, VISIBLE)
    return Example(partial(np.asarray, pixels), points, group)


def table(file: Path) -> list[dict[str, str]]:
    with file.open(newline="") as text:
        return list(csv.DictReader(text))


@cache
def photos(folder: Path, normalise: tuple[str, str] | None = None) -> Dataset:
    rows = table(folder / "points.csv")
    scheme = Scheme(tuple(map(Point, dict.fromkeys(row["point"] for row in rows))), normalise=normalise)
    marks: dict[tuple[str, str], dict[str, tuple[float, float]]] = defaultdict(dict)
    for row in rows:
        marks[row["image"], row["subject"]][row["point"]] = float(row["x"]), float(row["y"])
    examples = []
    for (name, subject), points in marks.items():
        with Image.open(folder / "images" / name) as image:
            examples.append(example(image, points, scheme, subject))
    return Dataset(scheme, examples)


@cache
def palms() -> list[Pixels]:
    rows = [row for row in table(DATA / "hands" / "subjects.csv") if "palm" in row["view"]]
    return [shrunk(Image.open(DATA / "hands" / "images" / row["image"])) for row in rows]


def crops(rows: tuple[int, ...], widths: tuple[float, float]) -> Dataset:
    """A part of each face, mirrored at random, turned by up to 30 degrees, scaled, shifted and tinted."""
    rng, examples = np.random.default_rng(0), []
    for face in SETS["faces"]().examples:
        points = face.points[list(rows)]
        places, width = points[:, 0] + 1j * points[:, 1], rng.uniform(*widths)
        side = width * np.ptp(points[:, :2], axis=0).max() * np.exp(1j * np.radians(rng.uniform(-30, 30)))
        shift = complex(*rng.uniform(-1, 1, 2)) * (0.35 - 0.42 / width)
        pose = Pose(places.mean(), side, mirrored=bool(rng.integers(2))).moved(shift, 1)
        view = Picture(face.load()).view(pose, CROP_PX, CROP_PX, CROP_PX) / 255
        pixels = (255 * view ** rng.uniform(0.7, 1.5) * rng.uniform(0.9, 1, 3)).astype(np.uint8)
        points[:, :2] = ((pose.to_window(places) + 0.5 + 0.5j) * CROP_PX).view(float).reshape(-1, 2)
        examples.append(Example(partial(np.asarray, pixels), points, face.group))
    return Dataset(Scheme(tuple(Point(f"p{row}") for row in rows)), examples)


def drawings() -> Dataset:
    scheme = Scheme(tuple(map(Point, synthetic.LANDMARKS + synthetic.ACUPOINTS)))
    hands = ((synthetic.hand(person, shot), str(person)) for person in range(40) for shot in range(2))
    return Dataset(scheme, [example(one.image, one.points, scheme, who) for one, who in hands])


SETS = {
    "hands": partial(photos, DATA / "hands"),
    "faces": partial(photos, DATA / "faces", ("p0", "p1")),
    "ears": cache(partial(crops, EAR, (1.7, 3.5))),
    "eyes": cache(partial(crops, EYE, (1.4, 2.2))),
    "drawn": cache(drawings),
}


def measure(name: str, part: str, count: int, options: argparse.Namespace) -> Tally:
    data, tally = SETS[part](), Tally()
    others = [one.load() for one in SETS["faces" if part in ("hands", "drawn") else "hands"]().examples]
    for seed in range(options.draws):
        kept, held_out = holdout.split(data.examples, seed)
        chosen = [kept[index] for index in holdout.sample(kept, seed, count)]
        start = time.perf_counter()
        trained = locators.train(None if name == CHOICE else name, chosen, data.scheme, seed)
        tally.training.append(time.perf_counter() - start)
        tally.chosen[trained.name] += 1
        tally.test(trained.locator, held_out, data.scheme)
        tally.others_declined += declined(trained.locator, others, options.strangers, seed)
        if part == "hands":
            tally.palms_declined += declined(trained.locator, palms(), options.strangers, seed)
    return tally


def declined(locator: Locator, images: Sequence[Pixels], count: int, seed: int) -> list[bool]:
    order = np.random.default_rng(seed).permutation(len(images))
    return [locator.predict(images[index]) is None for index in order[:count]]


def row(name: str, part: str, count: int, options: argparse.Namespace) -> list[str] | None:
    """Nothing where the locator does not apply."""
    try:
        tally = measure(name, part, count, options)
    except Refusal:
        return None
    choices = ", ".join(f"{times} `{chosen}`" for chosen, times in tally.chosen.most_common())
    return [part, str(count), f"Chosen: {choices}" if name == CHOICE else f"`{name}`", *tally.cells()]


def main() -> None:
    names = [*locators.TRIED_BY_DEFAULT, "mean-shape", CHOICE]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locator", nargs="+", choices=[*locators.NAMES, CHOICE], default=names)
    parser.add_argument("--data", nargs="+", choices=SETS, default=["hands", "faces", "ears", "eyes"])
    parser.add_argument("--images", nargs="+", type=int, default=[0, 1, 5, 20], help="how many to train on")
    parser.add_argument("--draws", type=int, default=3, help="seeded splits to pool")
    parser.add_argument("--strangers", type=int, default=7, help="images of another part, in each draw")
    options = parser.parse_args()
    print("| Data | Images | Locator |", " | ".join(COLUMNS), "|")
    print("|---|--:|---|" + "--:|" * len(COLUMNS))
    for part in options.data:
        for count in options.images:
            for name in options.locator:
                if cells := row(name, part, count, options):
                    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
