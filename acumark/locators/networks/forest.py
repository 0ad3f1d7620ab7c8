"""A random forest that scikit-learn grows, kept as arrays so that storing it needs no pickle."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from acumark.points import Array

TREES, DEPTH = 64, 8
SMALLEST_LEAF = 3


class Forest(nn.Module):
    """Each tree is a heap: node n leads to 2n + 1 and 2n + 2. An early leaf is repeated below itself."""

    feature: Tensor
    threshold: Tensor
    share: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("feature", torch.zeros(TREES, 2**DEPTH - 1, dtype=torch.int16))
        self.register_buffer("threshold", torch.zeros(TREES, 2**DEPTH - 1, dtype=torch.float64))
        self.register_buffer("share", torch.ones(TREES, 2**DEPTH))

    def grow(self, rows: Array, labels: NDArray[np.bool_], seed: int) -> None:
        """Without examples of both kinds there is nothing to tell apart, and it accepts everything."""
        from sklearn.ensemble import RandomForestClassifier  # slow to load, and only training needs it

        if labels.all() or not labels.any():
            self.share.fill_(1)
            return
        grown = RandomForestClassifier(
            TREES, max_depth=DEPTH, min_samples_leaf=SMALLEST_LEAF, random_state=seed % 2**32
        ).fit(rows, labels)
        for number, tree in enumerate(one.tree_ for one in grown.estimators_):
            nodes, children = np.zeros(1, int), np.column_stack([tree.children_left, tree.children_right])
            for _ in range(DEPTH):
                level, leaf = slice(len(nodes) - 1, 2 * len(nodes) - 1), children[nodes, 0] < 0
                self.feature.numpy()[number, level] = np.where(leaf, 0, tree.feature[nodes])
                self.threshold.numpy()[number, level] = np.where(leaf, 0, tree.threshold[nodes])
                nodes = np.where(leaf[:, None], nodes[:, None], children[nodes]).ravel()
            self.share.numpy()[number] = tree.value[nodes, 0, 1]

    def chances(self, rows: Array) -> Array:
        """For each row, the trees' mean share of true examples."""
        rows, trees = rows.astype(np.float32), np.arange(TREES)
        nodes = np.zeros((len(rows), TREES), int)
        for _ in range(DEPTH):
            features = self.feature.numpy()[trees, nodes].clip(0, rows.shape[1] - 1)
            right = np.take_along_axis(rows, features, 1) > self.threshold.numpy()[trees, nodes]
            nodes = 2 * nodes + 1 + right
        return self.share.numpy()[trees, nodes - (2**DEPTH - 1)].mean(axis=1, dtype=float).clip(0, 1)
