"""The search for copies. Each step stores what it finds and skips what is stored, so it can stop anywhere."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import numpy as np
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from acumark import images, similarity
from acumark.errors import Refusal
from acumark.points import Pixels
from acumark.similarity import detail, edits
from datasets.duplicates import slices
from datasets.duplicates.threshold import LOWEST, threshold_of
from datasets.models import Comparison, Fingerprint, SimilarPair
from projects import storage, tallies
from projects.bulk import batches, update_rows
from projects.jobs import chunks
from projects.jobs.progress import Progress
from projects.models import CopyGroup, HiddenImage, Image, Project, Twin

COPY_FLOOR = 0.9
"""A pair that scores less is no copy, and is spared the finer look."""
RESIZED = 0.7
"""A slight crop leaves more than this share of the pixels."""
LEAST_CHUNK = 200


def run(project: Project, progress: Progress) -> None:
    """Compare what is new with all the rest, and bring the groups up to date."""
    threshold = threshold_of(project)
    slices.link_copies(project)
    prints = Fingerprint.objects.filter(image__project=project, image__slice=None)
    if prints.exclude(image__comparison__threshold=threshold).exists():
        ids, thumbnails = load_thumbnails(prints)
        searched = dict(Comparison.objects.filter(image__project=project).values_list("pk", "threshold"))
        _align_all(project, ids, thumbnails, [pk for pk in ids if pk not in searched], progress)
        _pair(ids, thumbnails, [searched.get(pk) != threshold for pk in ids], threshold, progress)
    _look_closer_at_all(project, threshold, progress)
    _regroup(project)


def load_thumbnails(prints: QuerySet[Fingerprint]) -> tuple[list[int], Pixels]:
    ids, pixels = [], bytearray()
    for pk, data in prints.order_by("pk").values_list("pk", "pixels").iterator(2000):
        ids.append(pk)
        pixels += data
    return ids, np.frombuffer(pixels, np.uint8).reshape(-1, similarity.SIZE, similarity.SIZE)


def _links(project: Project, threshold: float) -> QuerySet[SimilarPair]:
    """Twins are meant to look alike."""
    pairs = SimilarPair.objects.filter(first__project=project, score__gte=threshold)
    twins = Twin.objects.filter(
        Q(stickered=OuterRef("first"), clean_photo=OuterRef("second"))
        | Q(stickered=OuterRef("second"), clean_photo=OuterRef("first"))
    )
    return pairs.filter(~Exists(twins)) if project.twins.exists() else pairs


def _align_all(
    project: Project, ids: Sequence[int], thumbnails: Pixels, new: Sequence[int], progress: Progress
) -> None:
    """What this finds holds at any threshold, so it is done once for each image."""
    if not new:
        return
    progress.begin(_("Looking for mirrored and cropped copies"), len(new))
    # Each chunk reads and indexes all the earlier thumbnails, so it must be a fair share of them.
    parts = chunks.split(new, progress, max(LEAST_CHUNK, len(ids) // 50), len(new))
    here = partial(_align, ids, thumbnails, progress)
    list(chunks.spread(project, progress, align, ({"new": part} for part in parts), here))


def align(project: Project, progress: Progress, new: Sequence[int]) -> None:
    earlier = Fingerprint.objects.filter(image__project=project, image__slice=None, pk__lte=max(new))
    _align(*load_thumbnails(earlier), progress, new)


def _align(ids: Sequence[int], thumbnails: Pixels, progress: Progress, new: Sequence[int]) -> None:
    def counted() -> Iterator[tuple[int, list[edits.Match]]]:
        places = np.flatnonzero(np.isin(ids, new))
        for found in edits.matches(thumbnails[: places.max(initial=0) + 1], places):
            yield found
            progress.advance()

    for batch in batches(counted()):
        pairs = [
            SimilarPair(
                first_id=ids[match.earlier],
                second_id=ids[at],
                score=match.score,
                mirrored=match.mirrored,
                warp=match.warp.round(5).tolist(),
                is_copy=None if match.score >= COPY_FLOOR else False,
            )
            for at, matches in batch
            for match in matches
            if match.score >= LOWEST
        ]
        done = [
            Comparison(pk=ids[at], closest=matches[0].score if matches else None) for at, matches in batch
        ]
        with transaction.atomic():
            SimilarPair.objects.bulk_create(pairs, ignore_conflicts=True)
            Comparison.objects.bulk_create(done, ignore_conflicts=True)


def _pair(
    ids: Sequence[int], thumbnails: Pixels, new: Sequence[bool], threshold: float, progress: Progress
) -> None:
    progress.begin(_("Comparing images"))
    found = similarity.similar_pairs(thumbnails, threshold, np.array(new), progress.report, similarity.score)
    for batch in batches(found):
        pairs = (SimilarPair(first_id=ids[i], second_id=ids[j], score=score) for i, j, score in batch)
        SimilarPair.objects.bulk_create(pairs, ignore_conflicts=True)
        progress.advance(0)  # a crowd can keep one step busy for long, and the worker may want to stop
    for done in batches(pk for pk, is_new in zip(ids, new, strict=True) if is_new):
        Comparison.objects.filter(pk__in=done).update(threshold=threshold)


def _look_closer_at_all(project: Project, threshold: float, progress: Progress) -> None:
    waiting = _links(project, threshold).filter(is_copy=None)
    later = list(waiting.order_by("second").values_list("second", flat=True).distinct())
    if not later:
        return
    progress.begin(_("Telling copies from look-alikes"), len(later))
    parts = chunks.split(later, progress, LEAST_CHUNK // 4, 2000)
    tasks = ({"threshold": threshold, "later": part} for part in parts)
    list(chunks.spread(project, progress, look_closer, tasks))


def look_closer(project: Project, progress: Progress, threshold: float, later: Sequence[int]) -> None:
    waiting = _links(project, threshold).filter(is_copy=None)
    grey = lru_cache(256)(_grey)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for ids in batches(later, 50):
            pairs = list(waiting.filter(second__in=ids).select_related("first", "second"))
            by_image = defaultdict(list)
            for pair in sorted(pairs, key=lambda pair: (-pair.score, pair.first_id)):
                by_image[pair.second_id].append(pair)
            list(pool.map(lambda its_pairs: _judge(its_pairs, grey), by_image.values()))
            update_rows(pairs, ["is_copy"])
            progress.advance(len(ids))


def _judge(pairs: Sequence[SimilarPair], grey: Callable[[str], Pixels]) -> None:
    """One original is enough: a tiny copy could pass for several frames, and make them copies of each other."""
    found = False
    for pair in pairs:
        try:
            pair.is_copy = not found and _is_copy(grey(pair.first.path), grey(pair.second.path), pair)
        except (FileNotFoundError, Refusal):  # a lost or damaged file must not hold up releases
            pair.is_copy = False
        found |= pair.is_copy


def _is_copy(first: Pixels, second: Pixels, pair: SimilarPair) -> bool:
    smaller, larger = sorted(image.width * image.height for image in (pair.first, pair.second))
    resized = smaller < RESIZED * larger
    return detail.difference(first, second, pair.mirrored, np.array(pair.warp), resized).is_copy


def _grey(path: str) -> Pixels:
    return np.asarray(images.decode(storage.read(path), detail.SIDE).picture.convert("L"))


def _regroup(project: Project) -> None:
    # Reading takes seconds in a large project, so it is done before the lock, and again if it went stale.
    while True:
        state = _state(project)
        links = _links(project, state[0]).values_list("first", "second")
        hidden = HiddenImage.objects.values(
            "pk"
        )  # withdrawn: their copies are wanted, but no page may show them
        groups = similarity.groups(links.exclude(first__in=hidden).exclude(second__in=hidden).iterator())
        copy_sets = similarity.groups(links.filter(is_copy=True).iterator())
        with transaction.atomic():
            project.lock()
            if _state(project) == state:
                _store_groups(project, groups)
                _store_copy_sets(project, copy_sets)
                tallies.stamp_project(project.pk)  # an export may search too, and is no change
                return


def _state(project: Project) -> tuple[float, int, int]:
    """Changes whenever the groups may."""
    pairs = SimilarPair.objects.filter(first__project=project)
    return threshold_of(project), pairs.count(), pairs.filter(is_copy=True).count()


def _store_groups(project: Project, groups: Sequence[list[int]]) -> None:
    stored: dict[int, list[int]] = defaultdict(list)
    for pk, group in project.images.exclude(copy_group=None).order_by("pk").values_list("pk", "copy_group"):
        stored[group].append(pk)
    stale = {tuple(members): group for group, members in stored.items()}
    changed = [members for members in groups if stale.pop(tuple(members), None) is None]
    for ids in batches(stale.values()):
        CopyGroup.objects.filter(pk__in=ids).delete()
    rows = CopyGroup.objects.bulk_create(CopyGroup(project=project) for _members in changed)
    moved = [
        Image(pk=pk, copy_group=row) for row, members in zip(rows, changed, strict=True) for pk in members
    ]
    update_rows(moved, ["copy_group"])


def _store_copy_sets(project: Project, copy_sets: Sequence[list[int]]) -> None:
    wanted = {pk: members[0] for members in copy_sets for pk in members}
    rows = Comparison.objects.filter(image__project=project).exclude(copy_set=None)
    stored = dict(rows.values_list("pk", "copy_set"))
    changed = [pk for pk in wanted | stored if wanted.get(pk) != stored.get(pk)]
    update_rows([Comparison(pk=pk, copy_set=wanted.get(pk)) for pk in changed], ["copy_set"])
