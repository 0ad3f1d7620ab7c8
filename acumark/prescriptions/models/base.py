"""What every model of prescriptions takes and gives."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from acumark.prescriptions.cases import Case

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_SYMPTOMS = 3000
"""A model knows the most frequent ones. The paper's vocabulary has 734."""
CHOSEN_FROM = 0.5
BATCH = 256

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Suggestion:
    acupoints: tuple[str, ...] = ()
    """The surest first."""
    scores: tuple[float, ...] = ()
    """From 0 to 1. They rank the points, and are no probabilities of benefit."""
    symptoms: tuple[str, ...] = ()
    """Those asked about that the model knows."""
    unknown: tuple[str, ...] = ()
    attention: list[list[float]] | None = None
    """For each acupoint, the weight of each of `symptoms`. Only `seq2seq` has them."""


@dataclass(frozen=True)
class Vocabulary:
    """Each with the most frequent first."""

    symptoms: list[str]
    acupoints: list[str]

    @classmethod
    def of(cls, cases: Sequence[Case]) -> Self:
        symptoms = _by_frequency(name for case in cases for name in case.symptoms)[:MOST_SYMPTOMS]
        return cls(symptoms, _by_frequency(name for case in cases for name in case.acupoints))

    @cached_property
    def symptom_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.symptoms)}

    def numbered(self, symptoms: Iterable[str]) -> list[int]:
        """Sorted, so that the order in which they are typed changes nothing."""
        return sorted({self.symptom_numbers[name] for name in symptoms if name in self.symptom_numbers})

    def inputs(self, cases: Sequence[Case]) -> list[list[int]]:
        return [self.numbered(case.symptoms) for case in cases]

    def outputs(self, cases: Sequence[Case]) -> list[list[int]]:
        numbers = {name: number for number, name in enumerate(self.acupoints)}
        return [sorted({numbers[name] for name in case.acupoints}) for case in cases]

    def matrices(self, cases: Sequence[Case]) -> tuple["csr_array", "csr_array"]:
        return ones(self.inputs(cases), len(self.symptoms)), ones(self.outputs(cases), len(self.acupoints))


@dataclass(frozen=True)
class Answer:
    acupoints: list[int]
    scores: list[float]
    attention: NDArray[Any] | None = None


@dataclass(frozen=True)
class Model(ABC):
    name: str
    vocabulary: Vocabulary
    arrays: Arrays = field(repr=False)

    @abstractmethod
    def answer(self, inputs: Sequence[list[int]]) -> list[Answer]:
        """For cases that each have at least one known symptom."""

    def suggest(self, symptoms: Iterable[str]) -> Suggestion:
        """With no symptom that it knows, it suggests nothing."""
        return self.suggest_all([symptoms])[0]

    def suggest_all(self, asked: Iterable[Iterable[str]]) -> list[Suggestion]:
        lists = [list(dict.fromkeys(symptoms)) for symptoms in asked]
        inputs = [numbers for symptoms in lists if (numbers := self.vocabulary.numbered(symptoms))]
        answers = (one for at in range(0, len(inputs), BATCH) for one in self.answer(inputs[at : at + BATCH]))
        suggestions = []
        for symptoms in lists:
            known = tuple(name for name in symptoms if name in self.vocabulary.symptom_numbers)
            unknown = tuple(name for name in symptoms if name not in known)
            suggestions.append(
                self._named(next(answers), known, unknown) if known else Suggestion(unknown=unknown)
            )
        return suggestions

    def to_bytes(self) -> bytes:
        """Safetensors."""
        words = {"symptoms": self.vocabulary.symptoms, "acupoints": self.vocabulary.acupoints}
        facts = np.frombuffer(json.dumps(words | {"name": self.name}).encode(), np.uint8)
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        return safetensors.numpy.save(arrays | {"facts": facts})

    def _named(self, answer: Answer, known: tuple[str, ...], unknown: tuple[str, ...]) -> Suggestion:
        order = np.argsort(np.negative(answer.scores), kind="stable")
        attention = None
        if answer.attention is not None:
            columns = np.argsort(np.argsort([self.vocabulary.symptom_numbers[name] for name in known]))
            attention = answer.attention[order][:, columns].astype(float).round(4).tolist()
        names = tuple(self.vocabulary.acupoints[answer.acupoints[at]] for at in order)
        return Suggestion(
            names, tuple(round(answer.scores[at], 4) for at in order), known, unknown, attention
        )


class Scorer(Model):
    """A model that scores each acupoint by itself."""

    @abstractmethod
    def scores(self, inputs: "csr_array") -> NDArray[Any]: ...

    def answer(self, inputs: Sequence[list[int]]) -> list[Answer]:
        answers = []
        for row in self.scores(ones(inputs, len(self.vocabulary.symptoms))).clip(0, 1):
            chosen = np.flatnonzero(row >= CHOSEN_FROM).tolist() or [int(row.argmax())]
            answers.append(Answer(chosen, row[chosen].tolist()))
        return answers


def ones(rows: Sequence[Sequence[int]], width: int) -> "csr_array":
    from scipy.sparse import csr_array  # slow to load

    columns = np.fromiter((number for row in rows for number in row), np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(rows), width))


def pack_sparse(name: str, matrix: "csr_array") -> Arrays:
    return {f"{name}.{part}": getattr(matrix, part) for part in ("data", "indices", "indptr")}


def unpack_sparse(name: str, arrays: Arrays, width: int) -> "csr_array":
    from scipy.sparse import csr_array

    data, columns, starts = (arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
    matrix = csr_array((data, columns, starts), shape=(len(starts) - 1, width))
    matrix.check_format()  # or a damaged file would be read out of bounds
    return matrix


def _by_frequency(names: Iterable[str]) -> list[str]:
    counts = Counter(names)
    return sorted(counts, key=lambda name: (-counts[name], name))
