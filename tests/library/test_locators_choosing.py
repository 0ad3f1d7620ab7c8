"""How `train` chooses, shown with made-up locators whose errors are known."""

import sys
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acumark import locators
from acumark.errors import Refusal
from acumark.locators import Example, Locator, Proposal, holdout
from acumark.locators.choosing import Traits
from acumark.points import VISIBLE, Origin, blank
from acumark.schemes.model import Point, Scheme

SCHEME = Scheme((Point("a"), Point("b")))
POINTS = np.array([[10, 10, VISIBLE], [70, 90, VISIBLE]], float)
"""100 px apart, so that a miss in pixels is one in percent."""


def people(count, **details):
    """One image each, which shows the person's number."""
    images = [np.full((200, 200, 3), person, np.uint8) for person in range(count)]
    return [Example(image.copy, POINTS, str(person), **details) for person, image in enumerate(images)]


@dataclass
class Made(Locator):
    miss: object
    """From a person and those trained on, to the miss in pixels, or None to decline."""
    seen: frozenset = frozenset()

    def predict(self, image):
        miss = self.miss(int(image[0, 0, 0]), self.seen)
        return None if miss is None else Proposal(POINTS + np.array([miss, 0, 0]), np.ones(2))


@pytest.fixture
def enter(monkeypatch):
    """Adds a locator to an emptied table, and gives the list of its fits' examples."""
    monkeypatch.setattr(locators, "TRIED_BY_DEFAULT", {})

    def add(name, miss, tried=True, **traits):
        fits = []

        def fit(examples, *_):
            fits.append(examples)
            if isinstance(miss, Refusal):
                raise miss
            return Made(miss if callable(miss) else lambda *_: miss, {int(one.group) for one in examples})

        monkeypatch.setitem(sys.modules, f"made_{name}", SimpleNamespace(fit=fit))
        monkeypatch.setitem(locators.MODULES, name, f"made_{name}")
        if tried:
            locators.TRIED_BY_DEFAULT[name] = Traits(**traits)
        return fits

    return add


def test_the_least_error_on_new_people_wins_and_a_clear_loser_leaves_early(enter):
    loser = enter("by-heart", lambda person, seen: 0 if person in seen else 9)
    enter("steady", 3)
    named_only = enter("deep", 0, tried=False)
    calls = []
    trained = locators.train(None, people(21), SCHEME, progress=lambda *call: calls.append(call))
    assert (trained.name, trained.held_out_count, len(trained.locator.seen)) == ("steady", 21, 21)
    assert [one.error for one in trained.tried] == pytest.approx([0.09, 0.03])
    assert "behind “steady”" in trained.tried[0].reason
    assert (len(loser), named_only) == (1, [])
    assert calls == sorted(calls)


def test_declined_images_count_against_a_locator(enter):
    enter("shy", lambda person, _: 1 if person % 2 else None)
    enter("steady", 4)
    assert locators.train(None, people(12), SCHEME).name == "steady"


@pytest.mark.parametrize(("miss", "winner"), [(2.9, "cheap"), (2, "costly")])
def test_a_near_tie_goes_to_the_cheaper(enter, miss, winner):
    enter("cheap", 3)
    enter("costly", miss, handicap=1.2)
    assert locators.train(None, people(9), SCHEME).name == winner


@pytest.mark.parametrize(("miss", "winner"), [(1, "fast"), (2.5, "slow"), (8, "slow")])
def test_a_slow_locator_is_tried_only_where_the_fast_one_is_not_good_enough(enter, miss, winner):
    enter("fast", miss, good_enough=0.02)
    fits = enter("slow", 0.5, slow=True)
    trained = locators.train(None, people(9), SCHEME)
    assert (trained.name, trained.held_out_count, bool(fits)) == (winner, 9, winner == "slow")


def test_one_left_behind_catches_up_when_the_leader_stumbles(enter):
    examples = people(21)
    unlucky = {int(one.group) for one in holdout.folds(examples, 0)[-1][1]}
    enter("lucky", lambda person, _: 25 if person in unlucky else 1)
    enter("steady", 3)
    trained = locators.train(None, examples, SCHEME)
    assert (trained.name, trained.held_out_count) == ("steady", 21)


