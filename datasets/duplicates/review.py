"""What a manager decides on: each group's keeper, copies and look-alikes, and setting them aside."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import PurePosixPath
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Max, Q, QuerySet, Sum

from datasets.duplicates.threshold import threshold_of
from projects import tallies
from projects.actions.images import Exclusion, exclude, set_excluded
from projects.bulk import batches
from projects.models import Image, ImageName, Project

SHARPER = 1.08
"""Less than this factor is no sharper: saving a picture again changes its measure by a few percent."""
CLEARLY_SHARPER = 1.3
"""Among copies it takes more, since JPEG's blocks and burnt highlights pass for sharpness."""


class Mark(StrEnum):
    KEEPER = auto()
    COPY = auto()
    LOOK_ALIKE = auto()


@dataclass
class Member:
    id: int
    name: str
    width: int
    height: int
    subject: str | None
    excluded: bool
    raters: int
    blur: float
    copy_set: int | None
    is_twin: bool
    mark: Mark = Mark.KEEPER
    like: "Member | None" = None
    """Of a copy, the better one that it repeats. Of a look-alike, the keeper."""


def members(images: QuerySet[Image]) -> dict[int, list[Member]]:
    """By group. The keeper comes first, and each image is followed by its copies."""
    rows = images.exclude(copy_group=None).annotate(raters=Max("targets__rater_count", default=0))
    rows = rows.annotate(is_twin=Q(as_stickered__isnull=False) | Q(as_clean__isnull=False))
    groups: dict[int, list[Member]] = defaultdict(list)
    for row in rows.order_by("pk").values_list(
        "copy_group", "pk", "name", "width", "height", "subject__code", "excluded", "raters",
        "fingerprint__blur", "comparison__copy_set", "is_twin",
    ):  # fmt: skip
        groups[row[0]].append(Member(*row[1:]))
    return {group: _marked(its_members) for group, its_members in groups.items()}


def _best_first(group: list[Member], sharper: float) -> list[Member]:
    """A twin, then the most annotated, the largest, the sharpest and the earliest. Excluded ones come last."""

    def standing(member: Member) -> tuple[bool, bool, int, int]:
        return member.excluded, not member.is_twin, -member.raters, -member.width * member.height

    sharpest = {standing(member): member.blur for member in sorted(group, key=lambda member: -member.blur)}
    stems = {member.id: PurePosixPath(member.name).stem for member in group}
    shortest = min(stems.values(), key=len)

    def rank(member: Member) -> tuple[object, ...]:
        softer = int(math.log(member.blur / sharpest[standing(member)], sharper))
        # "a copy.jpg" and "a (1).jpg" are imported before "a.jpg", but were made from it.
        renamed = stems[member.id] != shortest and shortest in stems[member.id]
        return *standing(member), softer, renamed, member.id

    return sorted(group, key=rank)


def _marked(group: list[Member]) -> list[Member]:
    copy_sets: dict[int, list[Member]] = defaultdict(list)
    for member in group:
        copy_sets[member.copy_set or member.id].append(member)
    ranked = (_best_first(same, CLEARLY_SHARPER) for same in copy_sets.values())
    copies = {same[0].id: same for same in ranked}
    keeper, *look_alikes = _best_first([same[0] for same in copies.values()], SHARPER)
    for member in look_alikes:
        member.mark, member.like = Mark.LOOK_ALIKE, keeper
    for original, *repeats in copies.values():
        for member in repeats:
            member.mark, member.like = Mark.COPY, original
    return [member for original in (keeper, *look_alikes) for member in copies[original.id]]


@tallies.kept
def remaining(project: Project) -> dict[str, int]:
    """How many copies and look-alikes are not excluded."""
    counts = project.images.filter(excluded=False, copy_group__isnull=False).aggregate(
        others=Count("copy_group") - Count("copy_group", distinct=True),
        copies=Count("comparison__copy_set") - Count("comparison__copy_set", distinct=True),
    )
    return {"copies": counts["copies"], "look_alikes": counts["others"] - counts["copies"]}


