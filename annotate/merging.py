"""From loaded ratings to consensus rows, with the reviewers' decisions laid over them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from acumark import consensus
from acumark.consensus import Part
from acumark.points import Array, to_bytes
from acumark.ratings import starts
from annotate.models import Annotation, Consensus, Decision, Task
from annotate.ratings import Loaded
from projects.models import Project, Target


class Merger:
    def __init__(self, project: Project, loaded: Loaded, usual: Array | None = None) -> None:
        """`usual` are the guard's stored limits. Without them, they are measured on these ratings."""
        self.project, self.loaded = project, loaded
        self.votes = consensus.Votes.of(loaded.ratings, loaded.scheme.normalising_pair)
        self.usual = consensus.usual_limits(self.votes) if usual is None else usual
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
        return np.where(np.isnan(stated), consensus.limits_in_pixels(self.votes, self.usual), stated)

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
        ready = (pk for pk in target_ids if len(self.rater_ids(pk)) >= self.project.raters)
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
        for decision in decisions:
            self._apply(decision, points, parts, disputes)
        undermined = [self._is_undermined(decision) for decision in decisions if decision.point in disputes]
        undecided = [dispute for dispute in disputes.values() if not dispute["decided"]]
        spread = float(merged.spread[place])
        return Consensus(
            target_id=target_id,
            scheme_version_id=self.project.scheme_version_id or 0,
            points=to_bytes(points),
            raters=self.rater_ids(target_id),
            parts=parts.tobytes(),
            excluded_raters=excluded,
            disputes=disputes,
            disputed=bool(merged.disputed[place].any()),
            unsettled=sent_back or any(undermined) or any(not dispute["majority"] for dispute in undecided),
            sent_back=sent_back,
            to_review=not sent_back
            and any(entry["outdated"] or not entry["decided"] for entry in disputes.values()),
            severity=max((dispute["severity"] for dispute in disputes.values()), default=0),
            spread=None if math.isnan(spread) else round(spread, 6),
        )

    def _is_undermined(self, decision: Decision) -> bool:
        """Whether the raters that it was made from have since moved their marks well away."""
        raters, column = self.rater_ids(decision.target_id), self.loaded.scheme.index[decision.point]
        if decision.x is None or not set() < set(decision.raters) <= set(raters):
            return False
        now = self.votes.xy[self.rows_of(decision.target_id), column][np.isin(raters, decision.raters)].mean(
            axis=0
        )
        moved = math.dist(now, (decision.x, decision.y or 0))
        return (
            decision.basis != self.basis(decision.target_id)
            and not moved <= self.limits[self.places[decision.target_id], column]
        )

    def _apply(self, decision: Decision, points: Array, parts: np.ndarray, disputes: dict[str, Any]) -> None:
        column, raters = self.loaded.scheme.index.get(decision.point), self.rater_ids(decision.target_id)
        # A decision that rests on an excluded rater lapses, and holds again if they are brought back.
        if column is None or not set(decision.raters) <= set(raters):
            return
        points[column] = np.array([decision.x, decision.y, decision.visibility], float)
        counted = np.where(np.isin(raters, decision.raters), Part.USED, Part.DROPPED)
        parts[:, column] = np.where(parts[:, column] == Part.NOT_PLACED, Part.NOT_PLACED, counted)
        dispute = disputes.setdefault(decision.point, _dispute(0, True))
        dispute.update(decided=decision.action, outdated=decision.basis != self.basis(decision.target_id))


def _dispute(severity: float, majority: bool) -> dict[str, Any]:
    return {"severity": round(float(severity), 2), "majority": majority, "decided": None, "outdated": False}