@pytest.mark.parametrize("count", [1, 6])
def test_a_locator_that_refuses_is_passed_over_with_its_reason(enter, count):
    enter("offline", Refusal("No network."))
    enter("plain", 5, blind_rank=1)
    trained = locators.train(None, people(count), SCHEME)
    assert (trained.name, trained.tried[0].reason, trained.tried[0].error) == ("plain", "No network.", None)
    with pytest.raises(Refusal, match="No network"):
        locators.train("offline", people(count), SCHEME)


def test_one_group_is_chosen_for_by_rank_and_gets_no_error(enter):
    second = enter("second", 1, blind_rank=1)
    enter("first", 5)
    trained = locators.train(None, people(1) * 4, SCHEME)
    assert (trained.name, trained.held_out_error, second) == ("first", None, [])
    assert "not tried" in trained.tried[0].reason
    assert np.isnan([trained.point_errors, trained.point_errors_px]).all()


def test_with_no_examples_only_a_locator_that_needs_none_is_fitted(enter):
    learner = enter("learner", 1)
    enter("ruled", 5, needs_examples=False)
    assert (locators.train(None, [], SCHEME).name, learner) == ("ruled", [])


def test_point_errors_are_in_the_original_images_pixels_and_unknown_where_never_placed(enter):
    enter("steady", 4)
    trained = locators.train(None, people(4, scale=2.5), SCHEME)
    np.testing.assert_allclose([trained.point_errors, trained.point_errors_px], [[0.04] * 2, [10] * 2])
    lone = [replace(one, points=np.vstack([POINTS[:1], blank(1)])) for one in people(4)]
    enter("better", 2)
    trained = locators.train(None, lone, SCHEME)
    assert (trained.name, trained.held_out_error) == ("better", None)
    np.testing.assert_allclose(trained.point_errors_px, [2, np.nan])


def test_a_memo_lasts_for_one_run(enter):
    fits, examples = enter("steady", 4), people(3)
    locators.train(None, examples, SCHEME)
    memos = {id(one.memo) for fit in fits for one in fit}
    assert len(memos) == 3
    assert not memos & {id(one.memo) for one in examples}


@pytest.mark.parametrize(("old_miss", "beaten"), [(5, True), (2, False), (None, True)])
def test_old_and_new_meet_only_on_people_whom_neither_has_seen(enter, old_miss, beaten):
    enter("new", lambda person, seen: 0 if person in seen else 3 if person >= 6 else 20)
    old = Made(lambda person, _: 0 if person < 6 else old_miss)
    trained = locators.train(None, people(10), SCHEME, incumbent=(old, set("012345")))
    assert (trained.beats_incumbent, trained.challenger_error) == (beaten, pytest.approx(0.03))
    assert trained.incumbent_error == (old_miss and pytest.approx(old_miss / 100))


def test_there_is_no_verdict_where_the_incumbent_has_seen_everyone(enter):
    enter("new", 3)
    trained = locators.train(None, people(4), SCHEME, incumbent=(Made(lambda *_: 0), set("0123")))
    assert (trained.beats_incumbent, trained.incumbent_error) == (None, None)


@pytest.mark.parametrize(("independent", "measured"), [(4, 24), (8, 8)])
def test_points_that_raters_merely_accepted_do_not_flatter_their_proposer(enter, independent, measured):
    enter("proposer", lambda person, _: 4 if person < independent else 0)
    enter("better", 1.5)
    examples = people(independent) + people(24, origins=Origin.ACCEPTED)[independent:]
    trained = locators.train(None, examples, SCHEME)
    assert (trained.name, trained.held_out_count) == ("better", measured)
    assert trained.held_out_error == pytest.approx(0.015)
    assert len(trained.locator.seen) == 24


@given(st.lists(st.integers(0, 40), min_size=1, max_size=160), st.integers(0, 99))
def test_folds_keep_groups_apart_and_hold_out_a_bounded_number_once_each(groups, seed):
    examples = [Example(list, POINTS, str(group)) for group in groups]
    folds = holdout.folds(examples, seed)
    assert bool(folds) == (len(set(groups)) > 1)
    for kept, held_out in folds:
        assert not {one.group for one in kept} & {one.group for one in held_out}
    held = [id(one) for _, held_out in folds for one in held_out]
    assert len(held) == len(set(held)) < holdout.ENOUGH_HELD_OUT + holdout.MOST_HELD_OUT
