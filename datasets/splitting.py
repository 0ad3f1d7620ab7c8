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
    split: str = ""
    subject_split: str | None = None

    @property
    def person(self) -> int:
        return self.subject or -self.pk


def plan(
    project: Project, sizes: Mapping[int, int], ratios: Sequence[float], seed: int, afresh: bool = False
) -> dict[int, str]:
    """The split of each image in `sizes`, which counts its targets.

    Images of one subject or one group of copies stay together and, unless `afresh`, where an earlier release
    put them. An image that would join two splits has no entry.
    """
    rows = project.images.order_by("pk").values_list("pk", "subject", "copy_group", "split", "subject__split")
    members = {row[0]: Member(*row[:3]) if afresh else Member(*row) for row in rows.iterator()}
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


def remember(project: Project, chosen: Mapping[int, str], afresh: bool = False) -> None:
    if afresh:
        project.images.update(split="")
        project.subjects.update(split="")
    for split in splits.SPLITS:
        for ids in batches(pk for pk, its_split in chosen.items() if its_split == split):
            Image.objects.filter(pk__in=ids).exclude(split=split).update(split=split)
            Subject.objects.filter(images__in=ids).exclude(split=split).update(split=split)


def _links(members: Iterable[Member]) -> Iterable[tuple[int, int]]:
    first: dict[tuple[str, int], int] = {}
    for member in members:
        yield member.pk, member.pk
        for kind, value in (("subject", member.subject), ("copies", member.copies)):
            if value is not None:
                yield member.pk, first.setdefault((kind, value), member.pk)


def _most_exposed(taken: Iterable[str | None]) -> str | None:
    """What has once been trained on can never again be tested on."""
    return min(filter(None, taken), key=splits.SPLITS.index, default=None)


def _parts(linked: list[Member]) -> list[tuple[list[int], str | None]]:
    """Linked images as one part or, where they reach into several splits, those that clearly belong to one."""
    taken = {split for member in linked for split in (member.split, member.subject_split) if split}
    if len(taken) <= 1:
        return [([member.pk for member in linked], _most_exposed(taken))]
    people: dict[int, str | None] = {}
    copies: dict[int, list[Member]] = defaultdict(list)
    for member in linked:
        people[member.person] = _most_exposed([people.get(member.person), member.split, member.subject_split])
        copies[member.copies or -member.pk].append(member)
    parts: dict[str, list[int]] = defaultdict(list)
    for group in copies.values():
        released = _most_exposed(member.split for member in group)
        wanted = {split for member in group for split in (member.split, people[member.person]) if split}
        for member in group:
            # No image changes its split, and a new one goes in only if none of its copies belongs elsewhere.
            home = people[member.person]
            if home and (member.split == home == released if member.split else wanted == {home}):
                parts[home].append(member.pk)
    return [(ids, split) for split, ids in parts.items()]
