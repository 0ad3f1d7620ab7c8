"""A random forest as part of a network, so that one file of weights holds both."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from acumark import forests
from acumark.points import Array

TREES, DEPTH = 64, 8
SMALLEST_LEAF = 3
NODES = 2 ** (DEPTH + 1)
"""Room for each tree, since a network's tensors have fixed sizes."""


class Forest(nn.Module):
    steps: Tensor
    features: Tensor
    thresholds: Tensor
    shares: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("steps", torch.zeros(TREES * NODES, 2, dtype=torch.int16))
        self.register_buffer("features", torch.zeros(TREES * NODES, dtype=torch.int16))
        self.register_buffer("thresholds", torch.zeros(TREES * NODES, dtype=torch.float64))
        self.register_buffer("shares", torch.ones(TREES * NODES))
        self.register_load_state_dict_post_hook(Forest._check)

    def grow(self, rows: Array, labels: NDArray[np.bool_], seed: int) -> None:
        """Without examples of both kinds there is nothing to tell apart, and it accepts everything."""
        from sklearn.ensemble import RandomForestClassifier  # slow to load, and only training needs it

        if labels.all() or not labels.any():
            self.shares.fill_(1)
            return
        grown = RandomForestClassifier(
            TREES, max_depth=DEPTH, min_samples_leaf=SMALLEST_LEAF, random_state=seed % 2**32
        ).fit(rows, labels)
        for number, tree in enumerate(one.tree_ for one in grown.estimators_):
            own, plain = slice(number * NODES, number * NODES + tree.node_count), forests.Forest.of_tree(tree)
            self.steps.numpy()[own], self.features.numpy()[own] = plain.children, plain.features
            self.thresholds.numpy()[own], self.shares.numpy()[own] = plain.thresholds, tree.value[:, 0, 1]

    def chances(self, rows: Array) -> Array:
        """For each row, the trees' mean share of true examples."""
        leaves = self._trees(last_feature=rows.shape[1] - 1).leaves(rows)
        return self.shares.numpy()[leaves].mean(axis=1, dtype=float).clip(0, 1)

    def _trees(self, last_feature: int = 0) -> forests.Forest:
        features = self.features.numpy().clip(0, last_feature)
        return forests.Forest(np.arange(TREES) * NODES, self.steps.numpy(), features, self.thresholds.numpy())

    def _check(self, _keys: object) -> None:
        """Raises ValueError for damaged trees. A checkpoint is loaded on the GPU, and has none yet."""
        if self.steps.is_cpu:
            self._trees()