def report(project: Project) -> dict[str, Any]:
    groups = members(project.images.all()).values()

    def marked(mark: Mark) -> list[str]:
        return sorted(member.name for group in groups for member in group if member.mark == mark)

    return {
        "threshold": threshold_of(project),
        "groups": _names(groups),
        "keepers": sorted(group[0].name for group in groups if not group[0].excluded),
        "copies": marked(Mark.COPY),
        "look_alikes": marked(Mark.LOOK_ALIKE),
        "mixed": _names(group for group in groups if len(subjects(group)) > 1),
        "same_bytes": _same_bytes(project),
    }


def subjects(group: Iterable[Member]) -> list[str]:
    return sorted({member.subject for member in group if member.subject})


def _names(groups: Iterable[list[Member]]) -> list[list[str]]:
    return sorted(sorted(member.name for member in group) for group in groups)


def _same_bytes(project: Project) -> list[list[str]]:
    """Identical files are one image already; this lists the names of those that have several."""
    names: dict[int, list[str]] = defaultdict(list)
    renamed = ImageName.objects.filter(image__project=project).exclude(name=F("image__name"))
    for image, name in ImageName.objects.filter(image__in=renamed.values("image")).values_list(
        "image", "name"
    ):
        names[image].append(name)
    return sorted(sorted(group) for group in names.values() if len(group) > 1)


@transaction.atomic
def exclude_copies(project: Project, look_alikes: bool = False) -> Exclusion:
    project.lock()
    groups = members(project.images.filter(excluded=False)).values()
    spare = [member.id for group in groups for member in _spare(group, look_alikes)]
    done = [exclude(Image.objects.filter(pk__in=ids), as_copy=True) for ids in batches(spare)]
    return Exclusion(sum(part.excluded for part in done), sum(part.annotated for part in done))


def previews(project: Project) -> dict[str, Exclusion]:
    """What `exclude_copies` would do, without and with the look-alikes."""
    return _previews(project, _work_on_groups(project)["edits"])


@tallies.summed
def _work_on_groups(project: Project, part: tallies.Part) -> Iterable[dict[str, Any]]:
    return part.of(project.targets.filter(image__copy_group__isnull=False)).annotate(edits=Sum("changes"))


@tallies.kept
def _previews(project: Project, _edits: int) -> dict[str, Exclusion]:
    """Work on an image may make it the keeper, so it is counted again after any."""
    groups = members(project.images.filter(excluded=False)).values()

    def preview(look_alikes: bool) -> Exclusion:
        spare = [member for group in groups for member in _spare(group, look_alikes)]
        return Exclusion(len(spare), sum(member.raters > 0 for member in spare))

    return {"copies": preview(False), "look_alikes": preview(True)}


def _spare(group: list[Member], look_alikes: bool) -> Iterable[Member]:
    """An image of another subject is another person, or a wrong label. Each subject keeps its best."""
    kept = {group[0].subject, None}
    for member in group[1:]:
        if member.mark == Mark.COPY and member.like:
            spare = member.subject in (None, member.like.subject)
        else:
            spare = look_alikes and member.subject in kept
        if spare and not member.is_twin:
            yield member
        else:
            kept.add(member.subject)


@transaction.atomic
def keep_instead(image: Image) -> Exclusion:
    """Bring an excluded image back, and exclude the one that was kept in its place."""
    image.project.lock()
    images = image.project.images.filter(copy_group=image.copy_group_id)
    group = members(images).get(image.copy_group_id or 0, [])
    member = next((member for member in group if member.id == image.pk), None)
    if not member or not member.excluded:  # a second click, or a page that is out of date
        return Exclusion(0, 0)
    kept = member.like if member.like and not member.like.excluded else group[0]
    done = exclude(images.filter(pk=kept.id, excluded=False), as_copy=image.excluded_as_copy)
    set_excluded(images.filter(pk=image.pk), False)
    return done


def bring_back_copies(project: Project) -> int:
    """Undo `exclude_copies`. What a manager excluded in any other way stays so."""
    return set_excluded(project.images.filter(excluded_as_copy=True), False)
