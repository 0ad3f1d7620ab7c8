"""The `patch-cnn` locator (Zhang et al. 2023): patches of an image each say where the points lie from them."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from acumark.augment import Augmentation
from acumark.deep.loop import Batch
from acumark.locators.networks import layers, learnt, training
from acumark.locators.networks.layers import convolution, weighted
from acumark.locators.networks.layout import Layout
from acumark.locators.networks.loader import Loader, normalised
from acumark.locators.networks.network import Finding, Network, Recipe, as_input
from acumark.points import Array, Pixels, placed

SIDE = 32
LEVELS = (1, 3, 6)
"""A patch is a stack of views round one centre, each with so many of the image's pixels to one of its own."""
PATCHES = 16
"""From each image of a batch."""
DENSITIES = 0.5, 0.3, 0.2
"""The shares of the patches that are drawn near a point, at a medium distance, and anywhere."""
NEAR_WEIGHT = 0.65
"""Of the near patches' loss. The others share the rest."""
# All as shares of the span.
NEAR, MEDIUM = 0.12, 0.4
BOX = 0.15
"""The side of a point's box."""
GRID = 0.2
AGREEING, CLOSE, STRAY = 0.07, 0.02, 0.2
"""The spread of far votes for one place, that of near votes, and that of a point about the mean shape."""
MOST_CLOSE_PATCHES = 96
MOST_AT_ONCE = 256
_RING = np.exp(2j * np.pi * np.arange(6) / 6)


class Votes(NamedTuple):
    """Each has a row for each patch and a column for each point."""

    within: Tensor
    """From 0 to 1: whether the patch is near enough to tell."""
    xy: Tensor
    size: Tensor


