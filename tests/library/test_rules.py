import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acumark import rules
from acumark.errors import Refusal

NAMES = ["a", "b", "c", "d"]
WEIGHTS = np.array([0.5, 0.7, -0.2, 0])


@pytest.fixture(scope="module")
def rules_file(tmp_path_factory):
    landmarks = np.random.default_rng(0).normal(300, 80, (40, 4, 2))
    rule = rules.fit(NAMES, landmarks, WEIGHTS @ landmarks)
    path = tmp_path_factory.mktemp("rules") / "rules.json"
    path.write_text(json.dumps({"format": 1, "landmarks": NAMES, "rules": {"LI4": rule}}))
    return path


@given(st.integers(0, 10**6))
def test_a_fitted_rule_finds_the_point_in_any_pose(rules_file, seed):
    random = np.random.default_rng(seed)
    landmarks = random.normal(0, 100, (4, 2)) + random.uniform(0, 5000, 2)
    assert rules.apply(rules_file, landmarks)["LI4"] == pytest.approx(WEIGHTS @ landmarks, abs=0.1)


def test_a_missing_landmark_gives_no_point(rules_file):
    assert rules.apply(rules_file, [[0, 0, 0], [1, 1, 2], [2, 5, 2], [3, 1, 2]]) == {}


def test_the_wrong_number_of_landmarks_is_refused(rules_file):
    with pytest.raises(Refusal, match="4 landmarks"):
        rules.apply(rules_file, np.zeros((3, 2)))


def test_a_landmark_that_is_often_missing_is_not_used():
    landmarks = np.random.default_rng(0).normal(300, 80, (40, 4, 2))
    point = WEIGHTS @ landmarks
    landmarks[::2, 3] = np.nan
    assert list(rules.fit(NAMES, landmarks, point)["weights"]) == ["a", "b", "c"]
