"""Fitting the paper's other model families with scikit-learn, each acupoint as a label of its own.

What they learn is kept as plain arrays, since scikit-learn can store a model only as a pickle.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import BernoulliNB
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from acumark import forests
from acumark.prescriptions.models.base import Arrays, pack_sparse
from acumark.prescriptions.models.fitted import pack_layers
from acumark.progress import Progress

TREES = 20
MOST_LEAVES = 4096
NETWORK_STEPS = 1200


def naive_bayes(symptoms: csr_array, acupoints: csr_array, _seed: int, progress: Progress) -> Arrays:
    weights, biases = [], []
    for done, given in enumerate(acupoints.T.toarray()):
        progress(done, acupoints.shape[1])
        # Equal priors for a start: a point that every case has would leave one class empty.
        model = BernoulliNB(alpha=0.1, binarize=None, fit_prior=False).partial_fit(symptoms, given, [0, 1])
        present = model.feature_log_prob_
        missing = np.log1p(-np.exp(present))
        weights.append(np.diff(present - missing, axis=0)[0])
        biases.append(np.diff(missing.sum(axis=1) + np.log(model.class_count_ + 0.1))[0])
    return pack_layers([np.transpose(weights)], [np.array(biases)], logistic=True)


def feed_forward(symptoms: csr_array, acupoints: csr_array, seed: int, _progress: Progress) -> Arrays:
    batch = min(64, symptoms.shape[0])
    epochs = int(np.clip(NETWORK_STEPS * batch / symptoms.shape[0], 3, 200))
    model = MLPClassifier(
        (256,), alpha=0.1, batch_size=batch, learning_rate_init=0.005, max_iter=epochs, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(symptoms, _labels(acupoints))
    return pack_layers(model.coefs_, model.intercepts_, logistic=True)


def _trees(make: Callable[..., Any], count: int = 1, **options: Any) -> Callable[..., Arrays]:
    """On labels of 0 and 1, a regression tree splits as a Gini tree does, in half the memory."""

    def fit(symptoms: csr_array, acupoints: csr_array, seed: int, progress: Progress) -> Arrays:
        labels, dense, trees, shares = _labels(acupoints), symptoms.toarray(), [], []
        for done, own_seed in enumerate(np.random.default_rng(seed).integers(2**31, size=count)):
            progress(done, count)
            model = make(max_leaf_nodes=MOST_LEAVES, random_state=own_seed, **options).fit(dense, labels)
            tree = getattr(model, "estimators_", [model])[0].tree_
            trees.append(forests.Forest.of_tree(tree))
            shares.append(
                csr_array(tree.value[:, :, 0] * (tree.children_left < 0)[:, None], dtype=np.float32)
            )
        return vars(forests.Forest.joined(trees)) | pack_sparse("shares", vstack(shares, format="csr"))

    return fit


decision_tree = _trees(DecisionTreeRegressor, min_samples_leaf=2)
extra_tree = _trees(ExtraTreeRegressor, min_samples_leaf=2, max_features="sqrt")
extra_trees = _trees(ExtraTreesRegressor, TREES, n_estimators=1, max_features="sqrt")
random_forest = _trees(RandomForestRegressor, TREES, n_estimators=1, max_features="sqrt")


def _labels(acupoints: csr_array) -> Any:
    """With a column of zeros, so that a single acupoint is still one label among several."""
    return np.pad(acupoints.toarray(), ((0, 0), (0, 1)))
