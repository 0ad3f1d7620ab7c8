"""From loaded ratings to consensus rows, with the reviewers' decisions laid over them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from acumark import consensus
from acumark.consensus import Part
from acumark.points import ABSENT, Array, to_bytes
from acumark.ratings import starts
from acumark.regions import Regions
from acumark.regions.outlines import from_rings, to_json
from annotate.models import Annotation, Consensus, Decision, Task
from annotate.ratings import Loaded
from annotate.regions import merging as region_merging
from projects.models import Project, Target


class Merger:
    def __init__(self, project: Project, loaded: Loaded, usual: Array | None = None) -> None:
        """`usual` are the stored limits of points, then regions. Without them, they are measured here."""
        self.project, self.loaded = project, loaded
        self.votes = consensus.Votes.of(loaded.ratings, loaded.scheme.normalising_pair)
        if usual is None:
            usual = np.concatenate([consensus.usual_limits(self.votes), region_merging.usual_limits(loaded)])
        self.usual = usual
        self.regions = region_merging.RegionMerger(loaded, usual[len(loaded.scheme.names) :])
        self.limits = self._limits()
        self.merged = consensus.merge(self.votes, self.limits, project.consensus_method)
        self.places = {pk: place for place, pk in enumerate(loaded.target_ids.tolist())}
        self._rater_ids = np.array([rater.pk for rater in loaded.raters], np.intp)[self.votes.rater]
        self._vote_bounds = [*self.votes.group_starts.tolist(), len(self.votes.group)]
        self._annotation_bounds = [*starts(loaded.ratings.target).tolist(), len(loaded.ratings)]

    def _limits(self) -> Array:
        """A point's own tolerance, where the image has a scale, replaces the limit that the raters' spread gives."""
        tolerances = np.array([point.tolerance_mm or np.nan for point in self.loaded.scheme.points])
        stated = tolerances / np.sqrt(self.loaded.mm_per_px.prod(axis=1, keepdims=True))
        measured = consensus.limits_in_pixels(self.votes, self.usual[: len(tolerances)])
        return np.where(np.isnan(stated), measured, stated)

    def rows_of(self, target_id: int) -> slice:
        """The target's rows in `votes`."""
        place = self.places[target_id]
        return slice(*self._vote_bounds[place : place + 2])

    def rater_ids(self, target_id: int) -> list[int]:
        return self._rater_ids[self.rows_of(target_id)].tolist() if target_id in self.places else []

    def annotations_of(self, target_id: int) -> slice:
        """The target's rows in the ratings."""
        place = self.places[target_id]
        return slice(*self._annotation_bounds[place : place + 2])

    def basis(self, target_id: int) -> str:
        return "-".join(map(str, self.loaded.annotation_ids[self.annotations_of(target_id)]))

    def prepare(self, target_ids: Iterable[int]) -> None:
        """Do ahead of `rows` what is slow and needs no lock."""
        self.regions.prepare(self.places[pk] for pk in target_ids if self._is_ready(pk))

    def _is_ready(self, target_id: int) -> bool:
        return len(self.rater_ids(target_id)) >= self.project.raters

    def rows(self, target_ids: Sequence[int]) -> list[Consensus]:
        """For those of the targets that have enough raters."""
        decisions, excluded = defaultdict(list), defaultdict(list)
        for decision in Decision.objects.filter(target__in=target_ids, current=True):
            decisions[decision.target_id].append(decision)
        set_aside = Annotation.objects.filter(target__in=target_ids, rater__excluded=True)
        for target_id, rater_id in set_aside.values_list("target", "rater").distinct().order_by("rater"):
            excluded[target_id].append(rater_id)
        returned = Task.objects.filter(target__in=target_ids, state=Task.State.OPEN, request__isnull=False)
        waiting = set(returned.filter(rater__excluded=False).values_list("target", flat=True))
        asked = Target.objects.filter(pk__in=target_ids, wanted_raters__gt=0).values_list(
            "pk", "wanted_raters"
        )
        waiting |= {pk for pk, wanted in asked if len(self.rater_ids(pk)) < wanted}
        ready = filter(self._is_ready, target_ids)
        return [self._row(pk, decisions[pk], excluded[pk], pk in waiting) for pk in ready]

    def _row(
        self, target_id: int, decisions: list[Decision], excluded: list[int], sent_back: bool
    ) -> Consensus:
        merged, place, names = self.merged, self.places[target_id], self.loaded.scheme.names
        points, parts = merged.points[place].copy(), merged.parts[self.rows_of(target_id)].copy()
        disputes = {
            names[column]: _dispute(merged.severity[place, column], not merged.unsettled[place, column])
            for column in np.flatnonzero(merged.disputed[place])
        }
        regions = self.regions.merged(place)
        outlines = {name: region.outline for name, region in regions.items()}
        disputes |= {
            name: _dispute(region.severity, not region.unsettled)
            for name, region in regions.items()
            if region.disputed
        }
        if self.loaded.scheme.regions:
            parts = np.hstack([parts, self.regions.parts(place, len(parts))])
        disputed, decisions = bool(disputes), list(filter(self._is_in_scheme, decisions))
        for decision in decisions:
            self._apply(decision, points, outlines, parts, disputes)
        undermined = [self._is_undermined(decision) for decision in decisions if decision.point in disputes]
        undecided = [dispute for dispute in disputes.values() if not dispute["decided"]]
        spread = float(merged.spread[place])
        return Consensus(
            target_id=target_id,
            scheme_version_id=self.project.scheme_version_id or 0,
            points=to_bytes(points),
            regions=to_json(outlines),
            raters=self.rater_ids(target_id),
            parts=parts.tobytes(),
            excluded_raters=excluded,
            disputes=disputes,
            disputed=disputed,
            unsettled=sent_back or any(undermined) or any(not dispute["majority"] for dispute in undecided),
            sent_back=sent_back,
            to_review=not sent_back
            and any(entry["outdated"] or not entry["decided"] for entry in disputes.values()),
            severity=max((dispute["severity"] for dispute in disputes.values()), default=0),
            spread=None if math.isnan(spread) else round(spread, 6),
        )

    def _is_in_scheme(self, decision: Decision) -> bool:
        """A name may have gone from a point to a region since."""
        scheme = self.loaded.scheme
        return decision.point in (scheme.index if decision.rings is None else scheme.region_names)

    def _is_undermined(self, decision: Decision) -> bool:
        """Whether the raters that it was made from have since moved their marks well away."""
        raters, place = self.rater_ids(decision.target_id), self.places[decision.target_id]
        if decision.visibility <= ABSENT or not set() < set(decision.raters) <= set(raters):
            return False
        if decision.basis == self.basis(decision.target_id):
            return False
        if decision.rings is not None:
            return self.regions.has_moved(place, decision, raters)
        column = self.loaded.scheme.index[decision.point]
        now = self.votes.xy[self.rows_of(decision.target_id), column][np.isin(raters, decision.raters)].mean(
            axis=0
        )
        return not math.dist(now, (decision.x or 0, decision.y or 0)) <= self.limits[place, column]

    def _apply(
        self,
        decision: Decision,
        points: Array,
        outlines: Regions,
        parts: np.ndarray,
        disputes: dict[str, Any],
    ) -> None:
        column, raters = (
            self.loaded.scheme.all_names.index(decision.point),
            self.rater_ids(decision.target_id),
        )
        # A decision that rests on an excluded rater lapses, and holds again if they are brought back.
        if not set(decision.raters) <= set(raters):
            return
        if decision.rings is None:
            points[column] = np.array([decision.x, decision.y, decision.visibility], float)
        else:
            outlines[decision.point] = from_rings(decision.rings)
        counted = np.where(np.isin(raters, decision.raters), Part.USED, Part.DROPPED)
        parts[:, column] = np.where(parts[:, column] == Part.NOT_PLACED, Part.NOT_PLACED, counted)
        dispute = disputes.setdefault(decision.point, _dispute(0, True))
        dispute.update(decided=decision.action, outdated=decision.basis != self.basis(decision.target_id))


def _dispute(severity: float, majority: bool) -> dict[str, Any]:
    return {"severity": round(float(severity), 2), "majority": majority, "decided": None, "outdated": False}
