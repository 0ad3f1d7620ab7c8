from collections.abc import Iterator

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from acumark import consensus
from acumark.points import Array, to_bytes
from annotate import ratings
from annotate.models import Consensus
from projects.bulk import batches
from projects.jobs.progress import Progress
from projects.models import Project

FIELDS = ["scheme_version_id", "points", "raters", "disputes", "disputed", "unsettled"]


def of_project(project: Project) -> QuerySet[Consensus]:
    return Consensus.objects.filter(target__project=project, target__image__excluded=False)


def compute_consensus(
    project: Project, progress: Progress, loaded: ratings.Loaded | None = None
) -> dict[str, int]:
    """Average every target that has enough raters, afresh. No annotation is altered."""
    progress.begin(_("Reading annotations"))
    loaded = loaded or ratings.load(project)
    votes = consensus.Votes.of(loaded.ratings, loaded.scheme.normalising_pair)
    merged = consensus.merge(votes, _limits(loaded, votes))
    ready = np.diff(votes.group_starts, append=len(votes.group)) >= project.raters

    progress.begin(_("Averaging the raters"), int(ready.sum()))
    for batch in batches(_rows(project, loaded, votes, merged, np.flatnonzero(ready))):
        _store(batch)
        progress.advance(len(batch))
    stored = Consensus.objects.filter(target__project=project).values_list("pk", flat=True)
    for ids in batches(set(stored) - set(loaded.target_ids[votes.targets[ready]].tolist())):
        Consensus.objects.filter(pk__in=ids).delete()
    return {
        "targets": int(ready.sum()),
        "disputed": int(merged.disputed[ready].any(axis=1).sum()),
        "unsettled": int(merged.unsettled[ready].any(axis=1).sum()),
        "waiting": int((~ready).sum()),
    }


def _limits(loaded: ratings.Loaded, votes: consensus.Votes) -> Array:
    """A point's own tolerance, where the image has a scale, replaces the limit that the raters' spread gives."""
    usual = consensus.limits_in_pixels(votes, consensus.usual_limits(votes))
    tolerances = np.array([point.tolerance_mm or np.nan for point in loaded.scheme.points])
    stated = tolerances / np.sqrt(loaded.mm_per_px[votes.targets].prod(axis=1, keepdims=True))
    return np.where(np.isnan(stated), usual, stated)


def _rows(
    project: Project,
    loaded: ratings.Loaded,
    votes: consensus.Votes,
    merged: consensus.Merged,
    groups: np.ndarray,
) -> Iterator[Consensus]:
    bounds = [*votes.group_starts.tolist(), len(votes.group)]
    for group in groups.tolist():
        span = slice(bounds[group], bounds[group + 1])
        raters, left_out = loaded.rater_ids[votes.rater[span]], merged.left_out[span]
        disputed = np.flatnonzero(merged.disputed[group])
        yield Consensus(
            target_id=int(loaded.target_ids[votes.targets[group]]),
            scheme_version_id=project.scheme_version_id or 0,
            points=to_bytes(merged.points[group]),
            raters=raters.tolist(),
            disputes={loaded.scheme.names[point]: raters[left_out[:, point]].tolist() for point in disputed},
            disputed=len(disputed) > 0,
            unsettled=bool(merged.unsettled[group].any()),
        )


def _store(rows: list[Consensus]) -> None:
    stored = {
        pk: values
        for pk, *values in Consensus.objects.filter(pk__in=[row.pk for row in rows]).values_list(
            "pk", *FIELDS
        )
    }
    changed = [row for row in rows if stored.get(row.pk) != [getattr(row, field) for field in FIELDS]]
    Consensus.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["target"], update_fields=FIELDS
    )
