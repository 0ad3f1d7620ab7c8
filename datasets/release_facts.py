"""The figures on a release's card. Model teams read them, so they name nobody."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, Q

from acumark import splits, strata
from acumark.agreement import figures as why
from acumark.agreement.distances import EVERY, Pairs, Summariser
from acumark.points import OCCLUDED, Origin, from_bytes, placed
from acumark.ratings import starts
from annotate.models import Annotation, Decision, Rater
from annotate.ratings import Loaded
from datasets import release_regions
from datasets.candidates import Candidate
from datasets.splitting import Member, Place
from projects.bulk import batches
from projects.models import Project

MAX_VALUES, MAX_VALUE_LENGTH = 12, 40
USUAL_ATTRIBUTES = (
    "sex, gender, age, age group, age_group, height, weight, bmi, skin tone, skin_tone, skin type, skin_type, "
    "fitzpatrick, side, hand, handedness, view, pose, posture, camera, device, lighting, "
    "性别, 年龄, 年龄段, 身高, 体重, 肤色, 侧别, 左右, 视角, 体位, 姿势, 相机, 设备, 光照"
)
"""Any other attribute may hold names or notes, and is on the card only if the manager asks for it."""
USUAL_GROUPS = ("experts", "trainees")


class Entry(NamedTuple):
    """A target that goes in."""

    content: Candidate
    member: Member
    place: Place


def counts(entries: Sequence[Entry], folds: int | None) -> dict[str, Any]:
    by_split, by_fold = defaultdict(list), defaultdict(list)
    for entry in entries:
        by_split[entry.place.split].append(entry)
        by_fold[entry.place.fold].append(entry)
    return {
        **_sizes(entries),
        "splits": {split: _sizes(by_split[split]) for split in splits.SPLITS},
        "fold_sizes": [_sizes(by_fold[fold]) for fold in range(1, (folds or 0) + 1)],
        "without_subject": len({entry.member.pk for entry in entries if not entry.member.subject}),
        "with_scale": len({entry.member.pk for entry in entries if entry.content.mm_per_px}),
        "disputed": sum(entry.content.disputed for entry in entries),
        "unreviewed": sum(entry.content.unreviewed for entry in entries),
    }


def _sizes(entries: Sequence[Entry]) -> dict[str, int]:
    subjects = {entry.member.subject for entry in entries} - {None}
    images = {entry.member.pk for entry in entries}
    return {"targets": len(entries), "images": len(images), "subjects": len(subjects)}


def measure(project: Project, entries: Sequence[Entry], blind: Loaded, stratify: str) -> dict[str, Any]:
    """`blind` holds the raters' blind work: all of it, or in a large project that on a sample of the targets."""
    targets = {entry.content.target for entry in entries}
    agreement, by_point, by_rater = _agreement(blind, list(targets))
    decided = Decision.objects.filter(target__project=project, current=True).values_list("target", flat=True)
    return {
        "agreement": agreement,
        "points": _points(project.scheme.names, entries, by_point),
        **release_regions.facts(blind, list(targets), (entry.content.regions for entry in entries)),
        **_work(project, targets, by_rater),
        "decided": len(targets.intersection(decided)),
        "duplicates": _duplicates(project, entries),
        "balance": _balance(entries, stratify, project.card_attributes),
    }


def _agreement(
    blind: Loaded, targets: list[int]
) -> tuple[dict[str, Any], list[float | None], dict[int, float | None]]:
    """The headline figures, and the mean distance between raters by point and by rater's id."""
    ratings = blind.ratings.take(np.isin(blind.target_ids, targets)[blind.ratings.target])
    inter_rows, intra_rows = ratings.inter_pairs(), ratings.intra_pairs()
    compared = np.unique(ratings.target[np.concatenate([inter_rows[0], intra_rows[0]])])
    in_mm = bool(len(compared)) and not np.isnan(blind.mm_per_px[compared]).any()
    if in_mm:
        ratings = replace(ratings, xy=ratings.xy * blind.mm_per_px[ratings.target, None])
    length, subjects = np.full(len(blind.target_ids), np.nan), np.zeros(len(blind.target_ids), np.intp)
    if len(compared):
        length[ratings.target[starts(ratings.target)]] = ratings.target_lengths(blind.scheme.normalising_pair)
    subjects[compared] = np.unique(blind.subjects[compared], return_inverse=True)[1]
    inter, intra = Pairs.of(ratings, *inter_rows), Pairs.of(ratings, *intra_rows)
    assisted = ratings.assisted()
    alone = ~assisted[inter_rows[0]] & ~assisted[inter_rows[1]]
    summariser = Summariser(subjects, length, in_mm)

    def summary(pairs: Pairs, rows: Any = EVERY) -> dict[str, Any] | None:
        found = summariser.summarise(pairs, {0: (rows, EVERY)}, why.NO_SECOND_RATER)[0]
        wanted = ("count", "mean", "interval", "median", "share")
        return {key: _rounded(found[key]) for key in wanted} if found["count"] else None

    headline = {
        "unit": "mm" if in_mm else "px",
        "targets": len(compared),
        "inter": summary(inter),
        "intra": summary(intra),
        "unassisted": None if alone.all() else summary(inter, alone),
    }
    by_rater = {
        rater.pk: _mean(inter.distances[inter.involving(at)]) for at, rater in enumerate(blind.raters)
    }
    return headline, [_mean(column) for column in inter.distances.T], by_rater


