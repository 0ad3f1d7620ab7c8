"""Which split each image of a release goes to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from acumark import similarity, splits
from projects.bulk import batches
from projects.models import Image, Project, Subject


class Member(NamedTuple):
    pk: int
    subject: int | None
    copies: int | None
    split: str
    subject_split: str | None


def plan(project: Project, sizes: Mapping[int, int], ratios: Sequence[float], seed: int) -> dict[int, str]:
    """The split of each image in `sizes`, which counts its targets.

    Images of one subject or one group of copies stay together, and where an earlier release put them.
    An image that would join two splits has no entry.
    """
    rows = project.images.order_by("pk").values_list("pk", "subject", "copy_group", "split", "subject__split")
    members = {row[0]: Member(*row) for row in rows.iterator()}
    units: list[list[int]] = []
    fixed: list[int | None] = []
    # Images outside the release link others too: a copy may be all that shows two subjects to be one.
    for linked in similarity.groups(_links(members.values())):
        for ids, split in _parts([members[pk] for pk in linked]):
            if included := [pk for pk in ids if pk in sizes]:
                units.append(included)
                fixed.append(splits.SPLITS.index(split) if split else None)
    dealt = splits.assign([sum(sizes[pk] for pk in unit) for unit in units], fixed, ratios, seed)
    return {pk: splits.SPLITS[split] for unit, split in zip(units, dealt, strict=True) for pk in unit}


def remember(chosen: Mapping[int, str]) -> None:
    for split in splits.SPLITS:
        for ids in batches(pk for pk, its_split in chosen.items() if its_split == split):
            Image.objects.filter(pk__in=ids, split="").update(split=split)
            Subject.objects.filter(images__in=ids, split="").update(split=split)


def _links(members: Iterable[Member]) -> Iterable[tuple[int, int]]:
    first: dict[tuple[str, int], int] = {}
    for member in members:
        yield member.pk, member.pk
        for kind, value in (("subject", member.subject), ("copies", member.copies)):
            if value is not None:
                yield member.pk, first.setdefault((kind, value), member.pk)


def _earlier(members: Iterable[Member]) -> set[str]:
    return {split for member in members for split in (member.split, member.subject_split) if split}


def _parts(linked: list[Member]) -> list[tuple[list[int], str | None]]:
    """Linked images as one part, or, where they reach into several splits, those that clearly belong to one."""
    if len(taken := _earlier(linked)) <= 1:
        return [([member.pk for member in linked], next(iter(taken), None))]
    copies: dict[int | None, list[Member]] = defaultdict(list)
    for member in linked:
        copies[member.copies].append(member)
    parts: dict[str, list[int]] = defaultdict(list)
    for member in linked:
        own = _earlier([member])
        group = copies[member.copies] if member.copies else [member]
        # What was released stays; of the rest, nothing whose copies lie in another split goes in.
        rivals = _earlier(other._replace(subject_split=None) if member.split else other for other in group)
        if len(own) == 1 and rivals <= own:
            parts[own.pop()].append(member.pk)
    return [(ids, split) for split, ids in parts.items()]
