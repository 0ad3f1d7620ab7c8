import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from acumark import consensus
from acumark.consensus import Method, Part
from acumark.ratings import Ratings
from tests.library.raters import SHAPE, from_array, ratings_of, real


def merged(ratings, method=Method.GUARDED):
    votes = consensus.Votes.of(ratings)
    return consensus.merge(votes, consensus.limits_in_pixels(votes, consensus.usual_limits(votes)), method)


def calm(raters, seed=0):
    """Twenty targets on which the raters differ by a pixel or two."""
    return SHAPE + np.random.default_rng(seed).normal(0, 1, (20, raters, 1, 4, 2))


def with_swap(raters, swapping=1):
    xy = calm(raters)
    xy[0, :swapping, 0, :2] = xy[0, :swapping, 0, 1::-1].copy()
    return xy


def test_each_rater_counts_once_however_many_rounds():
    rows = [(0, 0, 1, [(10, 10)]), (0, 0, 2, [(12, 10)]), (0, 0, 3, [(14, 10)]), (0, 1, 1, [(10, 12)])]
    assert merged(ratings_of(rows)).points.tolist() == [[[11, 11, 2]]]


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_without_blunders_it_is_the_plain_mean(seed, raters):
    xy = calm(raters, seed)
    result = merged(from_array(xy))
    clean = ~result.disputed
    assert clean.mean() > 0.97
    assert result.points[..., :2][clean] == pytest.approx(xy[:, :, 0].mean(axis=1)[clean])


def test_a_swap_is_outvoted_by_two_raters():
    xy = with_swap(3)
    result = merged(from_array(xy))
    assert result.points[0, :2, :2] == pytest.approx(xy[0, 1:, 0, :2].mean(axis=0))
    assert (
        np.argwhere(result.disputed).tolist()
        == np.argwhere(result.parts == Part.BLUNDER).tolist()
        == [[0, 0], [0, 1]]
    )
    assert not result.unsettled.any()
    assert result.severity[0, 0] > 10 > 1 > result.severity[1:].max()


def test_the_other_methods_keep_every_mark_and_still_raise_the_dispute():
    xy = with_swap(3)
    mean, median = (merged(from_array(xy), method) for method in (Method.MEAN, Method.MEDIAN))
    assert mean.points[..., :2] == pytest.approx(xy[:, :, 0].mean(axis=1))
    assert median.points[0, :2, :2] == pytest.approx(SHAPE[:2], abs=3)
    assert mean.disputed[0, 0] & median.disputed[0, 0] & (mean.parts == Part.USED).all()


@pytest.mark.parametrize(("raters", "swapping"), [(2, 1), (4, 2)])
def test_an_even_dispute_is_unsettled(raters, swapping):
    assert np.argwhere(merged(from_array(with_swap(raters, swapping))).unsettled).tolist() == [[0, 0], [0, 1]]


def test_a_slip_in_one_of_a_raters_rounds_is_caught():
    xy = np.concatenate([calm(3, 1), with_swap(3)], axis=2)
    result = merged(from_array(xy))
    assert result.disputed[0, :2].all()
    assert result.points[0, :, :2] == pytest.approx(SHAPE, abs=2)


def test_a_lone_raters_rounds_that_contradict_each_other_are_unsettled():
    xy = np.concatenate([calm(1, 1), with_swap(1)], axis=2)
    assert np.argwhere(merged(from_array(xy)).unsettled).tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize(
    ("targets", "raters", "points"), [(20, 2, 4), (20, 3, 4), (1, 3, 4), (2, 2, 3), (20, 3, 2)]
)
def test_a_rater_who_always_swaps_does_not_make_it_usual(targets, raters, points):
    xy = calm(raters)[:targets, ..., :points, :]
    xy[:, 0, 0, :2] = xy[:, 0, 0, 1::-1].copy()
    disputed = merged(from_array(xy)).disputed
    assert disputed[:, :2].all()
    assert not disputed[:, 2:].any()


def test_a_vague_point_has_a_wider_limit_than_a_clear_one():
    xy = SHAPE + np.random.default_rng(0).normal(0, 1, (200, 3, 1, 4, 2)) * np.array([[2], [2], [2], [10]])
    assert merged(from_array(xy)).disputed.mean() < 0.002


def test_two_who_accept_a_proposal_do_not_outvote_one_who_corrects_it():
    xy, origin = calm(3), np.zeros((20, 3, 4), np.uint8)
    xy[4:, :2, 0], origin[4:, :2], origin[4:, 2] = SHAPE + np.array([(40, 0), (0, 0), (0, 0), (0, 0)]), 2, 1
    result = merged(replace(from_array(xy), origin=origin.reshape(-1, 4)))
    assert np.argwhere(result.unsettled).tolist() == [[target, 0] for target in range(4, 20)]


def test_visibility_goes_by_majority():
    flags = np.array([(0, 0, 2), (0, 2, 2), (1, 1, 2), (1, 2, 2), (0, 2, -1)]).T
    result = merged(Ratings.of(np.dstack([np.where(flags > 0, 5.0, np.nan)] * 2 + [flags]), 0, [0, 1, 2]))
    assert result.points[0, :, 2].tolist() == [0, 2, 1, 2, 2]
    assert result.unsettled[0].tolist() == [False, False, False, False, True]
    assert result.parts[:, 0].tolist() == [Part.NOT_PLACED, Part.NOT_PLACED, Part.OUTVOTED]


@given(st.integers(0, 10**6))
def test_the_geometric_median_matches_a_general_optimiser(seed):
    marks = np.random.default_rng(seed).normal(0, 10, (5, 2))

    def total(centre):
        return np.linalg.norm(marks - centre, axis=1).sum()

    best = minimize(total, marks.mean(axis=0), method="Nelder-Mead").fun
    assert total(consensus.geometric_median(marks[None])[0]) <= best * 1.001


def errors_of_trios(xy, swap=None):
    """For every three raters against the mean of the others: both methods' errors, and the swaps disputed."""
    random, results = np.random.default_rng(0), []
    for trio in itertools.combinations(range(xy.shape[1]), 3):
        chosen, truth = xy[:, trio], np.delete(xy, trio, axis=1)[:, :, 0].mean(axis=1)
        images = random.choice(len(xy), round(0.3 * len(xy)), replace=False)
        if swap:
            marks = chosen[:, random.integers(3), 0]
            marks[np.ix_(images, swap)] = marks[np.ix_(images, swap[::-1])]
        result = merged(from_array(chosen))
        errors = (
            np.linalg.norm(points - truth, axis=2).mean()
            for points in (result.points[..., :2], chosen[:, :, 0].mean(axis=1))
        )
        results.append([*errors, result.disputed[images].any(axis=1).mean()])
    return np.mean(results, axis=0)


def test_on_real_raters_the_guard_costs_little_and_mends_swaps(shared_data):
    xy = real(shared_data / "raters/xray_11_raters.csv", "xy")
    guarded, plain, _disputed = clean = errors_of_trios(xy)
    assert guarded <= 1.02 * plain
    guarded, plain, disputed = swapped = np.mean(
        [errors_of_trios(xy, swap) for swap in itertools.combinations(range(5), 2)], axis=0
    )
    print("px, px, share disputed: clean", clean, "swapped", swapped)
    assert guarded <= 0.5 * plain
    assert disputed >= 0.9
