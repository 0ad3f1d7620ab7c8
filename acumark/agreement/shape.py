"""The report's figures that are taken in the body's own frame."""

from collections.abc import Iterable
from statistics import median

import numpy as np

from acumark import consensus
from acumark.agreement import figures as why
from acumark.agreement import icc, spread
from acumark.agreement.figures import Figures, figures
from acumark.agreement.pose import MIN_POINTS, Complex, Poses, as_complex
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
        self.sound = ratings.without(self.blunders)
        # One pose for all the raters of a target: a pose each would hide their offsets.
        centres = group_means(self.sound.xy, starts(ratings.target))
        self.poses = Poses.fit(centres, study.layout)

    def differences(self, left: Index, right: Index) -> Complex:
        return self.poses.turn(self.marks[left] - self.marks[right], self.ratings.target[left])

    def spreads(self) -> list[Figures]:
        left, right = self.sound.inter_pairs()
        marks = as_complex(self.sound.xy)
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
        block = first[icc.largest_block(self.ratings.target[first], self.ratings.rater[first])]
        overall, by_point = self._icc(block)
        raters = [self.study.raters[rater] for rater in self.ratings.rater[block[:1].ravel()]]
        return overall | {"targets": len(block), "raters": raters}, by_point

    def intra_icc(self) -> tuple[Figures, list[Figures]]:
        """Each rater's first round against their second."""
        first = self.ratings.rater_starts()
        repeated = first[np.diff(first, append=len(self.ratings)) > 1]
        overall, by_point = self._icc(np.column_stack([repeated, repeated + 1]))
        return overall | {"targets": len(repeated)}, by_point

    def _icc(self, block: Index) -> tuple[Figures, list[Figures]]:
        """The median over points and axes, and each point's own. `block` holds row numbers."""
        count, rows = len(self.study.points), block.ravel()
        tables = self.poses.normalise(self.marks[rows], self.ratings.target[rows]).reshape(
            *block.shape, count
        )
        by_point = [
            {"x": self._forms(table.real), "y": self._forms(table.imag)}
            for table in tables.transpose(2, 0, 1)
        ]
        results = [axis for point in by_point for axis in point.values()]
        return figures(
            **{form: _median(result[form] for result in results) for form in REPORTED_FORMS}
        ), by_point

    def _forms(self, table: Array) -> Figures:
        if len(self.study.points) < MIN_POINTS:
            return {form: figures(value=why.NO_POSE, interval=why.NO_POSE) for form in REPORTED_FORMS}
        forms = icc.icc(table)
        return {form: forms[form] for form in REPORTED_FORMS}


def _median(results: Iterable[Figures]) -> float | why.Undefined:
    listed = list(results)
    values = [result["value"] for result in listed if result["value"] is not None]
    return median(values) if values else why.Undefined(listed[0]["reasons"]["value"])
