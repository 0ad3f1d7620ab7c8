"""Point error of each method of registration, on people whom the network was not trained on.

python benchmarks/registration.py [--method NAME ...] [--case NAME ...] [--pairs N] [--effort X] [--weights FILE]
"""

import argparse
import io
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
from locators import SETS  # the benchmark beside this one
from PIL import Image

from acumark import deep, registration
from acumark.locators import Example
from acumark.locators.base import DOUBTFUL
from acumark.points import Array, Pixels, normalising_length
from acumark.registration import maps

LEARNED = "learned"
FAR = 0.03
COLUMNS = "Error", "Median", "Accepted", "Sure", "Error if sure", "Far if sure", "Time"


@dataclass(frozen=True)
class Pair:
    source: Pixels
    target: Pixels
    xy: Array
    truth: Array
    stickers: Array | None = None


@cache
def people(part: str, tested: bool) -> list[Example]:
    """Every other person is tested on, and the rest are trained on."""
    examples = SETS[part]().examples
    names = sorted({one.group for one in examples})[tested::2]
    return [one for one in examples if one.group in names]


def in_turn(examples: Sequence[Example], count: int) -> list[Example]:
    """Each person's first photo, then each one's second, and so on."""
    turns = [sum(other.group == one.group for other in examples[:at]) for at, one in enumerate(examples)]
    return [examples[at] for at in np.argsort(turns, kind="stable")[:count]]


def bent(places: Array, size: float, seed: int) -> Array:
    """Waves, twists and bulges, then a tilt of the camera. Training knows only splines through random knots."""
    rng = np.random.default_rng(seed)
    z = (places[..., 0] + 1j * places[..., 1]) / size - (0.5 + 0.4j)
    for _ in range(2):
        along, across = np.exp(2j * np.pi * rng.random(2))
        z = z + 0.012 * across * np.sin(rng.uniform(6, 14) * (z * along).real + rng.uniform(0, 7))
    for _ in range(4):
        spoke = z - complex(*rng.uniform(-0.25, 0.25, 2))
        change = complex(rng.uniform(-0.2, 0.2), rng.uniform(-0.35, 0.35))
        z = z + spoke * np.expm1(change * np.exp(-(np.abs(spoke / 0.18) ** 2)))
    z = (
        z
        * np.exp(complex(*rng.uniform(-0.1, 0.1, 2)))
        / (1 + (z * complex(*rng.uniform(-0.15, 0.15, 2))).real)
    )
    z = (z + complex(*rng.uniform(-0.03, 0.03, 2)) + (0.5 + 0.4j)) * size
    return np.stack([z.real, z.imag], axis=-1)


def relit(image: Pixels, seed: int) -> Pixels:
    """A lamp to one side, another gamma, and JPEG. Training changes only the whole picture's tones, linearly."""
    rng = np.random.default_rng([seed, 1])
    away = np.linalg.norm(maps.grid(image) / max(image.shape) - rng.random(2), axis=2, keepdims=True)
    values = (image / 255) ** rng.uniform(0.7, 1.4) * (0.55 + 0.45 * np.exp(-((away / 0.6) ** 2)))
    file = io.BytesIO()
    Image.fromarray(np.clip(255 * values + rng.normal(0, 2, image.shape), 0, 255).astype(np.uint8)).save(
        file, "JPEG", quality=80
    )
    return np.asarray(Image.open(file))


