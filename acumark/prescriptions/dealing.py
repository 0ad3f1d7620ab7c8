"""Dealing cases into splits, so that no group is in two, in this release or between it and earlier ones."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from acumark import splits
from acumark.prescriptions.cases import Case, groups

Placed = tuple[Case, int]
"""With its split, as an index into `splits.SPLITS`."""


def deal(
    cases: Sequence[Case], earlier: Sequence[Placed], ratios: Sequence[float], seed: int
) -> list[int | None]:
    """Each case's split, or None for one that would link two.

    `earlier` are the cases of earlier releases, as they were then. A case keeps the split of its id.
    """
    homes, present = {case.id: split for case, split in earlier}, set(cases)
    placed = [(case, homes.get(case.id)) for case in cases]
    placed += [(case, split) for case, split in earlier if case not in present]
    numbers, reached = _reach(placed)
    if torn := {at for at, number in enumerate(numbers) if len(reached[number]) > 1}:
        left_out = _linking({at: placed[at] for at in sorted(torn)})
        kept = [at for at in range(len(placed)) if at not in left_out]
        numbers, reached = _reach([placed[at] for at in kept])
    else:
        kept = list(range(len(placed)))
    group_of = {at: number for at, number in zip(kept, numbers, strict=True) if at < len(cases)}
    sizes = Counter(group_of.values())
    fixed = [min(reached[number], default=None) for number in sizes]
    dealt = dict(zip(sizes, splits.assign(list(sizes.values()), fixed, ratios, seed), strict=True))
    return [dealt[group_of[at]] if at in group_of else None for at in range(len(cases))]


def _reach(placed: Sequence[tuple[Case, int | None]]) -> tuple[list[int], dict[int, set[int]]]:
    """Each one's group, and the splits that each group has been in."""
    numbers, reached = groups([case for case, _split in placed]), defaultdict(set)
    for number, (_case, split) in zip(numbers, placed, strict=True):
        if split is not None:
            reached[number].add(split)
    return numbers, reached


def _linking(torn: dict[int, tuple[Case, int | None]]) -> set[int]:
    """Models have seen the training cases, so those stay.

    A case of val or test stays unless it is linked to an earlier split, and a new one only if it joins train.
    """

    def reaching_only(split: int, among: list[int]) -> set[int]:
        numbers, reached = _reach([torn[at] for at in among])
        return {at for at, number in zip(among, numbers, strict=True) if reached[number] == {split}}

    kept, so_far = set[int](), list[int]()
    for turn in range(len(splits.SPLITS)):
        so_far += [at for at, (_case, split) in torn.items() if split == turn]
        kept |= reaching_only(turn, so_far)
    new = [at for at, (_case, split) in torn.items() if split is None]
    return torn.keys() - kept - reaching_only(0, [*kept, *new])
