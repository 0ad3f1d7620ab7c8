"""Finding copies and look-alikes by SSIM, and setting them aside."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F, Max, QuerySet
from django.utils.translation import gettext as _

from acumark import similarity
from datasets.models import Fingerprint, SimilarPair
from projects.actions.images import set_excluded
from projects.bulk import batches, update_rows
from projects.jobs.progress import Progress
from projects.models import CopyGroup, Image, ImageName, Project


def find_copies(project: Project, progress: Progress) -> dict[str, Any]:
    compare_new_images(project, progress)
    return {"groups": named_groups(project), "same_bytes": _same_bytes(project)}


def compare_new_images(project: Project, progress: Progress) -> None:
    """Compare the images that have not been compared with all others, and bring the groups up to date."""
    fingerprints = Fingerprint.objects.filter(image__project=project)
    if not fingerprints.filter(compared=False).exists():
        return
    progress.begin(_("Comparing images"))
    ids, new, pixels = [], [], bytearray()
    for pk, compared, data in (
        fingerprints.order_by("pk").values_list("pk", "compared", "pixels").iterator(2000)
    ):
        ids.append(pk)
        new.append(not compared)
        pixels += data
    thumbnails = np.frombuffer(pixels, np.uint8).reshape(-1, similarity.SIZE, similarity.SIZE)
    for batch in batches(similarity.similar_pairs(thumbnails, new=np.array(new), progress=progress.report)):
        pairs = (SimilarPair(first_id=ids[i], second_id=ids[j], score=score) for i, j, score in batch)
        SimilarPair.objects.bulk_create(pairs, ignore_conflicts=True)
    _regroup(project)
    for done in batches(pk for pk, is_new in zip(ids, new, strict=True) if is_new):
        Fingerprint.objects.filter(pk__in=done).update(compared=True)


@transaction.atomic
def _regroup(project: Project) -> None:
    project.lock()
    stored: dict[int, list[int]] = defaultdict(list)
    for pk, group in project.images.exclude(copy_group=None).order_by("pk").values_list("pk", "copy_group"):
        stored[group].append(pk)
    pairs = SimilarPair.objects.filter(first__project=project).values_list("first", "second")
    unchanged = {tuple(members) for members in stored.values()}
    changed = [members for members in similarity.groups(pairs.iterator()) if tuple(members) not in unchanged]
    groups = CopyGroup.objects.bulk_create(CopyGroup(project=project) for _members in changed)
    moved = [
        Image(pk=pk, copy_group=group)
        for group, members in zip(groups, changed, strict=True)
        for pk in members
    ]
    update_rows(moved, ["copy_group"])
    project.copy_groups.filter(images=None).delete()


def named_groups(project: Project) -> list[list[str]]:
    groups: dict[int, list[str]] = defaultdict(list)
    for group, name in project.images.exclude(copy_group=None).values_list("copy_group", "name"):
        groups[group].append(name)
    return sorted(map(sorted, groups.values()))


def _same_bytes(project: Project) -> list[list[str]]:
    """Identical files are one image already; this lists the names of those that have several."""
    names: dict[int, list[str]] = defaultdict(list)
    renamed = ImageName.objects.filter(image__project=project).exclude(name=F("image__name"))
    for image, name in ImageName.objects.filter(image__in=renamed.values("image")).values_list(
        "image", "name"
    ):
        names[image].append(name)
    return sorted(sorted(group) for group in names.values() if len(group) > 1)


def best_first(images: QuerySet[Image]) -> QuerySet[Image]:
    """The one to keep of a group comes first: the most annotated, then the largest, then the earliest."""
    ranked = images.annotate(raters=Max("targets__rater_count"), area=F("width") * F("height"))
    return ranked.order_by("excluded", "-raters", "-area", "pk")


def keep_one_of_each(groups: Iterable[CopyGroup] | QuerySet[CopyGroup]) -> int:
    """Exclude all but the best image of each group, and say how many that was."""
    kept: dict[int, int] = {}
    members = best_first(Image.objects.filter(copy_group__in=groups, excluded=False)).values_list(
        "copy_group", "pk"
    )
    others = [pk for group, pk in members if kept.setdefault(group, pk) != pk]
    return sum(set_excluded(Image.objects.filter(pk__in=ids), True) for ids in batches(others))
