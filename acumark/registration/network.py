"""The multi-scale fully convolutional network: two pictures in, and for each pixel of one its place in the other.

A field is shaped (pictures, 2, rows, columns) and holds offsets in pixels of the input, at any resolution.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

STRIDES = (16, 8, 4)
REACHES = (3, 3, 2)
"""How many cells each scale looks to either side."""
WIDTHS = (48, 32, 24)
HEAD_WIDTH = 32
DILATIONS = (1, 2, 4)

Features = Sequence[Tensor]
"""Unit vectors for each cell, from the coarsest scale to the finest."""


def sample(values: Tensor, places: Tensor) -> Tensor:
    """At places shaped (pictures, rows, columns, 2), which run from 0 to 1 across the picture."""
    return functional.grid_sample(values, 2 * places - 1, padding_mode="border", align_corners=False)


def warp(values: Tensor, field: Tensor, stride: float) -> Tensor:
    """What lies at the end of each offset. `stride` is the input's pixels for each cell of the field."""
    rows, columns = field.shape[2:]
    cells = torch.meshgrid(
        torch.arange(columns, device=field.device), torch.arange(rows, device=field.device), indexing="xy"
    )
    places = torch.stack(cells, dim=-1) + 0.5 + field.permute(0, 2, 3, 1) / stride
    return sample(values, places / places.new_tensor([columns, rows]))


def enlarge(field: Tensor, factor: int) -> Tensor:
    return functional.interpolate(field, scale_factor=factor, mode="bilinear")


def blur(values: Tensor, size: int) -> Tensor:
    """The mean over a square, in two passes."""
    for window, padding in (((size, 1), (size // 2, 0)), ((1, size), (0, size // 2))):
        values = functional.avg_pool2d(values, window, 1, padding, count_include_pad=False)
    return values


def planes(pixels: Tensor) -> Tensor:
    """From RGB bytes shaped (pictures, rows, columns, 3): standardised colours, and grey in local contrast."""
    colours = pixels.permute(0, 3, 1, 2).float()
    colours = colours - colours.mean((2, 3), keepdim=True)
    colours = colours / (colours.std((1, 2, 3), keepdim=True) + 4)
    grey = colours.mean(1, keepdim=True)
    detail = grey - blur(grey, 7)
    return torch.cat([colours, detail / (blur(detail.abs(), 7) + 0.03)], dim=1)


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = dilation * (size - 1) // 2
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Downsampling(nn.Module):
    """Halves the finer features, in parallel with a look at the picture itself at this scale."""

    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.finer, self.own = _layer(inputs, width, 4, 2), _layer(4, width)
        self.mix, self.describe = _layer(width, width), nn.Conv2d(width, width, 1)

    def forward(self, finer: Tensor, picture: Tensor) -> Tensor:
        joined = self.finer(finer) + self.own(functional.avg_pool2d(picture, self.stride))
        return joined + self.mix(joined)


class Attention(nn.Module):
    """Weighs each channel, and drops what lies under a soft threshold that follows the pictures' likeness."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.judge = nn.Sequential(nn.Conv2d(width + 1, width, 1), nn.ReLU(), nn.Conv2d(width, 2 * width, 1))

    def forward(self, values: Tensor, likeness: Tensor) -> Tensor:
        means = torch.cat([values, likeness], dim=1).mean((2, 3), keepdim=True)
        weight, threshold = self.judge(means).sigmoid().chunk(2, dim=1)
        return 2 * weight * functional.relu(values - threshold * means[:, :-1])


class Step(nn.Module):
    """Improves the field at one scale."""

    offsets: Tensor

    def __init__(self, stride: int, reach: int) -> None:
        super().__init__()
        self.stride, self.reach = stride, reach
        steps = torch.arange(-reach, reach + 1.0)
        self.register_buffer("offsets", torch.cartesian_prod(steps, steps).flip(1), persistent=False)
        self.sharpness = nn.Parameter(torch.tensor(2.5))
        self.enter = _layer(len(self.offsets) + 4, HEAD_WIDTH, 1)
        self.pyramid = nn.ModuleList(_layer(HEAD_WIDTH, HEAD_WIDTH // 2, dilation=one) for one in DILATIONS)
        self.join = _layer(len(DILATIONS) * HEAD_WIDTH // 2, HEAD_WIDTH, 1)
        self.attention = Attention(HEAD_WIDTH)
        self.direction = nn.Conv2d(HEAD_WIDTH, len(self.offsets) + 2, 1)
        nn.init.zeros_(self.direction.weight)

    def forward(self, fixed: Tensor, moving: Tensor, field: Tensor) -> Tensor:
        scores = correlation(fixed, warp(moving, field.detach(), self.stride), self.reach)
        logits = scores * self.sharpness.exp()
        roughness = (field - blur(field, 5)) / self.stride
        entered = self.enter(torch.cat([scores, self._expected(logits), roughness], dim=1))
        context = entered + self.join(torch.cat([branch(entered) for branch in self.pyramid], dim=1))
        output = self.direction(self.attention(context, scores[:, len(self.offsets) // 2, None]))
        return field + self.stride * (self._expected(logits + 4 * output[:, 2:]) + output[:, :2])

    def _expected(self, logits: Tensor) -> Tensor:
        return (logits.permute(0, 2, 3, 1).softmax(-1) @ self.offsets).permute(0, 3, 1, 2)


def correlation(fixed: Tensor, moving: Tensor, reach: int) -> Tensor:
    """Of each cell with those round its place, row by row. Whole rows as matrices are fastest on a CPU."""
    count, _, rows, columns = fixed.shape
    span = 2 * reach + 1
    padded = functional.pad(moving, (reach,) * 4).permute(0, 2, 3, 1)
    bands = padded.unfold(1, span, 1).permute(0, 1, 4, 2, 3).flatten(2, 3)
    products = fixed.permute(0, 2, 3, 1) @ bands.transpose(2, 3)
    steps, own = (torch.arange(size, device=fixed.device) for size in (span, columns))
    near = own[:, None] + (steps[:, None] * (columns + 2 * reach) + steps).flatten()
    return products.gather(3, near.expand(count, rows, -1, -1)).permute(0, 3, 1, 2)


class Network(nn.Module):
    """Pictures of any size whose sides are multiples of the largest stride."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = _layer(4, 12, 4, 2)
        self.scales = nn.ModuleList(map(Downsampling, (12, *WIDTHS[:0:-1]), WIDTHS[::-1], STRIDES[::-1]))
        self.steps = nn.ModuleList(map(Step, STRIDES, REACHES))
        self.context = nn.ModuleList(map(nn.Conv2d, WIDTHS, WIDTHS[1:], (1, 1)))

    def describe(self, picture: Tensor) -> Features:
        """`picture` is what `planes` gives."""
        picture = picture.contiguous(memory_format=torch.channels_last)
        values = self.stem(picture)
        found: list[Tensor] = []
        for scale in self.scales:
            values = scale(values, picture)
            found.insert(0, scale.get_submodule("describe")(values))
        # What the coarser scale saw tells one finger from the next.
        for place, context in enumerate(self.context):
            found[place + 1] = found[place + 1] + enlarge(context(found[place]), 2)
        return [one * (one.square().sum(1, keepdim=True) + 1e-6).rsqrt() for one in found]

    def forward(self, fixed: Features, moving: Features) -> list[Tensor]:
        """The field at each scale, the finest last."""
        fields: list[Tensor] = []
        for step, here, there in zip(self.steps, fixed, moving, strict=True):
            start = enlarge(fields[-1], 2) if fields else torch.zeros_like(here[:, :2])
            fields.append(step(here, there, start))
        return fields
