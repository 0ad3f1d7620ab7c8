"""Freezing the consensus as a numbered release."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from acumark import schemes, splits
from acumark.errors import Refusal
from acumark.points import from_bytes, placed
from annotate import consensus, ratings
from datasets import duplicates, splitting
from datasets.models import Release, ReleaseItem
from projects.bulk import BATCH
from projects.jobs.progress import Progress
from projects.models import Project
from projects.models.images import scale

Described = tuple[ReleaseItem, str, str]
"""An item with its image's hash and name."""


def make_release(
    project: Project,
    progress: Progress,
    split: str = splits.DEFAULT_RATIOS,
    seed: int = 0,
    resplit: bool = False,
) -> dict[str, Any]:
    """With `resplit`, earlier releases' splits are forgotten, and every subject is dealt anew."""
    ratios = splits.parse_ratios(split)
    if progress.job_id and (made := Release.objects.filter(job=progress.job_id).first()):
        return describe(made)  # the job died after its work was stored
    if not project.targets.filter(changes__gt=0).exists():
        raise Refusal(_("There is nothing to release yet. Add images, and have them annotated."))
    duplicates.compare_new_images(project, progress)
    counts = consensus.compute_consensus(project, progress)
    items = list(_settled(project))

    progress.begin(_("Splitting by subject"))
    chosen = splitting.plan(
        project, Counter(item.image_id for item, _hash, _name in items), ratios, seed, resplit
    )
    kept = [described for described in items if described[0].image_id in chosen]
    if not any(placed(from_bytes(item.points)).any() for item, _hash, _name in kept):
        raise Refusal(_why_empty(project, counts["unsettled"], len(items), len(kept)))
    for item, _hash, _name in kept:
        item.split = chosen[item.image_id]
    facts = {
        "split": split,
        "seed": seed,
        "resplit": resplit,
        "method": project.consensus_method,
        **_counts([item for item, _hash, _name in kept]),
        "empty": [
            name
            for name, share in zip(splits.SPLITS, ratios, strict=True)
            if share and name not in chosen.values()
        ],
        "unsettled": counts["unsettled"],
        "unreviewed": consensus.of_project(project).filter(to_review=True, unsettled=False).count(),
        "linking": sorted({name for item, _hash, name in items if item.image_id not in chosen}),
    }
    sigmas = ratings.sigmas(project)
    release = Release(project=project, sigmas=sigmas, facts=facts, job_id=progress.job_id)
    release.scheme_version_id = project.scheme_version_id or 0
    release.checksum = checksum(project.scheme, sigmas, kept)

    progress.begin(_("Freezing"))
    with transaction.atomic():
        project.lock()
        release.version = max(project.releases.values_list("version", flat=True), default=0) + 1
        release.save()
        for item, _hash, _name in kept:
            item.release = release
        ReleaseItem.objects.bulk_create((item for item, _hash, _name in kept), BATCH)
        splitting.remember(project, chosen, resplit)
    return describe(release)


def describe(release: Release) -> dict[str, Any]:
    sizes = {name: counts["targets"] for name, counts in release.splits}
    return {"version": release.version, "checksum": release.checksum, **release.facts, **sizes}


def _why_empty(project: Project, unsettled: int, settled: int, kept: int) -> str:
    if kept:
        return _("There is nothing to release: no annotation places any point of the current scheme.")
    if settled:
        return _("There is nothing to release: every image would link two earlier splits. Split anew.")
    short = project.targets.filter(rater_count__lt=project.raters, image__excluded=False).count()
    message = _(
        "There is nothing to release. Targets short of {raters} raters: {waiting}. Unsettled: {unsettled}."
    )
    return message.format(raters=project.raters, waiting=short, unsettled=unsettled)


def checksum(scheme: schemes.Scheme, sigmas: Sequence[float], items: Iterable[Described]) -> str:
    """SHA-256 of the content alone: no id or date goes in."""
    digest = hashlib.sha256(json.dumps([schemes.to_dict(scheme), sigmas], sort_keys=True).encode())
    for item, sha256, name in sorted(items, key=lambda described: (described[1], described[0].label)):
        facts = [sha256, name, item.label, item.split, item.subject, item.box, item.side, item.mm_per_px]
        digest.update(json.dumps(facts).encode() + item.points)
    return digest.hexdigest()


def _settled(project: Project) -> Iterable[Described]:
    image_fields = (
        f"target__image__{name}" for name in ("sha256", "name", "subject__code", "mm_per_px_x", "mm_per_px_y")
    )
    fields = [
        "scheme_version",
        "points",
        "target__image",
        "target__label",
        "target__box",
        "target__side",
        "target__image__attributes",
        *image_fields,
    ]
    rows = consensus.of_project(project).filter(unsettled=False).order_by("pk").values_list(*fields)
    for version, points, image, label, box, side, attributes, sha256, name, subject, x, y in rows.iterator(
        2000
    ):
        item = ReleaseItem(
            scheme_version_id=version, points=bytes(points), image_id=image, label=label, box=box
        )
        item.side, item.subject, item.mm_per_px = side, subject or "", scale(x, y, project.mm_per_px)
        item.name, item.attributes = name, attributes
        yield item, sha256, name


def _counts(items: Sequence[ReleaseItem]) -> dict[str, Any]:
    def count(members: Sequence[ReleaseItem]) -> dict[str, int]:
        images, subjects = {item.image_id for item in members}, {item.subject for item in members} - {""}
        return {"targets": len(members), "images": len(images), "subjects": len(subjects)}

    return {
        **count(items),
        "splits": {split: count([item for item in items if item.split == split]) for split in splits.SPLITS},
        "without_subject": len({item.image_id for item in items if not item.subject}),
    }
