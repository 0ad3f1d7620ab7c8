"""Which split, and which fold, each image of a release goes to."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext as _

from acumark import similarity, splits
from acumark.errors import Refusal
from datasets.models import ReleaseItem
from projects.bulk import batches
from projects.models import Image, Project, Subject

TEST = splits.SPLITS.index("test")
SPLIT_NUMBERS = {name: number for number, name in enumerate(splits.SPLITS)}


@dataclass(frozen=True)
class Options:
    split: str = splits.DEFAULT_RATIOS
    seed: int = 0
    resplit: bool = False
    """Forget where earlier releases put everyone."""
    stratify: str = ""
    folds: int | None = None
    scope: str = Subject.Scope.INTERNAL.value
    """`shared` takes only those who have consented to that."""

    def __post_init__(self) -> None:
        splits.check_folds(self.folds)
        if self.scope not in Subject.Scope.values:
            raise Refusal(_("A release's scope is “internal” or “shared”."))
        if self.ratios[TEST] == 1 and self.folds:
            raise Refusal(_("Folds divide train and val, so one of those needs a share."))

    @property
    def ratios(self) -> tuple[float, ...]:
        return splits.parse_ratios(self.split)


class Member(NamedTuple):
    pk: int
    subject: int | None
    code: str
    copies: int | None
    home: int | None = None
    """The split, or the fold from 0, in which the image was released before."""
    subject_home: int | None = None
    clean_twin: int | None = None

    @property
    def person(self) -> int:
        return self.subject or -self.pk


class Unit(NamedTuple):
    """Images that stay together, and where they must stay."""

    images: list[int]
    home: int | None


class Place(NamedTuple):
    split: str
    fold: int | None


def members_of(images: QuerySet[Image]) -> dict[int, Member]:
    fields = (
        "pk",
        "subject",
        "subject__code",
        "copy_group",
        "split",
        "subject__split",
        "as_stickered__clean_photo",
    )
    return {
        pk: Member(pk, subject, code or "", copies, SPLIT_NUMBERS.get(own), SPLIT_NUMBERS.get(subjects), twin)
        for pk, subject, code, copies, own, subjects, twin in images.values_list(*fields).iterator()
    }


def plan(
    project: Project,
    members: Mapping[int, Member],
    sizes: Mapping[int, int],
    strata: Mapping[int, int],
    options: Options,
) -> dict[int, Place]:
    """The place of each image in `sizes`, which counts its targets. One that would link two places has none.

    `members` are all the project's images: a copy that is left out may be all that shows two subjects to be one.
    """

    def deal(units: Sequence[Unit], ratios: Sequence[float]) -> dict[int, int]:
        table = np.zeros((len(units), max(strata.values(), default=0) + 1))
        for row, unit in zip(table, units, strict=True):
            for pk in unit.images:
                row[strata.get(pk, 0)] += sizes[pk]
        dealt = splits.assign(table, [unit.home for unit in units], ratios, options.seed)
        return {pk: place for unit, place in zip(units, dealt, strict=True) for pk in unit.images}

    if options.resplit:
        members = _with_homes(members, {}, {})
    units, fold_units = _among(_units(members), sizes), []
    if options.folds:
        earlier = ({}, {}) if options.resplit else _earlier_folds(project, options.folds)
        fold_units = _units(_with_homes(members, *earlier))
        held_out = [unit for unit in units if unit.home == TEST]
        units = _among(units, {pk for unit in fold_units + held_out for pk in unit.images})
    split_of, fold_of = deal(units, options.ratios), {}
    if options.folds and split_of:
        fold_units = _among(fold_units, {pk for pk, split in split_of.items() if split != TEST})
        if len(fold_units) < options.folds:
            message = _("{folds} folds need as many subjects outside the test set. There are {count}.")
            raise Refusal(message.format(folds=options.folds, count=len(fold_units)))
        fold_of = deal(fold_units, [1 / options.folds] * options.folds)
    return {
        pk: Place(splits.SPLITS[split], fold_of[pk] + 1 if pk in fold_of else None)
        for pk, split in split_of.items()
    }


def remember(
    project: Project, members: Mapping[int, Member], places: Mapping[int, Place], afresh: bool
) -> None:
    if afresh:
        project.images.update(split="")
        project.subjects.update(split="")
    for split in splits.SPLITS:
        for ids in batches(pk for pk, place in places.items() if place.split == split):
            Image.objects.filter(pk__in=ids, split="").update(split=split)
            subjects = {subject for pk in ids if (subject := members[pk].subject)}
            Subject.objects.filter(pk__in=subjects, split="").update(split=split)


def linking(project: Project) -> list[int]:
    """The images that a release would leave out for linking two splits. It reads only those that could."""
    moved = ~Q(split="") & ~Q(split=F("subject__split"))
    tied = project.images.filter(Q(copy_group__isnull=False) | moved, subject__isnull=False)
    members = members_of(
        project.images.filter(Q(copy_group__isnull=False) | Q(subject__in=tied.values("subject")))
    )
    return sorted(members.keys() - {pk for unit in _units(members) for pk in unit.images})


def _earlier_folds(project: Project, count: int) -> tuple[dict[int, int], dict[str, int]]:
    """By image and by subject, from the releases with this many folds since the last that was split anew."""
    alike = []
    for pk, folds, resplit in project.releases.values_list("pk", "facts__folds", "facts__resplit"):
        if folds == count:
            alike.append(pk)
        if resplit:
            break
    items = ReleaseItem.objects.filter(release__in=alike).exclude(fold=None)
    images, subjects = {}, {}
    for image, subject, fold in items.values_list("image", "subject", F("fold") - 1).distinct().iterator():
        images[image] = fold
        if subject:
            subjects[subject] = fold
    return images, subjects


def _with_homes(
    members: Mapping[int, Member], images: Mapping[int, int], subjects: Mapping[str, int]
) -> dict[int, Member]:
    return {
        pk: member._replace(home=images.get(pk), subject_home=subjects.get(member.code))
        for pk, member in members.items()
    }


def _units(members: Mapping[int, Member]) -> list[Unit]:
    linked = similarity.groups(_links(members.values()))
    return [unit for ids in linked for unit in _parts([members[pk] for pk in ids])]


def _among(units: Iterable[Unit], wanted: Container[int]) -> list[Unit]:
    return [Unit(ids, unit.home) for unit in units if (ids := [pk for pk in unit.images if pk in wanted])]


def _links(members: Iterable[Member]) -> Iterable[tuple[int, int]]:
    first: dict[tuple[str, int], int] = {}
    for member in members:
        yield member.pk, member.pk
        twins = member.clean_twin or member.pk
        for kind, value in (("subject", member.subject), ("copies", member.copies), ("twins", twins)):
            if value is not None:
                yield member.pk, first.setdefault((kind, value), member.pk)


def _most_exposed(homes: Iterable[int | None]) -> int | None:
    """What has once been trained on can never again be tested on. Of folds, the lowest wins."""
    return min((home for home in homes if home is not None), default=None)


def _parts(linked: list[Member]) -> list[Unit]:
    """Linked images as one unit or, where they reach into several homes, those that clearly belong to one."""
    taken = {home for member in linked for home in (member.home, member.subject_home)} - {None}
    if len(taken) <= 1:
        return [Unit([member.pk for member in linked], _most_exposed(taken))]
    people: dict[int, int | None] = {}
    copies: dict[int, list[Member]] = defaultdict(list)
    for member in linked:
        people[member.person] = _most_exposed([people.get(member.person), member.home, member.subject_home])
        copies[member.copies or -member.pk].append(member)
    parts: dict[int, list[int]] = defaultdict(list)
    for group in copies.values():
        released = _most_exposed(member.home for member in group)
        wanted = {home for member in group for home in (member.home, people[member.person])} - {None}
        for member in group:
            home = people[member.person]
            # A test subject who turns out to have been trained on can neither stay nor move.
            if home is None or member.subject_home not in (None, home):
                continue
            # No image changes its home, and a new one goes in only if none of its copies belongs elsewhere.
            if wanted == {home} if member.home is None else member.home == home == released:
                parts[home].append(member.pk)
    return [Unit(ids, home) for home, ids in sorted(parts.items())]
