"""The networks' errors on people not trained on, and how much of that is the labels' own noise.

python benchmarks/networks.py [--locator NAME ...] [--data NAME] [--folds N] [--images N] [--effort X] [--workers N]
"""

import argparse
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from multiprocessing import get_context

import cv2
import numpy as np
import torch
from locators import SETS, Dataset, Tally, declined, palms

from acumark import locators
from acumark.deep.course import Course
from acumark.locators import Example, holdout, limbs
from acumark.points import Array, normalising_length

STRANGERS = 12
WRIST, KNUCKLE = 0, 9
TEMPLATE, SEARCH, ALIKE = 24, 8, 0.97
"""Half the side of the skin that is matched, how far beyond the flow it is sought, and the least correlation."""
COLUMNS = "Error", "Proposed", "Other part declined", "Palms declined", "Doubtful", "CPU to train", "Images/s"


@dataclass
class Fold:
    tally: Tally
    offsets: dict[int, Array]
    """From the labels to the proposal, as shares of the normalising length, by the example's index."""


def held_groups(examples: list[Example], fold: int, folds: int) -> set[str]:
    """Dealt out from the most photographed down, so that no fold gets all of those."""
    sizes = Counter(one.group for one in examples)
    return set(sorted(sizes, key=lambda group: (-sizes[group], group))[fold::folds])


def measure(options: argparse.Namespace, name: str, fold: int) -> Fold:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    data, tally = SETS[options.data](), Tally()
    held = held_groups(data.examples, fold, options.folds)
    kept = [one for one in data.examples if one.group not in held]
    tested = {index: one for index, one in enumerate(data.examples) if one.group in held}
    chosen = [kept[index] for index in holdout.sample(kept, 0, options.images)]
    start, course = time.process_time(), Course(options.minutes * 60, options.effort)
    locator = locators.train(name, chosen, data.scheme, course=course).locator
    tally.training.append(time.process_time() - start)
    tally.test(locator, list(tested.values()), data.scheme)
    others = SETS["faces" if options.data in ("hands", "drawn") else "hands"]().examples
    tally.others_declined = declined(locator, [one.load() for one in others], STRANGERS, fold)
    if options.data == "hands":
        tally.palms_declined = declined(locator, palms(), STRANGERS, fold)
    offsets = {}
    for index, one in tested.items():
        proposal = locator.predict(one.load())
        offsets[index] = ((proposal.points if proposal else np.nan) - one.points)[:, :2] / length(one, data)
    return Fold(tally, offsets)


def length(example: Example, data: Dataset) -> float:
    return float(normalising_length(example.points[:, :2], data.scheme.normalising_pair))


def pooled(folds: list[Fold]) -> tuple[Tally, Array]:
    tallies = [vars(one.tally) for one in folds]
    total = Tally(**{key: sum((one[key] for one in tallies), empty) for key, empty in vars(Tally()).items()})
    offsets = {index: one for fold in folds for index, one in fold.offsets.items()}
    return total, np.array([offsets[index] for index in sorted(offsets)])


def relabelled(first: Example, second: Example) -> Array:
    """How far apart two photos' labels lie on the skin. NaN where the skin does not match closely."""
    one, other = (cv2.cvtColor(each.load(), cv2.COLOR_RGB2GRAY) for each in (first, second))
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(one, other, None)
    gaps = np.full(len(first.points), np.nan)
    for point, (start, end) in enumerate(
        zip(first.points[:, :2] - 0.5, second.points[:, :2] - 0.5, strict=True)
    ):
        if np.isfinite(start + end).all():
            guess = start + flow[int(start[1]), int(start[0])]
            skin = cv2.getRectSubPix(one, (2 * TEMPLATE + 1,) * 2, start.tolist())
            field = cv2.getRectSubPix(other, (2 * (TEMPLATE + SEARCH) + 1,) * 2, guess.tolist())
            _, match, _, place = cv2.minMaxLoc(cv2.matchTemplate(field, skin, cv2.TM_CCOEFF_NORMED))
            # Smooth skin matches in many places, so the flow and the match must agree.
            if match > ALIKE and np.abs(np.subtract(place, SEARCH)).max() <= 1:
                gaps[point] = np.linalg.norm(guess - end)
    return gaps


