"""Running what `learners` has fitted. This needs no scikit-learn."""

from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from acumark.forests import Forest
from acumark.prescriptions.models.base import Arrays, Scorer, ones, unpack_sparse


class Layers(Scorer):
    def scores(self, inputs: csr_array) -> NDArray[Any]:
        values = inputs @ self.arrays["weights.0"] + self.arrays["biases.0"]
        if "weights.1" in self.arrays:
            values = np.maximum(values, 0) @ self.arrays["weights.1"] + self.arrays["biases.1"]
        values = values[:, : len(self.vocabulary.acupoints)]
        return np.asarray(expit(values) if self.arrays["logistic"][0] else values)


def pack_layers(weights: Any, biases: Any, logistic: bool) -> Arrays:
    arrays = {"logistic": np.array([logistic])}
    for at, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
        arrays |= {f"weights.{at}": np.float32(weight), f"biases.{at}": np.float32(bias)}  # type: ignore[dict-item]
    return arrays


class Trees(Scorer):
    @cached_property
    def _parts(self) -> tuple[Forest, csr_array]:
        forest = Forest(**{one.name: self.arrays[one.name] for one in fields(Forest)})
        return forest, unpack_sparse("shares", self.arrays, len(self.vocabulary.acupoints) + 1)

    def scores(self, inputs: csr_array) -> NDArray[Any]:
        forest, shares = self._parts
        leaves = forest.leaves(inputs.toarray())
        return np.asarray(
            (ones(leaves.tolist(), shares.shape[0]) @ shares).toarray()[:, :-1] / leaves.shape[1]
        )
