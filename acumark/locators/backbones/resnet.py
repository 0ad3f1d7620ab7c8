"""The `resnet` locator, on ResNet-18 (He et al. 2016) with timm's a1 weights, run here by NumPy."""

from functools import partial

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from acumark.locators.backbones import heads, training
from acumark.locators.backbones.views import Backbone, Tensors, standardised
from acumark.locators.descriptors import Floats

CELL = 16
STAGES = 3


class ResNet:
    def __init__(self, tensors: Tensors) -> None:
        self.stem = _Convolution(tensors, "conv1", "bn1", 2)
        self.blocks = [
            _Block(tensors, f"layer{stage}.{number}", 2 if stage > 1 and number == 0 else 1)
            for stage in range(1, STAGES + 1)
            for number in range(2)
        ]

    def __call__(self, image: Floats) -> Floats:
        """The second and third stages side by side, on the third's grid."""
        # An output is centred on the first pixel of its stride. The cut moves that to the cell's middle.
        middle = CELL // 2 - 1
        _first, second, third = self.stages(image[middle:, middle:])
        pooled = np.pad(second, ((1, 1), (1, 1), (0, 0)), "edge")
        pooled = pooled[:-2:2] + 2 * pooled[1:-1:2] + pooled[2::2]
        pooled = pooled[:, :-2:2] + 2 * pooled[:, 1:-1:2] + pooled[:, 2::2]
        return np.concatenate([standardised(pooled), standardised(third)], axis=-1)

    def stages(self, image: Floats) -> list[Floats]:
        values = np.maximum(self.stem(image), 0)
        values = np.asarray(cv2.dilate(values, np.ones((3, 3), np.uint8)), np.float32)[::2, ::2]
        outputs = [values := block(values) for block in self.blocks]
        return outputs[1::2]


class _Convolution:
    """With the batch norm that follows it folded in."""

    def __init__(self, tensors: Tensors, name: str, norm: str, stride: int) -> None:
        kernel = tensors[f"{name}.weight"]
        gain = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + 1e-5)
        self.matrix = kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel)) * gain
        self.bias = tensors[f"{norm}.bias"] - gain * tensors[f"{norm}.running_mean"]
        self.size, self.stride = kernel.shape[-1], stride

    def __call__(self, values: Floats) -> Floats:
        margin = (self.size // 2,) * 2
        padded = np.pad(values, (margin, margin, (0, 0)))
        windows = sliding_window_view(padded, (self.size, self.size, values.shape[-1]))
        windows = windows[:: self.stride, :: self.stride]
        product = windows.reshape(-1, len(self.matrix)) @ self.matrix
        product += self.bias
        return product.reshape(*windows.shape[:2], -1)


class _Block:
    def __init__(self, tensors: Tensors, name: str, stride: int) -> None:
        self.first = _Convolution(tensors, f"{name}.conv1", f"{name}.bn1", stride)
        self.second = _Convolution(tensors, f"{name}.conv2", f"{name}.bn2", 1)
        shortcut = f"{name}.downsample.0", f"{name}.downsample.1"
        self.shortcut = _Convolution(tensors, *shortcut, stride) if stride > 1 else None

    def __call__(self, values: Floats) -> Floats:
        result = self.second(np.maximum(self.first(values), 0))
        result += self.shortcut(values) if self.shortcut else values
        return np.maximum(result, 0, out=result)


BACKBONE = Backbone("resnet18", ResNet, cell_px=CELL, crop_cells=18)
WEIGHTS = (BACKBONE.weights,)
fit, load = partial(training.fit, BACKBONE), partial(heads.load, BACKBONE)
