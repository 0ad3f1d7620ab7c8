"""What all locators share: the table, sampling, the hold-out and storage."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acumark import locators
from acumark.errors import Refusal
from acumark.locators import Example, Proposal, holdout
from acumark.locators.base import pack
from acumark.locators.ridge import fit_ridge
from acumark.points import ABSENT, VISIBLE, blank
from acumark.schemes.model import Point, Scheme

SCHEME = Scheme((Point("a"), Point("b")))
IMAGE = np.zeros((100, 200, 3), np.uint8)


def example(group, shift=0.0, load=lambda: IMAGE):
    return Example(load, np.array([[20 + shift, 10, VISIBLE], [50 + shift, 50, VISIBLE]], float), group)


def test_the_package_imports_without_opencv():
    code = "import sys, acumark.locators; sys.exit('cv2' in sys.modules or 'scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_an_unknown_name_is_refused_with_the_choices():
    with pytest.raises(Refusal, match=r"oracle.*sift, mean-shape"):
        locators.train("oracle", [example("x")], SCHEME)
    with pytest.raises(Refusal, match="oracle"):
        locators.load("oracle", b"")


@pytest.mark.parametrize("examples", [[], [Example(lambda: IMAGE, blank(2), "x")]])
def test_training_without_points_is_refused(examples):
    with pytest.raises(Refusal, match="at least one image"):
        locators.train("sift", examples, SCHEME)
    with pytest.raises(Refusal, match="annotate a few images"):
        locators.train(None, examples, SCHEME)


@pytest.mark.parametrize("name", locators.NAMES)
def test_damaged_data_is_refused(name):
    whole = locators.train("mean-shape", [example("x")], SCHEME).locator.to_bytes()
    objects = pack(shares=np.array([{}]), confidence=np.array([{}]))
    for data in (b"", b"text", whole[:-30], pack(other=[1]), pickle.dumps({}), objects):
        with pytest.raises(Refusal, match="cannot be read"):
            locators.load(name, data)


def test_mean_shape_proposes_the_mean_place_in_the_frame():
    unfinished = example("x", 20)
    unfinished.points[1] = blank(1)
    trained = locators.train("mean-shape", [example("x"), unfinished], SCHEME)
    assert (trained.held_out_error, trained.held_out_count, trained.used) == (None, 0, [0, 1])
    proposal = locators.load("mean-shape", trained.locator.to_bytes()).predict(IMAGE[::2, ::2])
    np.testing.assert_allclose(proposal.points, [[15, 5, VISIBLE], [25, 25, VISIBLE]])


def test_the_error_is_measured_on_a_group_that_was_kept_out():
    calls = []
    examples = [example("x"), example("x"), example("y", 10), example("y", 10)]
    trained = locators.train("mean-shape", examples, SCHEME, progress=lambda *call: calls.append(call))
    assert trained.held_out_error == pytest.approx(10 / 50)
    assert (trained.held_out_count, trained.declined_count) == (4, 0)
    assert trained.locator.predict(IMAGE).points[0, 0] == pytest.approx(25)
    assert calls == sorted(calls)
    assert calls[-1] == (100, 100)


def test_a_large_project_is_sampled_across_its_groups():
    loaded = []
    crowd = [example("crowd", load=lambda: loaded.append(1) or IMAGE)] * 100_000
    trained = locators.train("mean-shape", [*crowd, example("rare")], SCHEME)
    assert len(trained.used) == len(loaded) + 1 == holdout.MOST_EXAMPLES
    assert len(crowd) in trained.used


@given(st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=30), st.integers(0, 99))
def test_no_group_is_on_both_sides_of_a_hold_out(groups, seed):
    kept, held_out = holdout.split([example(group) for group in groups], seed)
    assert kept
    assert bool(held_out) == (len(set(groups)) > 1)
    assert len(kept) + len(held_out) == len(groups)
    assert not {one.group for one in kept} & {one.group for one in held_out}


def test_points_outside_the_image_become_absent():
    xy = np.array([[150, 50], [50, 150], [-1, 5], [np.nan, np.nan]])
    proposal = Proposal.within(IMAGE, xy, np.full(4, 0.8))
    assert proposal.points[:, 2].tolist() == [VISIBLE, ABSENT, ABSENT, ABSENT]
    assert np.isnan(proposal.points[1:, :2]).all()
    assert proposal.confidence.tolist() == [0.8, 0, 0, 0]


@given(st.integers(0, 99), st.floats(0.01, 5))
def test_ridge_equals_least_squares_with_penalty_rows(seed, shrinkage):
    rng = np.random.default_rng(seed)
    x, y = np.column_stack([rng.normal(1, 2, (40, 5)), np.ones(40)]), rng.normal(3, 1, (40, 2))
    penalty = np.sqrt(40 * shrinkage * x[:, :5].var(axis=0).mean()) * np.eye(5, 6)
    expected = np.linalg.lstsq(np.vstack([x, penalty]), np.vstack([y, np.zeros((5, 2))]))[0]
    ignored = (np.zeros((1, 9, 6)), np.ones((1, 9, 2)))
    weights = fit_ridge([(x[None, :25], y[None, :25]), ignored, (x[None, 25:], y[None, 25:])], shrinkage)
    np.testing.assert_allclose(weights[0], expected, atol=1e-4)
