"""scikit-learn's decision trees as plain arrays, which can be stored without a pickle and run without it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Forest:
    """The nodes of all its trees, one tree after another, in scikit-learn's order."""

    roots: NDArray[np.int64]
    children: NDArray[np.int64]
    """Left and right, counted from the node itself. A leaf has 0 for both."""
    features: NDArray[np.int64]
    thresholds: NDArray[np.float64]

    def __post_init__(self) -> None:
        after = np.arange(len(self.children))[::-1, None]
        if ((self.children < 0) | (self.children > after)).any():  # as in a damaged file
            raise ValueError("A tree leads backwards, or past its end.")

    @classmethod
    def of_tree(cls, tree: Any) -> Self:
        """From an estimator's `tree_`."""
        children = np.column_stack([tree.children_left, tree.children_right])
        children = np.where(children < 0, 0, children - np.arange(tree.node_count)[:, None])
        return cls(np.zeros(1, np.int64), children, np.maximum(tree.feature, 0), tree.threshold.copy())

    @classmethod
    def joined(cls, trees: Sequence["Forest"]) -> Self:
        roots = np.cumsum([0, *(len(tree.features) for tree in trees[:-1])])
        parts = zip(*((tree.children, tree.features, tree.thresholds) for tree in trees), strict=True)
        return cls(roots, *map(np.concatenate, parts))

    def leaves(self, samples: NDArray[Any]) -> NDArray[np.int64]:
        """For each sample and tree, the node where it ends."""
        samples, rows = samples.astype(np.float32), np.arange(len(samples))[:, None]
        nodes = np.tile(self.roots, (len(samples), 1))
        while True:
            goes_right = samples[rows, self.features[nodes]] > self.thresholds[nodes]
            if not (steps := self.children[nodes, goes_right.astype(np.intp)]).any():
                return nodes
            nodes += steps
