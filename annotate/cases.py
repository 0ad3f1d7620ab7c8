"""One target as a reviewer sees it: every rater's marks, the consensus, and what is in dispute."""

import hashlib
from typing import Any

import numpy as np
from django.urls import reverse

from acumark.consensus import Part
from annotate import consensus, review
from annotate.marks import Mark, to_marks
from annotate.merging import Merger
from annotate.models import Consensus, Rater
from projects import companions
from projects.access import Viewer
from projects.models import Target


def case(viewer: Viewer, target: Target, names: bool = False) -> dict[str, Any] | None:
    """None while the target has too few raters. Merged afresh, so that `basis` names what is shown."""
    project, image = viewer.project, target.image
    merger = consensus.merge_targets(project, [target.pk])
    row = next(iter(merger.rows([target.pk])), None)
    if row is None:
        return None
    scheme, votes, span = merger.loaded.scheme, merger.votes, merger.rows_of(target.pk)
    placed = np.dstack([votes.xy[span], votes.visibility[span]])
    judged = parts_by_name(row, scheme.all_names)
    regions, drawn = merger.regions.shown(merger.places[target.pk], row.outlines(scheme))
    raters = [
        {
            "id": rater.pk,
            "name": rater.name if names else None,
            "can_return": review.can_return_to(rater, target),
            "rounds": _rounds(merger, target.pk, place),
            "points": [mark | {"part": parts[mark["name"]]} for mark in to_marks(points, scheme.names)],
            "regions": [mark | {"part": parts[mark["name"]]} for mark in drawn[place].regions],
            "region_rounds": drawn[place].rounds,
        }
        for place, (rater, points, parts) in enumerate(zip(merger.loaded.raters, placed, judged, strict=True))
    ]
    target_is_listed = review.worst_first(project).filter(pk=target.pk).exists()
    following = review.worst_first(project).exclude(pk=target.pk).values_list("pk", flat=True)
    return {
        "target": target.pk,
        "image": image.name,
        "side": target.side,
        "basis": merger.basis(target.pk),
        "scheme": project.scheme_version and project.scheme_version.number,
        "width": image.width,
        "height": image.height,
        "preview_url": reverse("api-image-picture", args=[project.slug, image.pk, "preview"]),
        "full_url": reverse("api-image-picture", args=[project.slug, image.pk, "full"]),
        **companions.layers(image, "api-image-layer", project.slug, image.pk),
        "box": target.box,
        "mm_per_px": image.mm_per_px,
        "raters": sorted(raters, key=lambda rater: _shuffled(target, rater["id"])),
        "points": to_marks(row.array(scheme), scheme.names),
        "regions": regions,
        "disputes": row.disputes,
        **{flag: getattr(row, flag) for flag in ("unsettled", "sent_back", "to_review")},
        "next": list(following[:20]),
        "others": max(consensus.counts(project)["to_review"] - target_is_listed, 0),
    }


def _rounds(merger: Merger, target_id: int, rater: int) -> list[list[Mark]]:
    """What stands behind the mean of a rater who did the target more than once."""
    ratings = merger.loaded.ratings.take(merger.annotations_of(target_id))
    own = np.dstack([ratings.xy, ratings.visibility])[ratings.rater == rater]
    return [to_marks(points, merger.loaded.scheme.names) for points in own] if len(own) > 1 else []


def parts_by_name(row: Consensus, names: tuple[str, ...]) -> list[dict[str, str]]:
    """For each of the row's raters, what became of each mark."""
    table = np.frombuffer(row.parts, np.uint8).reshape(len(row.raters), len(names)).tolist()
    return [
        {name: Part(part).name.lower() for name, part in zip(names, parts, strict=True)} for parts in table
    ]


def provenance(row: Consensus, names: tuple[str, ...], raters: dict[int, Rater]) -> dict[str, dict[str, Any]]:
    """For each point and region, who went into it, and who was left out and why."""
    parts = list(zip((raters[pk].name for pk in row.raters), parts_by_name(row, names), strict=True))
    excluded = {raters[pk].name: "excluded" for pk in row.excluded_raters}
    return {
        name: {
            "used": [rater for rater, own in parts if own[name] == "used"],
            "left_out": {rater: own[name] for rater, own in parts if own[name] != "used"} | excluded,
        }
        for name in names
    }


def _shuffled(target: Target, rater_id: object) -> bytes:
    """With names hidden, a rater's place in the list must not give them away."""
    return hashlib.sha256(f"{target.pk} {rater_id}".encode()).digest()
