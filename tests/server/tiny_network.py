"""The smallest network: it learns where the points usually are. Tests of the job need no more."""

from dataclasses import dataclass

import numpy as np
import torch

from acumark.deep import loop, tensors
from acumark.locators import Locator, Proposal


@dataclass
class Usual(Locator):
    xy: torch.Tensor

    def predict(self, image):
        return Proposal.within(image, self.xy.double().numpy(), np.ones(len(self.xy)))

    def to_bytes(self):
        return tensors.dump({"xy": self.xy})


def fit(examples, scheme, seed, progress, course):
    model = loop.build(lambda: torch.nn.Embedding(len(scheme.points), 2), seed)

    def batch_at(step):
        return [np.float32(examples[step % len(examples)].points[:, :2])]

    def loss(xy):
        return (model.weight - xy).abs().mean()

    loop.train("usual", model, batch_at, loss, loop.Plan(30, 10), seed, course, progress)
    return Usual(model.weight.detach())


def extend(locator, examples, scheme, seed, progress, course):
    return locator


def load(data):
    return Usual(tensors.parse(data)[0]["xy"])
