"""The `dino` locator, on DINOv2-small (Oquab et al. 2023): a vision transformer, run here by NumPy."""

from functools import partial

import cv2
import numpy as np

from acumark.locators.backbones import heads, training
from acumark.locators.backbones.views import Backbone, Tensors, standardised
from acumark.locators.descriptors import Floats

PATCH, HEADS = 14, 6
LAYERS = 9
"""Of 12. The last ones say more of what a patch shows, and less of where on the part it lies."""


class Transformer:
    def __init__(self, tensors: Tensors) -> None:
        name = "embeddings.patch_embeddings.projection"
        kernel, self.bias = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
        self.kernel = kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel))
        places = tensors["embeddings.position_embeddings"][0]
        self.first = tensors["embeddings.cls_token"][0] + places[:1]
        side = round((len(places) - 1) ** 0.5)
        self.places = places[1:].T.reshape(-1, side, side).copy()
        self.layers = [_Layer(tensors, f"encoder.layer.{number}") for number in range(LAYERS)]

    def __call__(self, image: Floats) -> Floats:
        rows, columns = image.shape[0] // PATCH, image.shape[1] // PATCH
        patches = image.reshape(rows, PATCH, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)
        places = [cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_CUBIC) for plane in self.places]
        tokens = patches @ self.kernel + self.bias + np.reshape(places, (len(places), -1)).T
        tokens = np.vstack([self.first, tokens])
        for layer in self.layers:
            layer.add_to(tokens)
        return standardised(tokens[1:]).reshape(rows, columns, -1)


class _Layer:
    """The norms' gains and the layer scales are folded into the matrices beside them."""

    def __init__(self, tensors: Tensors, prefix: str) -> None:
        def pair(name: str) -> tuple[Floats, Floats]:
            return tensors[f"{prefix}.{name}.weight"].T, tensors[f"{prefix}.{name}.bias"]

        def after(norm: str, *names: str) -> tuple[Floats, Floats]:
            gain, shift = pair(norm)
            matrix, bias = (np.hstack(parts) for parts in zip(*map(pair, names), strict=True))
            return gain[:, None] * matrix, shift @ matrix + bias

        def before(scale: str, name: str) -> tuple[Floats, Floats]:
            (matrix, bias), gain = pair(name), tensors[f"{prefix}.{scale}.lambda1"]
            return matrix * gain, bias * gain

        self.ask = after("norm1", *(f"attention.attention.{name}" for name in ("query", "key", "value")))
        self.answer = before("layer_scale1", "attention.output.dense")
        self.widen, self.narrow = after("norm2", "mlp.fc1"), before("layer_scale2", "mlp.fc2")

    def add_to(self, tokens: Floats) -> None:
        asked = _linear(standardised(tokens), *self.ask).reshape(len(tokens), 3, HEADS, -1)
        query, key, value = asked.transpose(1, 2, 0, 3)
        attention = (query * query.shape[-1] ** -0.5) @ key.swapaxes(1, 2)
        attention -= attention.max(axis=-1, keepdims=True)
        # The floor keeps out subnormal numbers, on which a CPU is many times slower.
        np.exp(np.maximum(attention, -40, out=attention), out=attention)
        mixed = attention @ value / attention.sum(axis=-1, keepdims=True)
        tokens += _linear(mixed.swapaxes(0, 1).reshape(tokens.shape), *self.answer)
        tokens += _linear(_gelu(_linear(standardised(tokens), *self.widen)), *self.narrow)


def _linear(values: Floats, matrix: Floats, bias: Floats) -> Floats:
    product = values @ matrix
    product += bias
    return product


def _gelu(values: Floats) -> Floats:
    """The usual approximation by tanh, worked in place: fresh arrays would cost more than the sums."""
    result = np.square(values)
    result *= 0.0356774
    result += 0.7978846
    result *= values
    np.tanh(result, out=result)
    result += 1
    result *= values
    result *= 0.5
    return result


BACKBONE = Backbone("dinov2-small", Transformer, cell_px=PATCH, crop_cells=16)
WEIGHTS = (BACKBONE.weights,)
fit, load = partial(training.fit, BACKBONE), partial(heads.load, BACKBONE)
