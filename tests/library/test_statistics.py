import csv
import itertools
import math
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from acumark import agreement, consensus
from acumark.ratings import Ratings

seeds = st.integers(0, 10**6)


def ratings_of(rows):
    """From (target, rater, round, [(x, y) or None, ...])."""
    points = [[(*xy, 2) if xy else (np.nan, np.nan, 0) for xy in marks] for *_key, marks in rows]
    return Ratings.of(np.array(points, float), *np.array([key for *key, _marks in rows]).T)


def random_rows(seed):
    random = np.random.default_rng(seed)
    keys = [key for key in itertools.product(range(4), range(4), range(1, 4)) if random.random() < 0.6]
    random.shuffle(keys)
    return [
        (*key, [tuple(random.normal(50, 5, 2)) if random.random() < 0.9 else None for _ in "abc"])
        for key in keys
    ]


def merged(rows):
    votes = consensus.Votes.of(ratings_of(rows))
    return consensus.merge(votes, consensus.limits_in_pixels(votes, consensus.usual_limits(votes)))


def calm_project(raters):
    """Twenty targets on which the raters differ by a pixel or two."""
    random, shape = np.random.default_rng(0), np.array([(100, 100), (300, 100), (200, 300)])
    keys = itertools.product(range(20), range(raters))
    return [
        (target, rater, 1, list(map(tuple, shape + random.normal(0, 1, (3, 2))))) for target, rater in keys
    ]


@given(seeds)
def test_inter_and_intra_equal_their_definitions(seed):
    rows = random_rows(seed)
    first = defaultdict(lambda: math.inf)
    for target, rater, round_, _marks in rows:
        first[target, rater] = min(first[target, rater], round_)
    inter, intra = [], []
    for a, b in itertools.combinations(rows, 2):
        distances = [math.dist(p, q) for p, q in zip(a[3], b[3], strict=True) if p and q]
        if a[:2] == b[:2]:
            intra += distances
        elif a[0] == b[0] and a[2] == first[a[:2]] and b[2] == first[b[:2]]:
            inter += distances
    report = agreement.report(ratings_of(rows), "abc", "wxyz")
    assert report["inter"]["mean"] == pytest.approx(np.mean(inter))
    assert report["intra"]["mean"] == pytest.approx(np.mean(intra))


def test_units_are_never_mixed_and_undefined_is_null():
    ratings = ratings_of([(0, 0, 1, [(0, 0)]), (0, 1, 1, [(3, 4)]), (1, 0, 1, [(0, 0)]), (1, 1, 1, [(3, 4)])])
    scaled = agreement.report(ratings, "a", "xy", np.array([[2, 2], [4, 1.25]]))
    assert (scaled["unit"], scaled["inter"]["mean"], scaled["intra"]["mean"]) == ("mm", 11.5, None)
    partly = agreement.report(ratings, "a", "xy", np.array([[2, 2], [np.nan, np.nan]]))
    assert (partly["unit"], partly["inter"]["mean"]) == ("px", 5)


def test_sigmas_recover_the_simulated_scatter():
    random, shape = np.random.default_rng(1), np.array([(0, 0), (500, 500)])
    rows = [
        (t, r, 1, list(map(tuple, shape + random.normal(0, [[3], [6]], (2, 2)))))
        for t in range(400)
        for r in range(3)
    ]
    assert agreement.sigmas(ratings_of(rows)) == pytest.approx(np.array([3, 6]) * 2**0.5 / 600, rel=0.05)
    assert agreement.sigmas(ratings_of([(0, 0, 1, [(1, 1)]), (0, 1, 1, [(1, 1)])]))[0] > 0


def test_each_rater_counts_once_however_many_rounds():
    rows = [(0, 0, 1, [(10, 10)]), (0, 0, 2, [(12, 10)]), (0, 0, 3, [(14, 10)]), (0, 1, 1, [(10, 12)])]
    assert merged(rows).points.tolist() == [[[11, 11, 2]]]


def test_a_swap_is_outvoted_by_two_raters():
    rows = calm_project(3)
    rows[0][3][:2] = rows[0][3][1::-1]
    result = merged(rows)
    assert result.points[0, :2, :2] == pytest.approx(np.mean([rows[1][3][:2], rows[2][3][:2]], axis=0))
    assert result.points[0, 2, :2] == pytest.approx(np.mean([row[3][2] for row in rows[:3]], axis=0))
    assert np.argwhere(result.disputed).tolist() == np.argwhere(result.left_out).tolist() == [[0, 0], [0, 1]]
    assert not result.unsettled.any()


@pytest.mark.parametrize(("raters", "swapping"), [(2, 1), (4, 2)])
def test_an_even_dispute_is_unsettled(raters, swapping):
    rows = calm_project(raters)
    for row in rows[:swapping]:
        row[3][:2] = row[3][1::-1]
    assert np.argwhere(merged(rows).unsettled).tolist() == [[0, 0], [0, 1]]


def test_visibility_goes_by_majority():
    flags = [(0, 0, 2), (0, 2, 2), (1, 1, 2), (1, 2, 2)]
    points = np.array(
        [
            [(5, 5, flag[rater]) if flag[rater] else (np.nan, np.nan, 0) for flag in flags]
            for rater in range(3)
        ]
    )
    votes = consensus.Votes.of(Ratings.of(points, 0, [0, 1, 2]))
    result = consensus.merge(votes, np.full((1, 4), 10.0))
    assert result.points[0, :, 2].tolist() == [0, 2, 1, 2]
    assert np.isnan(result.points[0, 0, :2]).all()


@given(seeds)
def test_the_geometric_median_matches_a_general_optimiser(seed):
    marks = np.random.default_rng(seed).normal(0, 10, (5, 2))

    def total(centre):
        return np.linalg.norm(marks - centre, axis=1).sum()

    best = minimize(total, marks.mean(axis=0), method="Nelder-Mead").fun
    assert total(consensus.geometric_median(marks[None])[0]) <= best * 1.001


def test_the_xray_raters_give_the_published_distance(shared_data):
    marks = defaultdict(list)
    with (shared_data / "raters/xray_11_raters.csv").open() as file:
        for row in sorted(csv.DictReader(file), key=lambda row: row["point"]):
            marks[row["image"], row["rater"]].append((float(row["x"]), float(row["y"])))
    images, raters = (sorted({key[at] for key in marks}) for at in (0, 1))
    rows = [(images.index(image), raters.index(rater), 1, points) for (image, rater), points in marks.items()]
    report = agreement.report(ratings_of(rows), "12345", raters, np.full((50, 2), 0.1))
    assert report["inter"]["mean"] == pytest.approx(2.0421, abs=5e-5)
