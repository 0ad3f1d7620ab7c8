"""The trained network as a method of registration. It starts from the same global fits as `flow`."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from acumark.points import Array, Pixels
from acumark.registration import flow, maps
from acumark.registration.maps import Floats, Map
from acumark.registration.network import STRIDES, Network, planes

SCALES = (1 / 4, 1 / 2, 1)
"""It runs on each in turn, as it was trained on small views and reaches only so far."""


@dataclass(frozen=True)
class Learned:
    network: Network

    def __call__(self, source: Pixels, target: Pixels, places: Array) -> Map:
        return flow.register(source, target, places, self.flow)

    def flow(self, first: Pixels, second: Pixels) -> Floats:
        found = np.zeros((*first.shape[:2], 2), np.float32)
        for scale in SCALES:
            laid = maps.pulled(second, maps.grid(first) + found)
            found = maps.chained(self._once(first, laid, scale), found)
        return found

    @torch.no_grad()
    def _once(self, first: Pixels, second: Pixels, scale: float) -> Floats:
        size, cell = first.shape[1::-1], STRIDES[0]
        small = [max(round(side * scale / cell), 2) * cell for side in size]
        pair = np.stack([cv2.resize(one, small, interpolation=cv2.INTER_AREA) for one in (first, second)])
        features = self.network.describe(planes(torch.from_numpy(pair)))
        field = self.network([one[:1] for one in features], [one[1:] for one in features])[-1][0]
        offsets = cv2.resize(field.permute(1, 2, 0).numpy(), size) * np.divide(size, small)
        return np.asarray(offsets, np.float32)