def _mean(distances: np.ndarray) -> float | None:
    return None if np.isnan(distances).all() else _rounded(np.nanmean(distances))


def _rounded(value: Any) -> Any:
    """The last digits may differ between machines, and they would change the checksum."""
    return None if value is None else np.round(value, 4).tolist()


def _points(
    names: Sequence[str], entries: Sequence[Entry], inter: list[float | None]
) -> list[dict[str, Any]]:
    totals = np.zeros((2, len(names)), int)
    for batch in batches(entries):
        points = from_bytes(b"".join(entry.content.points for entry in batch)).reshape(
            len(batch), len(names), 3
        )
        totals += [placed(points).sum(axis=0), (points[..., 2] == OCCLUDED).sum(axis=0)]
    return [
        {"name": name, "placed": count, "occluded": occluded, "inter": mean}
        for name, count, occluded, mean in zip(names, *totals.tolist(), inter, strict=True)
    ]


def _work(project: Project, targets: Container[int], inter: dict[int, float | None]) -> dict[str, Any]:
    made, assisted, origins = Counter[int](), Counter[int](), Counter[int]()
    annotations = Annotation.objects.filter(target__project=project, current=True, rater__excluded=False)
    for target, rater, its_origins in annotations.values_list("target", "rater", "origins").iterator(5000):
        if target in targets:
            made[rater] += 1
            if any(its_origins := bytes(its_origins)):
                assisted[rater] += 1
                origins.update(its_origins)
    everyone = list(Rater.objects.filter(project=project).order_by("pk"))
    raters = [
        {
            "name": f"R{number}",  # counted among all of them, so that it is the same in every release
            "group": rater.group if rater.group in USUAL_GROUPS else "",
            "imported": rater.submitted == 0,
            "annotations": made[rater.pk],
            "assisted": assisted[rater.pk],
            "inter": inter.get(rater.pk),
        }
        for number, rater in enumerate(everyone, 1)
        if made[rater.pk]
    ]
    return {
        "raters": raters,
        "excluded_raters": sum(rater.excluded for rater in everyone),
        "annotations": made.total(),
        "assisted": assisted.total(),
        "accepted": _rounded(origins[Origin.ACCEPTED] / origins.total()) if origins else None,
    }


def _duplicates(project: Project, entries: Sequence[Entry]) -> dict[str, int]:
    as_copy = Q(excluded_as_copy=True)
    excluded = project.images.filter(excluded=True).aggregate(
        removed=Count("pk", filter=as_copy), excluded_otherwise=Count("pk", filter=~as_copy)
    )
    groups = Counter(member.copies for member in {entry.member for entry in entries} if member.copies)
    several = [size for size in groups.values() if size > 1]
    return excluded | {"kept": sum(several), "groups": len(several)}


def _balance(entries: Sequence[Entry], stratify: str, asked: str) -> list[dict[str, Any]]:
    attributes = [entry.content.attributes for entry in entries]
    people = [entry.member.person for entry in entries]
    allowed = {strata.fold(stratify), *map(str.strip, strata.fold(f"{USUAL_ATTRIBUTES},{asked}").split(","))}
    tables = []
    for folded, name in sorted(strata.names(attributes).items()):
        if folded in allowed - {""} and (rows := _rows(entries, *strata.of(attributes, people, name))):
            tables.append({"attribute": name, "stratified": folded == strata.fold(stratify), "rows": rows})
    return tables


def _rows(entries: Sequence[Entry], labels: list[str], places: Iterable[int | None]) -> list[dict[str, Any]]:
    """A row for each value that may be shown, and one with no value for the rest. Nothing if none may."""
    by_place = defaultdict(list)
    for entry, place in zip(entries, places, strict=True):
        by_place[place].append(entry)
    common = [
        place
        for place, label in enumerate(labels)
        if len(label) <= MAX_VALUE_LENGTH and _sizes(by_place[place])["subjects"] >= strata.FEWEST_SUBJECTS
    ]
    rows = [_row(labels[place], by_place.pop(place)) for place in common[:MAX_VALUES]]
    rest = [entry for its_entries in by_place.values() for entry in its_entries]
    return [*rows, _row(None, rest)] if rows and rest else rows


def _row(value: str | None, entries: Sequence[Entry]) -> dict[str, Any]:
    targets = Counter(entry.place.split for entry in entries)
    by_split = {split: targets[split] for split in splits.SPLITS}
    return {"value": value, "subjects": _sizes(entries)["subjects"], **by_split}
