import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from acumark.locators.networks import forest


def test_a_networks_forest_answers_as_scikit_learn_does():
    rows = np.random.default_rng(0).normal(size=(400, 4))
    labels, ours = rows[:200].prod(axis=1) > 0, forest.Forest()
    ours.grow(rows[:200], labels, 5)
    theirs = RandomForestClassifier(
        forest.TREES, max_depth=forest.DEPTH, min_samples_leaf=forest.SMALLEST_LEAF, random_state=5
    ).fit(rows[:200], labels)
    assert ours.chances(rows) == pytest.approx(theirs.predict_proba(rows)[:, 1], abs=1e-6)
    with pytest.raises(ValueError, match="backwards"):
        ours.load_state_dict(ours.state_dict() | {"steps": -ours.steps})
