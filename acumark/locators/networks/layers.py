"""Layers and losses that the networks share."""

import math
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from acumark.points import ABSENT, UNASKED

RARE = -4.6
"""The logit of one in a hundred, from which a map of something small starts."""


def convolution(inputs: int, outputs: int, stride: int = 1, size: int = 3, dilation: int = 1) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, stride, dilation * (size - 1) // 2, dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def output(inputs: int, starts: Tensor) -> nn.Conv2d:
    """A last layer, whose maps start near these values."""
    layer = nn.Conv2d(inputs, len(starts), 1)
    nn.init.normal_(layer.weight, std=0.01)
    layer.bias = nn.Parameter(starts.float())
    return layer


def half_precision(network: nn.Module, values: Tensor) -> AbstractContextManager[Any]:
    """Training in bfloat16 is nearly twice as fast where the processor has it, and far slower where not."""
    if values.is_cuda:
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = hasattr(torch.cpu, "get_capabilities") and "avx512_bf16" in _abilities()
    return torch.autocast(values.device.type, torch.bfloat16, enabled=network.training and native)


def cells(maps: Tensor, stride: float) -> Tensor:
    """The x and y of each cell's middle, row by row."""
    ys, xs = (torch.arange(count, device=maps.device) + 0.5 for count in maps.shape[-2:])
    return torch.stack(torch.meshgrid(xs, ys, indexing="xy"), -1).reshape(-1, 2) * stride


def marks(points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Places without NaN, and as 0 or 1 whether each point was placed and whether it was asked for."""
    flags = points[..., 2]
    return points[..., :2].nan_to_num(), (flags > ABSENT).float(), (flags != UNASKED).float()


def weighted(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def box_loss(centre: Tensor, size: Tensor, true_centre: Tensor, true_size: Tensor) -> Tensor:
    """Complete IoU (Zheng et al. 2020): lack of overlap, distance of the centres and difference of aspect."""
    low, high = centre - size / 2, centre + size / 2
    true_low, true_high = true_centre - true_size / 2, true_centre + true_size / 2
    shared = (high.minimum(true_high) - low.maximum(true_low)).clamp(min=0)
    overlap = _area(shared) / (_area(size) + _area(true_size) - _area(shared) + 1e-9)
    hull = (high.maximum(true_high) - low.minimum(true_low)).square().sum(-1)
    aspect = (2 / math.pi * (torch.atan2(*true_size.unbind(-1)) - torch.atan2(*size.unbind(-1)))).square()
    trade = (aspect / (1 - overlap + aspect + 1e-9)).detach()
    return 1 - overlap + (centre - true_centre).square().sum(-1) / (hull + 1e-9) + trade * aspect


@cache
def _abilities() -> set[str]:
    return {name for name, present in torch.cpu.get_capabilities().items() if present}


def _area(size: Tensor) -> Tensor:
    return size[..., 0] * size[..., 1]
