"""Cross-validation, with the split by case and the looser one over augmented variants."""

import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from acumark import splits
from acumark.deep.course import Course
from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.prescriptions.cases import Case, Overlap, augment, groups, overlap
from acumark.prescriptions.models import table
from acumark.prescriptions.models.base import Model
from acumark.progress import Progress, equal_parts

FEWEST_GROUPS = 4
FOLDS = 5
BASELINE = "most-frequent"

Fold = tuple[list[Case], list[Case]]
"""Cases to learn from, and to measure on."""


@dataclass(frozen=True)
class Validation:
    """Each figure is the mean over all held-out cases."""

    name: str
    by_case: Overlap
    """Variants of a case, and cases with the same symptoms, were held out together."""
    by_variant: Overlap
    """Augmented first, then dealt one by one. It flatters a model, and is there to show by how much."""
    fold_ious: list[float]
    """Of the split by case."""
    seconds: float


@dataclass(frozen=True)
class Trial:
    """Means over the cases of one fold of the split by case."""

    cases: int
    scores: Overlap
    baseline: Overlap
    """Of the most frequent points."""


def score(model: Model, cases: Sequence[Case]) -> Overlap:
    return _mean(_overlaps(model, cases))


def trial(
    name: str,
    cases: Sequence[Case],
    seed: int = 0,
    progress: Progress | None = None,
    course: Course | None = None,
) -> Trial | None:
    """A score for the price of one fit. None if there are too few cases to hold any out."""
    cases = table.sample(cases, seed)
    if len(set(groups(cases))) < FEWEST_GROUPS:
        return None
    # A large group makes its fold large, and would leave little to learn from.
    taught, held_out = min(
        by_case(cases, FOLDS, seed), key=lambda fold: abs(FOLDS * len(fold[1]) - len(cases))
    )
    model = table.train(name, taught, seed, progress, course)
    return Trial(len(held_out), score(model, held_out), score(table.train(BASELINE, taught, seed), held_out))


def cross_validate(
    names: Sequence[str],
    cases: Sequence[Case],
    seed: int = 0,
    progress: Progress | None = None,
    course: Course | None = None,
    folds: int = FOLDS,
) -> list[Validation]:
    """`cases` are not augmented yet. All the models meet the same folds."""
    splits.check_folds(folds)
    for name in names:
        table.check_name(name)
    cases = table.sample(cases, seed)
    strict = list(by_case(cases, folds, seed))
    every, course, found = strict + list(by_variant(cases, len(strict), seed)), course or Course(), []
    for name, own in zip(names, equal_parts(progress, len(names)), strict=True):
        began, scored = time.monotonic(), []
        for at, report in enumerate(equal_parts(own, len(every))):
            taught, held_out = every[at]
            its_course = course.part(f"{at + 1}/{len(every)}", 1 / (len(every) - at))
            scored.append(_overlaps(table.train(name, taught, seed, report, its_course), held_out))
        tight, loose = scored[: len(strict)], scored[len(strict) :]
        ious = [_mean(fold).iou for fold in tight]
        found.append(Validation(name, _mean(*tight), _mean(*loose), ious, time.monotonic() - began))
    return found


def by_case(cases: Sequence[Case], folds: int, seed: int) -> Iterator[Fold]:
    """Only what is learnt from is augmented, after splitting."""
    numbers = groups(cases)
    sizes = np.bincount(numbers) if numbers else np.zeros(0)
    if len(sizes) < FEWEST_GROUPS:
        message = _("Cross-validation needs at least {count} cases that are not variants of each other.")
        raise Refusal(message.format(count=FEWEST_GROUPS))
    folds = min(folds, len(sizes))
    dealt = splits.assign(sizes, [None] * len(sizes), [1 / folds] * folds, seed)
    for taught, held_out in _folds(cases, [dealt[number] for number in numbers]):
        yield taught + augment(taught, seed, avoid=held_out), held_out


def by_variant(cases: Sequence[Case], folds: int, seed: int) -> Iterator[Fold]:
    mixed = [*cases, *augment(cases, seed)]
    random.Random(seed).shuffle(mixed)
    return _folds(mixed, [at % folds for at in range(len(mixed))])


def _folds(cases: Sequence[Case], dealt: Sequence[int]) -> Iterator[Fold]:
    pairs = list(zip(cases, dealt, strict=True))
    for fold in sorted(set(dealt)):
        yield [case for case, own in pairs if own != fold], [case for case, own in pairs if own == fold]


def _overlaps(model: Model, cases: Sequence[Case]) -> list[Overlap]:
    suggestions = model.suggest_all(case.symptoms for case in cases)
    return [overlap(one.acupoints, case.acupoints) for one, case in zip(suggestions, cases, strict=True)]


def _mean(*folds: Sequence[Overlap]) -> Overlap:
    return Overlap(*np.concatenate(folds).mean(axis=0).tolist())
