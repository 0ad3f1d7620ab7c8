"""What a locator says of the views and points that it has not learnt, with and without rules behind it."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from skimage import data as samples

from acumark import locators, synthetic
from acumark.locators import backing, sift
from acumark.locators.base import DOUBTFUL
from acumark.locators.landmarks import WEIGHTS
from acumark.locators.naming import Naming
from acumark.points import ABSENT, UNASKED, VISIBLE, Origin, blank
from tests.library.labelled import drawn, scheme

LEARNT = synthetic.ACUPOINTS
HAND = scheme(*LEARNT, "LU11", "HT9", "PC8", "my point")
LU11, HT9, PC8, OWN = range(len(LEARNT), len(HAND.names))


@pytest.fixture(scope="module", autouse=True)
def models(need_models):
    need_models(*WEIGHTS)


def backs(count, **details):
    examples = [drawn(person, LEARNT) for person in range(count)]
    return [replace(one, points=np.vstack([one.points, blank(4)]), **details) for one in examples]


def alone(name, examples=()):
    return locators.train(name, examples, HAND).locator


@pytest.fixture(scope="module")
def backed():
    origins = np.zeros(len(HAND.names), np.uint8)
    origins[HT9] = Origin.MOVED  # proposed, and then called absent
    trained = locators.train(None, backs(3, group="one", origins=origins), HAND)
    assert (trained.name, trained.backed) == ("landmarks", True)
    return locators.load(trained.name, trained.locator.to_bytes())


@pytest.fixture
def palm(shared_data):
    rows = (shared_data / "hands/subjects.csv").read_text().splitlines()
    name = next(row for row in rows if "palmar" in row).split(",")[0]
    return np.asarray(Image.open(shared_data / "hands/images" / name).reduce(3))


@pytest.mark.parametrize("name", ["landmarks", "sift", "mean-shape", "rules"])
def test_no_locator_calls_a_point_absent_that_it_knows_nothing_of(name):
    flags = alone(name, backs(1)).predict(drawn(0).load()).points[:, 2]
    assert flags[[0, PC8, OWN]].tolist() == [VISIBLE, ABSENT if name == "rules" else UNASKED, UNASKED]


def test_rules_give_the_points_never_labelled_unless_raters_kept_removing_them(backed):
    image = drawn(7).load()
    points, ruled = backed.predict(image).points, alone("rules").predict(image).points
    np.testing.assert_array_equal(points[:LU11], backed.learned.predict(image).points[:LU11])
    np.testing.assert_array_equal(points[LU11], ruled[LU11])
    assert points[LU11:, 2].tolist() == [VISIBLE, ABSENT, ABSENT, UNASKED]
    assert ruled[HT9, 2] == VISIBLE
    assert backed.predict_all(samples.astronaut()) == []


def test_a_palm_gets_the_rules_whether_the_learner_declines_it_or_mistakes_it(backed, palm):
    fit = backing.with_rules(sift.fit)
    credulous = fit(backs(1), HAND, 0, lambda *_: None)
    credulous = replace(credulous, learned=replace(credulous.learned, least_merit=-1))
    assert backed.learned.predict(palm) is None and credulous.learned.predict(palm)
    for locator in (backed, credulous):
        (proposal,) = locator.predict_all(palm)
        np.testing.assert_array_equal(proposal.points, alone("rules").predict(palm).points)
        assert (proposal.points[PC8, 2], proposal.novelty) == (VISIBLE, 1)


def test_rules_do_not_stand_behind_another_part_whose_points_bear_a_hands_names():
    points = np.array([[203, 101, VISIBLE], [247, 104, VISIBLE], [224, 150, VISIBLE]], float)
    face = locators.Example(samples.astronaut, points, "one")
    assert not locators.train(None, [face], scheme("LI4", "HT7", "PC8")).backed


def test_of_two_hands_the_labelled_one_is_measured(backed):
    image = np.hstack([drawn(6).load(), drawn(7).load()])
    for place, person in enumerate((6, 7)):
        points = np.vstack([drawn(person, LEARNT).points + np.array([480 * place, 0, 0]), blank(4)])
        proposal = backed.predict_example(locators.Example(image.copy, points, "both"))
        assert np.nanmax(np.abs(proposal.points - points)[:, :2]) < 30


@pytest.mark.parametrize(("novelty", "doubtful"), [(0.7, False), (0.8, True)])
def test_a_fit_that_barely_passes_is_doubtful_throughout(novelty, doubtful):
    naming, places = Naming(np.ones(2), np.arange(2), side=0), np.array([9 + 9j, 20 + 9j])
    proposal = naming.proposal(samples.coffee(), places, False, np.ones(2), novelty)
    assert (proposal.confidence < DOUBTFUL).tolist() == [doubtful] * 2
