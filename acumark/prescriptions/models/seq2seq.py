"""The paper's sequence-to-sequence network: an LSTM reads the symptoms, and one with attention names points."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from acumark.deep import loop, tensors
from acumark.deep.course import Course
from acumark.prescriptions.models.base import Answer, Arrays, Model, Vocabulary
from acumark.progress import Progress

EMBEDDING, HIDDEN, BATCH = 128, 128, 64
DROPOUT, RATE, WEIGHT_DECAY = 0.25, 0.01, 0.8
STEPS, FEWEST_EPOCHS, MOST_EPOCHS = 900, 10, 60
FEWEST_STEPS = 100
MOST_POINTS = 40
PADDING = -1

State = tuple[Tensor, Tensor]


class Network(nn.Module):
    """Points are named from the most frequent to the rarest. The number after the last begins and ends a list."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.end = len(vocabulary.acupoints)
        self.symptoms = nn.Embedding(len(vocabulary.symptoms), EMBEDDING)
        self.acupoints = nn.Embedding(self.end + 1, EMBEDDING)
        self.encoder = nn.LSTM(EMBEDDING, HIDDEN, batch_first=True)
        self.decoder = nn.LSTM(EMBEDDING, HIDDEN, batch_first=True)
        self.query = nn.Linear(HIDDEN, HIDDEN, bias=False)
        self.choice = nn.Linear(2 * HIDDEN, self.end + 1)
        self.dropout = nn.Dropout(DROPOUT)

    def encode(self, symptoms: Tensor) -> tuple[Tensor, Tensor, State]:
        present = symptoms != PADDING
        embedded = self.dropout(self.symptoms(symptoms.clamp(min=0)))
        read = self.encoder(embedded)[0]
        # The mean, not the last state, and each symptom's own embedding added: a list of symptoms is a set.
        start = ((read * present[..., None]).sum(1) / present.sum(1, keepdim=True))[None]
        return read + embedded, present, (start, start)

    def decode(
        self, before: Tensor, memory: Tensor, present: Tensor, state: State
    ) -> tuple[Tensor, Tensor, State]:
        """The logits of what follows each of the points `before`, and the attention that led to them."""
        hidden, state = self.decoder(self.dropout(self.acupoints(before)), state)
        matches = self.query(hidden) @ memory.mT / math.sqrt(HIDDEN)
        attention = matches.masked_fill(~present[:, None], -math.inf).softmax(-1)
        logits = self.choice(self.dropout(torch.cat([attention @ memory, hidden], -1)))
        passed = (
            torch.arange(self.end + 1, device=before.device)
            <= before.where(before != self.end, -1)[..., None]
        )
        return logits.masked_fill(passed, -math.inf), attention, state

    def loss(self, symptoms: Tensor, points: Tensor) -> Tensor:
        before = torch.cat([torch.full_like(points[:, :1], self.end), points[:, :-1]], 1)
        logits = self.decode(before.where(before != PADDING, self.end), *self.encode(symptoms))[0]
        return nn.functional.cross_entropy(logits.flatten(0, 1), points.flatten(), ignore_index=PADDING)


class Seq2seq(Model):
    @cached_property
    def network(self) -> Network:
        network = Network(self.vocabulary)
        tensors.fill(network, {name: torch.tensor(array) for name, array in self.arrays.items()})
        return network.eval()

    @torch.inference_mode()
    def answer(self, inputs: Sequence[list[int]]) -> list[Answer]:
        network = self.network
        memory, present, state = network.encode(torch.from_numpy(_padded(inputs)))
        last = torch.full((len(inputs), 1), network.end)
        steps: list[tuple[Tensor, ...]] = []
        ended = torch.zeros_like(last, dtype=torch.bool)
        while len(steps) < MOST_POINTS and not ended.all():
            logits, attention, state = network.decode(last, memory, present, state)
            if not steps:
                logits[..., network.end] = -math.inf
            score, last = logits.softmax(-1).max(-1)
            ended = ended | (last == network.end)
            steps.append((last, score, attention, ~ended))
        points, scores, weights, named = (torch.cat(part, 1).numpy() for part in zip(*steps, strict=True))
        return [
            Answer(points[at, own].tolist(), scores[at, own].tolist(), weights[at, own, : len(inputs[at])])
            for at, own in enumerate(named)
        ]


def fit(
    vocabulary: Vocabulary,
    inputs: Sequence[list[int]],
    outputs: Sequence[list[int]],
    seed: int,
    progress: Progress,
    course: Course,
) -> Arrays:
    network = loop.build(lambda: Network(vocabulary), seed)

    def batch_at(step: int) -> loop.Batch:
        source = np.random.default_rng([seed, step])
        rows = source.integers(len(inputs), size=BATCH).tolist()
        symptoms = [source.permutation(inputs[row]) for row in rows]
        return _padded(symptoms), _padded([[*outputs[row], network.end] for row in rows])

    epochs = min(max(STEPS * BATCH / len(inputs), FEWEST_EPOCHS), MOST_EPOCHS)
    steps = max(round(epochs * len(inputs) / BATCH), FEWEST_STEPS)
    plan = loop.Plan(steps, RATE, weight_decay=WEIGHT_DECAY)
    loop.train("seq2seq", network, batch_at, network.loss, plan, seed, course, progress)
    return {name: one.cpu().numpy() for name, one in network.state_dict().items()}


def _padded(rows: Sequence[Any]) -> NDArray[np.int64]:
    padded = np.full((len(rows), max(map(len, rows))), PADDING, np.int64)
    for at, row in enumerate(rows):
        padded[at, : len(row)] = row
    return padded