class PatchCnn(Network):
    recipe = Recipe(
        span=144,
        window=240,
        batch=6,
        steps=3000,
        rate=2e-3,
        augmentation=Augmentation(rotation=30, scale=0.2, shift=0.08, colour=0.3, noise=0.02, blur=1),
        bar=0.5,
    )

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self.towers = nn.ModuleList(_tower() for _ in LEVELS)
        self.joint = nn.Sequential(
            *_dense(len(LEVELS) * 128 * (SIDE // 16) ** 2, 384),
            *_dense(384, 256),
        )
        self.last = nn.Linear(256, 5 * count)
        nn.init.normal_(self.last.weight, std=0.01)
        nn.init.zeros_(self.last.bias)

    def forward(self, images: Tensor, centres: Tensor) -> Votes:
        views = [_patches(images, centres, level) for level in LEVELS]
        with layers.half_precision(self, images):
            features = [tower(view).flatten(1) for tower, view in zip(self.towers, views, strict=True)]
            joint = self.joint(torch.cat(features, 1))
        values, span = self.last(joint.float()).view(-1, self.count, 5), self.recipe.span
        xy = centres.reshape(-1, 1, 2) + MEDIUM * span * values[..., 1:3]
        return Votes(values[..., 0].sigmoid(), xy, BOX * span * values[..., 3:].clamp(-3, 3).exp())

    def batch(self, loader: Loader, step: int) -> Batch:
        images, points = super().batch(loader, step)
        source = loader.source(f"{step} patches")
        return images, points, np.array([self.centres(one, source) for one in points], np.float32)

    def centres(self, points: Array, source: np.random.Generator) -> Array:
        """Multi-density sampling: the nearer to a point, the more patches."""
        anywhere = source.uniform(0, self.recipe.window, (PATCHES, 2))
        if not placed(points).any():
            return anywhere
        zone = source.choice(3, PATCHES, p=DENSITIES)
        radius = self.recipe.span * source.uniform(np.where(zone, NEAR, 0), np.where(zone, MEDIUM, NEAR))
        offsets = (radius * np.exp(2j * np.pi * source.random(PATCHES))).view(float).reshape(-1, 2)
        return np.where(
            zone[:, None] == 2, anywhere, source.choice(points[placed(points), :2], PATCHES) + offsets
        )

    def loss(self, *batch: Tensor) -> Tensor:
        images, points, centres = batch
        votes, span = self(normalised(images), centres), self.recipe.span
        xy, shown, asked = layers.marks(points.repeat_interleave(centres.shape[1], 0))
        distance = (xy - centres.reshape(-1, 1, 2)).norm(dim=-1) / span
        within, near = shown * (distance <= MEDIUM), shown * (distance <= NEAR)
        indicator = weighted((votes.within - within).square(), asked)
        offsets = weighted(((votes.xy - xy) / (MEDIUM * span)).square().mean(-1), within - near)
        boxes = weighted(layers.box_loss(votes.xy, votes.size, xy, torch.full_like(xy, BOX * span)), near)
        return 3 * indicator + 10 * (1 - NEAR_WEIGHT) * offsets + NEAR_WEIGHT * boxes

    def find(self, image: Pixels, layout: Layout) -> list[Finding]:
        images, span = as_input(image, max(LEVELS)), self.recipe.span
        xy, agreement = self._roughly(images, layout)
        count = min(max(MOST_CLOSE_PATCHES // self.count, 1), 1 + len(_RING))
        ring = np.append(0, _RING * NEAR * span / 3)[:count].view(float).reshape(-1, 2)
        for _ in range(2):
            centres = (xy[:: -(-self.count // MOST_CLOSE_PATCHES), None] + ring).reshape(-1, 2)
            within, votes = self._votes(images, centres)
            nearness = _bell(centres[:, None] - xy, NEAR * span / 2)
            xy = _mean(votes, within * nearness)
        close = _mean((within * _bell(votes - xy, CLOSE * span))[..., None], nearness)[:, 0]
        return [Finding(xy, close * agreement)]

    def _roughly(self, images: Tensor, layout: Layout) -> tuple[Array, Array]:
        """Where most patches of a grid put each point, given the mean shape, and the share that agree."""
        span, columns = self.recipe.span, np.arange(self.count)
        axes = (np.linspace(0, side, round(side / (GRID * span)) + 2) for side in images.shape[:1:-1])
        centres = np.stack(np.meshgrid(*axes), -1).reshape(-1, 2)
        within, votes = self._votes(images, centres)
        best = np.argsort(-within, axis=0)[:24]
        within, votes = within[best, columns], votes[best, columns]
        support = (within * _bell(votes[:, None] - votes, AGREEING * span)).sum(axis=1)
        expected = layout.expected(votes[support.argmax(axis=0), columns], support.max(axis=0)).xy
        prior = 0.1 + np.nan_to_num(_bell(votes - expected, STRAY * span))
        near = within * _bell(votes - votes[(support * prior).argmax(axis=0), columns], AGREEING * span)
        return _mean(votes, near), near.sum(axis=0) / np.maximum(within.sum(axis=0), 1)

    def _votes(self, images: Tensor, centres: Array) -> tuple[Array, Array]:
        found = [self(images, some[None]) for some in torch.from_numpy(centres).float().split(MOST_AT_ONCE)]
        within, xy, _size = (torch.cat(parts).double().numpy() for parts in zip(*found, strict=True))
        return within, xy


def _tower() -> nn.Module:
    return nn.Sequential(
        convolution(3, 32, stride=2, size=4),
        convolution(32, 48, stride=2),
        convolution(48, 48),
        convolution(48, 96, stride=2),
        convolution(96, 96),
        convolution(96, 128, stride=2),
    )


def _dense(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU(inplace=True)]


def _patches(images: Tensor, centres: Tensor, level: int) -> Tensor:
    """One view round each of the centres, which are shaped (images, patches, 2)."""
    pooled = functional.avg_pool2d(images, level) if level > 1 else images
    offsets = layers.cells(images.new_empty(SIDE, SIDE), level) - level * SIDE / 2
    half = images.new_tensor(pooled.shape[:1:-1]) * level / 2
    views = functional.grid_sample(pooled, (centres[:, :, None] + offsets) / half - 1, align_corners=False)
    return views.permute(0, 2, 3, 1).reshape(-1, SIDE, SIDE, 3).contiguous().permute(0, 3, 1, 2)


def _bell(offsets: Array, spread: float) -> Array:
    return np.exp(np.maximum((offsets**2).sum(axis=-1) / (-2 * spread**2), -30))


def _mean(values: Array, weights: Array) -> Array:
    weights = weights[..., None] + 1e-30
    return (values * weights).sum(axis=0) / weights.sum(axis=0)


fit, extend, load = partial(training.fit, PatchCnn), training.extend, partial(learnt.load, PatchCnn)
