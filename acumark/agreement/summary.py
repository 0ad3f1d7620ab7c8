"""The agreement report. docs/agreement.md defines each figure."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from acumark.agreement import figures as why
from acumark.agreement import spread
from acumark.agreement.distances import EVERY, Pairs, Selection, Summariser, to_mean
from acumark.agreement.figures import Figures, figures
from acumark.agreement.shape import BodyFrame
from acumark.agreement.study import Study
from acumark.oks import measured_sigmas
from acumark.points import ABSENT, VISIBLE, Array
from acumark.ratings import Index, ratio, rows_by, starts


@dataclass(frozen=True)
class Measured:
    report: Figures
    inter: Pairs
    intra: Pairs
    helped: Index
    """For each inter pair, how many of its two annotations began from a proposal."""


def measure(study: Study) -> Measured:
    """Figures are in millimetres if every target that is compared has a scale, and otherwise in pixels."""
    reporter = _Reporter(study)
    report = reporter.distances()
    if len(study.ratings) and study.points and study.ratings.xy.shape[2] == 2:
        reporter.add_directions(report)
    if reporter.partly_scaled is not None:
        subset = _Reporter(replace(study, ratings=study.ratings.take(reporter.partly_scaled)))
        report["with_scale"] = {
            "unit": "mm",
            "targets": subset.compared,
            **subset.both({0: (EVERY, EVERY)})[0],
        }
    return Measured(report, reporter.inter, reporter.intra, reporter.helped)


class _Reporter:
    def __init__(self, study: Study) -> None:
        self.study, ratings = study, study.ratings
        self.inter_rows, self.intra_rows = ratings.inter_pairs(), ratings.intra_pairs()
        compared = np.unique(ratings.target[np.concatenate([self.inter_rows[0], self.intra_rows[0]])])
        self.compared, self.unit, self.partly_scaled = len(compared), "px", None
        if study.mm_per_px is not None and len(ratings):
            scaled = ~np.isnan(study.mm_per_px[:, 0])
            if scaled[compared if len(compared) else ratings.target].all():
                self.unit, ratings = (
                    "mm",
                    replace(ratings, xy=ratings.xy * study.mm_per_px[ratings.target, None]),
                )
            elif scaled[compared].any():
                self.partly_scaled = scaled[ratings.target]
        self.ratings = ratings
        self.inter, self.intra = Pairs.of(ratings, *self.inter_rows), Pairs.of(ratings, *self.intra_rows)
        self.assisted = ratings.assisted()
        self.helped = self.assisted[self.inter_rows[0]].astype(int) + self.assisted[self.inter_rows[1]]

        count, first = int(ratings.target.max(initial=-1)) + 1, starts(ratings.target)
        length, subjects = np.full(count, np.nan), np.zeros(count, np.intp)
        length[ratings.target[first]] = ratings.target_lengths(study.normalise)
        people = compared if study.subjects is None else study.subjects[compared]
        subjects[compared] = np.unique(people, return_inverse=True)[1]
        self.summariser = Summariser(subjects, length, self.unit == "mm")

    def both(
        self, inter: Mapping[Any, Selection], intra: Mapping[Any, Selection] | None = None
    ) -> dict[Any, Figures]:
        between = self.summariser.summarise(self.inter, inter, why.NO_SECOND_RATER)
        within = self.summariser.summarise(self.intra, inter if intra is None else intra, why.NO_REPEAT)
        return {key: {"inter": between[key], "intra": within[key]} for key in between}

    def distances(self) -> Figures:
        points = self.both({name: (EVERY, [column]) for column, name in enumerate(self.study.points)})
        flags = [self.ratings.visibility[rows] for rows in self.inter_rows]
        for column, entry in enumerate(points.values()):
            entry["visibility"] = _visibility(flags[0][:, column], flags[1][:, column])
        return {
            "unit": self.unit,
            "targets": self.compared,
            "subjects": int(self.summariser.subjects.max()) + 1 if self.compared else 0,
            **self.both({0: (EVERY, EVERY)})[0],
            "to_mean": self._to_mean(),
            "visibility": _visibility(*flags),
            "seconds": self._seconds(EVERY),
            "points": points,
            "raters": self._raters(),
            "pairs": self._by_label(self.study.raters, "raters"),
            "groups": self._groups(),
            "assistance": self._assistance(),
        }

    def _to_mean(self) -> Figures:
        sizes = np.bincount(self.ratings.target)[self.ratings.target]
        distances = to_mean(self.ratings.take(sizes > 1))
        known = distances[~np.isnan(distances)]
        if len(known) < 2:
            return figures(mean=why.NO_SECOND_RATER, sd=why.NO_SECOND_RATER)
        return figures(mean=float(known.mean()), sd=float(known.std(ddof=1)))

    def _seconds(self, rows: Any) -> Figures:
        seconds = np.empty(0) if self.study.seconds is None else self.study.seconds[rows]
        known = seconds[~np.isnan(seconds)]
        if not len(known):
            return figures(count=0, mean=why.NOT_TIMED, median=why.NOT_TIMED)
        return figures(count=len(known), mean=float(known.mean()), median=float(np.median(known)))

    def _raters(self) -> dict[str, Figures]:
        names = self.study.raters
        rows = [
            {name: (pairs.involving(at), EVERY) for at, name in enumerate(names)}
            for pairs in (self.inter, self.intra)
        ]
        raters = self.both(*rows)
        for at, (name, entry) in enumerate(raters.items()):
            own = self.ratings.rater == at
            entry |= {"annotations": int(own.sum()), "seconds": self._seconds(own)}
            entry["points"] = _means(self.inter.distances[rows[0][name][0]], self.study.points)
            if self.study.groups:
                entry["group"] = self.study.groups[at]
        return raters

    def _rows_by_label(self, labels: Any) -> dict[tuple[str, str], Index]:
        """The inter pairs of each two labels that raters carry."""
        names, codes = np.unique(np.array(list(labels), str), return_inverse=True)
        keys = np.sort(codes[self.inter.raters], axis=1).dot([len(names), 1]).astype(np.intp)
        return {
            tuple(names[list(divmod(key, len(names)))].tolist()): rows for key, rows in rows_by(keys).items()
        }

    def _by_label(self, labels: Any, title: str) -> list[Figures]:
        selections = {key: (rows, EVERY) for key, rows in self._rows_by_label(labels).items()}
        summaries = self.summariser.summarise(self.inter, selections, why.NO_SECOND_RATER)
        return [{title: list(key), "inter": summary} for key, summary in summaries.items()]

    def _groups(self) -> list[Figures]:
        if not self.study.groups:
            return []
        entries = {tuple(entry["groups"]): entry for entry in self._by_label(self.study.groups, "groups")}
        own = np.array(list(self.study.groups))[self.intra.raters[:, 0]]
        selections = {group: (np.flatnonzero(own == group), EVERY) for group in self.study.groups}
        alone = self.summariser.summarise(self.inter, {0: ([], EVERY)}, why.NO_SECOND_RATER)[0]
        for group, intra in self.summariser.summarise(self.intra, selections, why.NO_REPEAT).items():
            entries.setdefault((group, group), {"groups": [group, group], "inter": alone})["intra"] = intra
        return [entries[key] for key in sorted(entries)]

    def _assistance(self) -> Figures:
        """Raters who start from one proposal agree because of it, so their work is also given apart."""
        selections = {"unassisted": (self.helped == 0, EVERY), "assisted": (self.helped == 2, EVERY)}
        summaries = self.summariser.summarise(self.inter, selections, why.NO_SECOND_RATER)
        return {
            name: {"inter": summary, "seconds": self._seconds(self.assisted == (name == "assisted"))}
            for name, summary in summaries.items()
        }

    def add_directions(self, report: Figures) -> None:
        numbered = np.unique(self.ratings.target, return_inverse=True)[1]
        frame = BodyFrame(self.study, replace(self.ratings, target=numbered))
        (inter, inter_points), (intra, intra_points) = frame.inter_icc(), frame.intra_icc()
        report |= {"icc": {"inter": inter, "intra": intra}, "drawing": frame.drawing()}
        report["assistance"]["enough_unassisted"] = self.ratings.has_enough_unassisted()
        sigmas = measured_sigmas(self.study.ratings.without(frame.blunders | frame.swayed)).tolist()
        for column, (entry, gaussian) in enumerate(
            zip(report["points"].values(), frame.spreads(), strict=True)
        ):
            entry |= figures(
                spread=gaussian, sigma=why.NO_SECOND_RATER if np.isnan(sigmas[column]) else sigmas[column]
            )
            entry["icc"] = {"inter": inter_points[column], "intra": intra_points[column]}

        earlier, later = self.intra_rows
        for at, (entry, offset) in enumerate(zip(report["raters"].values(), frame.offsets(), strict=True)):
            own = self.intra.involving(at)
            entry["offset"] = offset
            entry["bland_altman"] = spread.bland_altman(
                frame.differences(later[own], earlier[own]), why.NO_REPEAT
            )
        left, right = self.inter_rows
        for entry, rows in zip(report["pairs"], self._rows_by_label(self.study.raters).values(), strict=True):
            in_order = self.study.raters[self.inter.raters[rows[0], 0]] == entry["raters"][0]
            differences = frame.differences(left[rows], right[rows]) * (1 if in_order else -1)
            entry["bland_altman"] = spread.bland_altman(differences, why.NO_SECOND_RATER)


def _means(distances: Array, names: Any) -> Figures:
    means = ratio(np.nansum(distances, axis=0), (~np.isnan(distances)).sum(axis=0)).tolist()
    return {
        name: figures(mean=why.NO_SECOND_RATER if np.isnan(mean) else mean)
        for name, mean in zip(names, means, strict=True)
    }


def _visibility(first: np.ndarray, second: np.ndarray) -> Figures:
    """The share of pairs with the same flag, and Fleiss's kappa, which discounts chance."""
    asked = (first >= ABSENT) & (second >= ABSENT)
    if not asked.any():
        return figures(same=why.NO_SECOND_RATER, kappa=why.NO_SECOND_RATER)
    first, second = first[asked], second[asked]
    same = float((first == second).mean())
    shares = (np.bincount(first, minlength=VISIBLE + 1) + np.bincount(second, minlength=VISIBLE + 1)) / (
        2 * len(first)
    )
    chance = float((shares**2).sum())
    return figures(same=same, kappa=(same - chance) / (1 - chance) if chance < 1 else why.NO_VARIATION)
