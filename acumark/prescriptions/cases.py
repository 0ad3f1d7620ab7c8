"""A case, the cases that must share a split, its augmented variants, and how two prescriptions overlap."""

import random
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from acumark import similarity

FEWEST_TO_VARY = 11
"""As in the paper, only a case with more than ten symptoms can spare some."""
VARIANT = "~variant"


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    symptoms: tuple[str, ...]
    """The main ones first."""
    acupoints: tuple[str, ...]
    disease: str = ""
    variant_of: str = ""
    """The id of the case that `augment` made this one from."""


class Overlap(NamedTuple):
    iou: float
    precision: float
    recall: float
    f1: float


def overlap(predicted: Iterable[str], true: Iterable[str]) -> Overlap:
    """Two empty sets agree in full. Otherwise a share of nothing counts as 0."""
    ours, theirs = set(predicted), set(true)
    if not ours or not theirs:
        return Overlap(*[float(ours == theirs)] * 4)
    both = len(ours & theirs)
    return Overlap(
        both / len(ours | theirs), both / len(ours), both / len(theirs), 2 * both / (len(ours) + len(theirs))
    )


def groups(cases: Sequence[Case]) -> list[int]:
    """A number for each case, counted from 0, and shared by those that must be in one split.

    They have the same symptoms, or name the same disease and have the same prescription, or one is named
    as the other's variant, as in an export that was imported again, or a chain of such links joins them.
    """
    first: dict[Hashable, int] = {}
    links, places = [], {case.id: at for at, case in enumerate(cases)}
    for at, case in enumerate(cases):
        links.append((at, first.setdefault(frozenset(case.symptoms), at)))
        if case.id.endswith(VARIANT):
            links.append((at, places.get(case.id.removesuffix(VARIANT), at)))
        if case.disease:
            links.append((at, first.setdefault((case.disease.casefold(), frozenset(case.acupoints)), at)))
    numbers = {at: number for number, members in enumerate(similarity.groups(links)) for at in members}
    return [numbers[at] for at in range(len(cases))]


def augment(cases: Sequence[Case], seed: int, avoid: Collection[Case] = ()) -> list[Case]:
    """The new variants alone: of each long case, one that lacks one or two of the later half of its symptoms.

    None has the very symptoms of one of the cases, or of one to `avoid`, such as those held out.
    """
    taken = {frozenset(case.symptoms) for case in (*cases, *avoid)}
    variants = []
    for case in cases:
        if len(case.symptoms) >= FEWEST_TO_VARY:
            source = random.Random(f"{seed} {case.id}")
            dropped = source.sample(case.symptoms[len(case.symptoms) // 2 :], source.randint(1, 2))
            kept = tuple(symptom for symptom in case.symptoms if symptom not in dropped)
            if frozenset(kept) not in taken:
                taken.add(frozenset(kept))
                variants.append(replace(case, id=case.id + VARIANT, symptoms=kept, variant_of=case.id))
    return variants