def label_noise(data: Dataset) -> tuple[Array, int]:
    """Each point's mean distance from its true place, if labels of one person's frames err independently."""
    pairs = [
        (one, other)
        for one, other in zip(data.examples, data.examples[1:], strict=False)
        if one.group == other.group and one.load().shape == other.load().shape
    ]
    gaps = np.ma.masked_invalid([relabelled(*pair) / length(pair[0], data) for pair in pairs])
    return (gaps.mean(axis=0).filled(np.nan) / 2**0.5, int(gaps.count())) if pairs else (np.zeros(0), 0)


def between_hands(data: Dataset, offsets: Array) -> tuple[Array, int]:
    """How differently a locator misses on one person's two hands, over the root of 2, and on how many people.

    Anatomy that a photo does not show would be much the same on both.
    """
    misses: dict[str, dict[str, list[Array]]] = defaultdict(lambda: defaultdict(list))
    for example, offset in zip(data.examples, offsets, strict=True):
        for hand in limbs.detections("hand", example)[:1]:
            marks = limbs.marks_of(hand)
            along = offset @ [1, 1j] / np.exp(1j * np.angle(marks[KNUCKLE] - marks[WRIST]))
            misses[example.group][hand.side].append(along.conj() if hand.side == "left" else along)
    both = [own for own in misses.values() if len(own) == 2]
    gaps = [np.abs(np.mean(own["left"], axis=0) - np.mean(own["right"], axis=0)) for own in both]
    return np.nanmean(gaps, axis=0) / 2**0.5, len(gaps)


def line(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def by_point(label: str, values: Array) -> None:
    line(label, *(f"{one:.2%}" for one in (np.nanmean(values), *values[:8])))


def report_noise(data: Dataset, offsets: dict[str, Array]) -> None:
    names = data.scheme.names[:8]
    print()
    line("Error", "All", *names)
    print("|---|" + "--:|" * (1 + len(names)))
    for name, one in offsets.items():
        by_point(f"`{name}`", np.nanmean(np.linalg.norm(one, axis=-1), axis=0))
    if len(offsets) > 1:
        by_point(
            "Their mean", np.nanmean(np.linalg.norm(np.mean(list(offsets.values()), 0), axis=-1), axis=0)
        )
    noise, count = label_noise(data)
    if count:
        by_point(f"One label's noise, from {count} pairs of labels", noise)
    for name, one in offsets.items() if data is SETS["hands"]() else ():
        gaps, people = between_hands(data, one)
        by_point(f"`{name}`, between the two hands of {people} people", gaps)
    for (first, one), (second, other) in combinations(offsets.items(), 2):
        both = np.isfinite(one + other)
        shared = one[both] @ other[both] / np.linalg.norm(one[both]) / np.linalg.norm(other[both])
        print(f"The misses of {first} and {second} correlate by {shared:.2f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--locator", nargs="*", choices=locators.NAMES, default=["pose", "patch-cnn", "unet-forest"]
    )
    parser.add_argument("--data", choices=SETS, default="hands")
    parser.add_argument("--folds", type=int, default=4, help="each person is tested in one of them")
    parser.add_argument("--images", type=int, default=holdout.MOST_FOR_NETWORKS, help="most to train on")
    parser.add_argument("--effort", type=float, default=1, help="a factor on the steps")
    parser.add_argument("--minutes", type=float, default=60, help="each training's budget")
    parser.add_argument("--workers", type=int, default=1, help="trainings at once, on one thread each")
    options = parser.parse_args()
    line("Locator", *COLUMNS)
    print("|---|" + "--:|" * len(COLUMNS))
    offsets = {}
    with ProcessPoolExecutor(options.workers, get_context("spawn")) as pool:
        runs = {
            name: pool.map(partial(measure, options, name), range(options.folds)) for name in options.locator
        }
        for name, folds in runs.items():
            tally, offsets[name] = pooled(list(folds))
            line(f"`{name}`", f"{tally.score.error or np.nan:.2%}", *tally.cells()[1:])
    report_noise(SETS[options.data](), offsets)


if __name__ == "__main__":
    main()
