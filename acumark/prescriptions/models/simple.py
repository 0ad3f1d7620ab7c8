"""The models that need no extra: the most frequent points, the vote of the nearest cases, and ridge."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from acumark.prescriptions.models.base import Answer, Arrays, Model, Scorer, pack_sparse, unpack_sparse
from acumark.prescriptions.models.fitted import pack_layers

VOTERS = 5
PENALTIES = (0.1, 1, 10, 100)
ROWS_AT_ONCE = 1000


class Frequent(Model):
    def answer(self, inputs: Sequence[list[int]]) -> list[Answer]:
        shares = self.arrays["shares"].tolist()
        return [Answer(list(range(len(shares))), shares)] * len(inputs)


def fit_frequent(_symptoms: csr_array, acupoints: csr_array) -> Arrays:
    """As many of them as gives the best IoU on these cases. The columns come by frequency."""
    given = acupoints.toarray()
    both = given.cumsum(axis=1)
    either = given.sum(axis=1, keepdims=True) + np.arange(1, given.shape[1] + 1) - both
    return {"shares": given.mean(axis=0)[: (both / either).mean(axis=0).argmax() + 1]}


class Neighbours(Scorer):
    @cached_property
    def _stored(self) -> tuple[csr_array, csr_array]:
        words = self.vocabulary
        return (
            unpack_sparse("symptoms", self.arrays, len(words.symptoms)),
            unpack_sparse("acupoints", self.arrays, len(words.acupoints)),
        )

    def scores(self, inputs: csr_array) -> NDArray[Any]:
        symptoms, acupoints = self._stored
        rows = []
        for alike in likeness(inputs, symptoms):
            voters = closest(alike, VOTERS)
            rows.append(alike[voters] @ acupoints[voters] / alike[voters].sum())
        return np.array(rows)


def fit_neighbours(symptoms: csr_array, acupoints: csr_array) -> Arrays:
    return pack_sparse("symptoms", symptoms) | pack_sparse("acupoints", acupoints)


def fit_ridge(symptoms: csr_array, acupoints: csr_array) -> Arrays:
    """With the penalty of the least leave-one-out error, which one decomposition gives for all of them."""
    x, y, count = symptoms.astype(float), acupoints.astype(float), symptoms.shape[0]
    x_mean, y_mean = x.mean(axis=0), y.mean(axis=0)
    spreads, axes = np.linalg.eigh((x.T @ x).toarray() - count * np.outer(x_mean, x_mean))
    moments = axes.T @ ((x.T @ y).toarray() - count * np.outer(x_mean, y_mean))
    shrinks, errors = 1 / np.add.outer(PENALTIES, spreads), np.zeros(len(PENALTIES))
    for start in range(0, count, ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        turned, wanted = x[rows] @ axes - x_mean @ axes, y[rows].toarray() - y_mean
        for at, shrink in enumerate(shrinks):
            leverage = 1 / count + turned**2 @ shrink
            errors[at] += (((wanted - turned * shrink @ moments) / (1 - leverage[:, None])) ** 2).sum()
    weights = axes * shrinks[errors.argmin()] @ moments
    return pack_layers([weights], [y_mean - x_mean @ weights], logistic=False)


def likeness(asked: csr_array, stored: csr_array) -> NDArray[Any]:
    """The IoU of each asked set of symptoms with each stored one."""
    both = (asked @ stored.T).toarray()
    return np.asarray(both / np.maximum(asked.sum(axis=1)[:, None] + stored.sum(axis=1) - both, 1))


def closest(alike: NDArray[Any], count: int) -> NDArray[np.intp]:
    """Of those that share a symptom. Ties go to the earlier case."""
    found = np.flatnonzero(alike)
    return found[np.argsort(-alike[found], kind="stable")[:count]]
