"""The report's figures that are taken in the body's own frame."""

from collections.abc import Iterable
from statistics import median

import numpy as np

from acumark import consensus
from acumark.agreement import figures as why
from acumark.agreement import icc, spread
from acumark.agreement.figures import Figures, figures
from acumark.agreement.pose import Complex, Poses, as_complex
from acumark.agreement.study import Study
from acumark.points import Array
from acumark.ratings import Index, Ratings, group_means, group_numbers, ratio, starts

REPORTED_FORMS = ("2,1", "2,k", "3,1")


class BodyFrame:
    """`ratings` are the study's in the report's unit, with targets numbered without gaps."""

    def __init__(self, study: Study, ratings: Ratings) -> None:
        self.study, self.ratings, self.marks = study, ratings, as_complex(ratings.xy)
        # A swapped pair of names says nothing about a point's spread, and would tilt the target's pose.
        self.blunders = consensus.blunders(study.ratings, study.normalise)
        self.swayed = ratings.swayed()
        self.sound = ratings.without(self.blunders)
        # One pose for all the raters of a target: a pose each would hide their offsets.
        centres = group_means(self.sound.xy, starts(ratings.target))
        self.poses = Poses.fit(centres, study.layout)

    def differences(self, left: Index, right: Index) -> Complex:
        return self.poses.turn(self.marks[left] - self.marks[right], self.ratings.target[left])

    def spreads(self) -> list[Figures]:
        left, right = self.sound.inter_pairs()
        marks = as_complex(self.sound.without(self.swayed).xy)
        differences = self.poses.turn(marks[left] - marks[right], self.sound.target[left])
        return [spread.gaussian(column) for column in differences.T]

    def drawing(self) -> Figures:
        """The mean shape, and how many of its units make one of the report's."""
        factors = abs(self.poses.factor[~np.isnan(self.poses.factor)])
        places = zip(self.study.points, self.poses.shape.tolist(), strict=True)
        shape = {name: [place.real, place.imag] for name, place in places if not np.isnan(place)}
        return figures(shape=shape, scale=float(np.median(factors)) if len(factors) else why.NO_POSE)

    def offsets(self) -> list[Figures]:
        """Each rater against the mean of the others: overall in the image's axes, by point in the body's."""
        first = self.ratings.rater_starts()
        marks, target, rater = self.marks[first], self.ratings.target[first], self.ratings.rater[first]
        groups, known = starts(target), ~np.isnan(marks)
        group = group_numbers(groups, len(first))
        others = np.add.reduceat(np.where(known, marks, 0), groups)[group] - marks
        count = np.add.reduceat(known, groups, dtype=np.int32)[group] - 1
        away = marks - others * ratio(np.ones(1), count)
        turned = self.poses.turn(away, target)
        return [
            spread.offset(away[rater == one])
            | {
                "points": dict(
                    zip(self.study.points, map(spread.offset, turned[rater == one].T), strict=True)
                )
            }
            for one in range(len(self.study.raters))
        ]

    def inter_icc(self) -> tuple[Figures, list[Figures]]:
        first = self.ratings.rater_starts()
        return self._icc(first, self.ratings.target[first], self.ratings.rater[first])

    def intra_icc(self) -> tuple[Figures, list[Figures]]:
        """Each rater's first round against their second."""
        first = self.ratings.rater_starts()
        repeated = first[np.diff(first, append=len(self.ratings)) > 1]
        case, round_ = np.indices((len(repeated), 2)).reshape(2, -1)
        return self._icc(repeated[case] + round_, case, round_)

    def _icc(self, rows: Index, case: Index, judge: Index) -> tuple[Figures, list[Figures]]:
        """The median over points and axes, and each point's own."""
        marks = np.where(self.swayed[rows], np.nan, self.marks[rows])
        normalised = self.poses.normalise(marks, self.ratings.target[rows])
        too_few = np.isnan(self.poses.factor).all()

        def forms(values: Array) -> Figures:
            if too_few:
                return {form: figures(value=why.NO_POSE, interval=why.NO_POSE) for form in REPORTED_FORMS}
            return {
                form: entry
                for form, entry in icc.icc_of(values, case, judge).items()
                if form in REPORTED_FORMS
            }

        by_point = [{"x": forms(column.real), "y": forms(column.imag)} for column in normalised.T.copy()]
        results = [axis for point in by_point for axis in point.values()]
        medians = {form: _median(result[form] for result in results) for form in REPORTED_FORMS}
        counted = np.bincount(case[~np.isnan(normalised).all(axis=1)])
        return figures(**medians, targets=int((counted > 1).sum())), by_point


def _median(results: Iterable[Figures]) -> float | why.Undefined:
    listed = list(results)
    values = [result["value"] for result in listed if result["value"] is not None]
    return median(values) if values else why.Undefined(listed[0]["reasons"]["value"])