def warped(part: str, count: int) -> Iterator[Pair]:
    """The source is the bent photo, so that the truth needs no inverse of the warp."""
    for seed, one in enumerate(in_turn(people(part, True), count)):
        photo, size = one.load(), max(one.load().shape)
        places = bent(maps.grid(photo) + 0.5, size, seed)
        source = maps.pulled(photo, (places - 0.5).astype(np.float32))
        # The pixels that show the labelled points, so that these lie on the body.
        wanted = one.points[:: 1 + len(one.points) // 25, :2]
        nearest = [np.abs(places - point).sum(axis=2).argmin() for point in wanted]
        xy = np.column_stack(np.unravel_index(nearest, photo.shape[:2])[::-1]) + 0.5
        yield Pair(relit(source, seed), photo, xy, bent(xy, size, seed))


def is_left(one: Example) -> bool:
    x, y = (one.points[1:3, :2] - one.points[0, :2]).T
    return bool(x[0] * y[1] < x[1] * y[0])


def retaken(count: int) -> Iterator[Pair]:
    """Two labelled photos of one hand. The truth is a second label, with its own noise."""
    hands = people("hands", True)
    pairs = [(a, b) for a, b in combinations(hands, 2) if (a.group, is_left(a)) == (b.group, is_left(b))]
    random.Random(0).shuffle(pairs)
    firsts = [Example(a.load, np.hstack([a.points, b.points]), a.group, memo={"to": b}) for a, b in pairs]
    for one in in_turn(firsts, count):
        yield Pair(one.load(), one.memo["to"].load(), one.points[:, :2], one.points[:, 3:5])


def stickered(pairs: Iterator[Pair]) -> Iterator[Pair]:
    """Discs of 5 to 9 mm or so, not quite centred on the points."""
    for seed, pair in enumerate(pairs):
        rng, source = np.random.default_rng([seed, 2]), pair.source.copy()
        radius = round(rng.uniform(0.009, 0.017) * max(source.shape))
        colour = [(220, 30, 30), (30, 90, 220), (30, 160, 70), (245, 245, 240), (20, 20, 20)][seed % 5]
        for centre in pair.xy + rng.normal(0, radius / 8, pair.xy.shape):
            cv2.circle(source, centre.astype(int).tolist(), radius, colour, -1, cv2.LINE_AA)
        yield Pair(source, pair.target, pair.xy, pair.truth, stickers=pair.xy)


def mismatched(count: int) -> Iterator[Pair]:
    """A hand, and the other hand or a face. All should be declined."""
    hands, faces = people("hands", True), people("faces", True)
    for at, one in enumerate(in_turn(hands, count)):
        others = [other for other in hands if is_left(other) != is_left(one)]
        others.sort(key=lambda other: other.group != one.group)
        other = faces[at % len(faces)] if at % 4 == 3 else others[0]
        yield Pair(one.load(), other.load(), one.points[:, :2], np.full((len(one.points), 2), np.nan))


CASES = {
    "warped-hands": lambda count: warped("hands", count),
    "warped-faces": lambda count: warped("faces", count),
    "retaken": retaken,
    "warped-stickers": lambda count: stickered(warped("hands", count)),
    "retaken-stickers": lambda count: stickered(retaken(count)),
    "mismatched": mismatched,
}


def learned(options: argparse.Namespace) -> maps.Method:
    deep.require(LEARNED)
    from acumark.deep import tensors
    from acumark.deep.course import Course
    from acumark.registration import training
    from acumark.registration.learned import Learned
    from acumark.registration.network import Network

    if options.weights and options.weights.exists():
        tensors.fill(network := Network().eval(), tensors.parse(options.weights.read_bytes())[0])
        return Learned(network)
    photos = [(one.load(), part + one.group) for part in ("hands", "faces") for one in people(part, False)]
    images, groups = zip(*photos, strict=True)
    network = training.train(images, groups, 0, lambda done, total: None, Course(effort=options.effort))
    if options.weights:
        options.weights.write_bytes(tensors.dump(network.state_dict()))
    return Learned(network)


def measure(method: str | maps.Method, pairs: Sequence[Pair]) -> list[str]:
    """The error counts every pair. Where a method finds no fit at all, the points stay where they were."""
    errors, sure, accepted, start = [], [], [], time.process_time()
    for pair in pairs:
        carried = registration.carry(pair.source, pair.target, pair.xy, method, pair.stickers, 0)
        distances = np.linalg.norm((carried.xy if carried else pair.xy) - pair.truth, axis=1)
        errors.append(distances / normalising_length(pair.truth))
        accepted.append(carried is not None and carried.overall >= registration.LEAST_CONFIDENCE)
        sure.append(
            carried.confidence >= DOUBTFUL if carried and accepted[-1] else np.zeros(len(distances), bool)
        )
    seconds, every, trusted = time.process_time() - start, np.concatenate(errors), np.concatenate(sure)
    known, kept = every[np.isfinite(every)], every[trusted & np.isfinite(every)]
    return [
        *([f"{known.mean():.2%}", f"{np.median(known):.2%}"] if len(known) else ["", ""]),
        f"{np.mean(accepted):.0%}",
        f"{trusted.mean():.0%}",
        *([f"{kept.mean():.2%}", f"{np.mean(kept > FAR):.1%}"] if len(kept) else ["", ""]),
        f"{seconds / len(pairs):.2f} s",
    ]


def main() -> None:
    names = [*registration.METHODS, LEARNED]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", nargs="+", choices=names, default=names)
    parser.add_argument("--case", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--pairs", type=int, default=24, help="in each case")
    parser.add_argument("--effort", type=float, default=1, help="multiplies the network's steps of training")
    parser.add_argument("--weights", type=Path, help="keeps the trained network for the next run")
    options = parser.parse_args()
    methods = {name: learned(options) if name == LEARNED else name for name in options.method}
    print("| Case | Method |", " | ".join(COLUMNS), "|")
    print("|---|---|" + "--:|" * len(COLUMNS))
    for case in options.case:
        pairs = list(CASES[case](options.pairs))
        for name, method in methods.items():
            print(f"| {case} | `{name}` |", " | ".join(measure(method, pairs)), "|", flush=True)


if __name__ == "__main__":
    main()
