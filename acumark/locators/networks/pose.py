"""The `pose` locator: one pass of a fine-tuned network gives each part's box and points, as YOLOv8-pose does."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from acumark.augment import Augmentation
from acumark.deep.loop import Batch
from acumark.locators.networks import layers, learnt, mixing, resnet, training
from acumark.locators.networks.layers import RARE, convolution, weighted
from acumark.locators.networks.layout import Layout
from acumark.locators.networks.loader import Loader, normalised
from acumark.locators.networks.network import Finding, Network, Recipe, as_input
from acumark.points import Pixels

FINE, COARSE = 8, 16
"""Pixels to a cell of the points' maps and of the parts'."""
WIDTH = 96
HEAT_SPREAD, CENTRE_SPREAD = 0.8 * FINE, 0.9 * COARSE
# All as shares of the span.
MARGIN = 0.1
"""Of a box round the points."""
REACH = 0.15
"""How far a point's own map may move it from where its part's cell puts it."""
CLOSE = 0.03
"""The miss at which a vote's quality is 1/e."""
MOST_PARTS = 4
RIVAL, SAME = 0.3, 0.12
"""A further part needs this share of the first's score, and its points this far from any other's."""


class Maps(NamedTuple):
    """Each has a row for each image. Places and sizes are in pixels."""

    score: Tensor
    """For each coarse cell, the logit that a part's centre is there. The next three describe that part."""
    centre: Tensor
    size: Tensor
    points: Tensor
    heat: Tensor
    """For each fine cell and point, the logit that the point is there."""
    votes: Tensor
    quality: Tensor
    """The logit of how near each vote comes."""
    coarse_cells: Tensor
    fine_cells: Tensor


class Pose(Network):
    recipe = Recipe(
        span=160,
        window=192,
        batch=8,
        steps=2000,
        rate=2e-3,
        augmentation=Augmentation(rotation=30, scale=0.25, shift=0.1, colour=0.3, noise=0.02, blur=1),
        bar=0.5,
        rate_factors={"backbone": 0.5},
    )

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self.backbone = resnet.ResNet()
        self.from_fine, self.from_coarse = convolution(128, WIDTH, size=1), convolution(256, WIDTH, size=1)
        self.context = nn.Sequential(
            convolution(256, 128, stride=2),
            convolution(128, 128, dilation=2),
            convolution(128, WIDTH),
        )
        self.down_coarse, self.down_fine = convolution(WIDTH, WIDTH), convolution(WIDTH, WIDTH)
        self.up, self.up_coarse = convolution(WIDTH, WIDTH, stride=2), convolution(WIDTH, WIDTH)
        self.before_points = convolution(WIDTH, WIDTH)
        self.parts = layers.output(WIDTH, torch.tensor([RARE] + [0] * (4 + 2 * count)))
        self.points = layers.output(WIDTH, torch.tensor([RARE, 0, 0, 0] * count))

    def prepare(self) -> None:
        self.backbone.fill()

    def forward(self, images: Tensor) -> Maps:
        with layers.half_precision(self, images):
            fine, coarse = self.backbone(images)
            # A feature pyramid from the top down, then a path back up.
            coarse = self.down_coarse(self.from_coarse(coarse) + _doubled(self.context(coarse)))
            fine = self.down_fine(self.from_fine(fine) + _doubled(coarse))
            coarse, fine = self.up_coarse(coarse + self.up(fine)), self.before_points(fine)
        coarse_cells, fine_cells = layers.cells(coarse, COARSE), layers.cells(fine, FINE)
        parts = self.parts(coarse.float()).permute(0, 2, 3, 1).flatten(1, 2)
        points = self.points(fine.float()).permute(0, 2, 3, 1).reshape(len(images), -1, self.count, 4)
        half = self.recipe.span / 2
        return Maps(
            parts[..., 0],
            coarse_cells + COARSE * parts[..., 1:3],
            self.recipe.span * parts[..., 3:5].clamp(-4, 4).exp(),
            coarse_cells[:, None] + half * parts[..., 5:].unflatten(-1, (-1, 2)),
            points[..., 0],
            fine_cells[:, None] + FINE * points[..., 1:3],
            points[..., 3],
            coarse_cells,
            fine_cells,
        )

    def batch(self, loader: Loader, step: int) -> Batch:
        return mixing.batch(loader, step, self.recipe.batch, self.recipe.size)

    def loss(self, *batch: Tensor) -> Tensor:
        maps, (xy, shown, asked) = self(normalised(batch[0])), layers.marks(batch[1])
        return self._parts_loss(maps, xy, shown) + self._points_loss(maps, xy, shown, asked.amin(1))

    def find(self, image: Pixels, layout: Layout) -> list[Finding]:
        images = as_input(image, 2 * COARSE)
        maps: Maps = self(images)
        scores = maps.score[0].sigmoid()
        grid = scores.view(1, images.shape[2] // COARSE, -1)
        peaks = scores * (grid == functional.max_pool2d(grid, 3, 1, 1)).flatten()
        found: list[Finding] = []
        for score, cell in zip(*peaks.topk(min(2 * MOST_PARTS, len(peaks))), strict=True):
            if score >= RIVAL * peaks.max():
                one = self._finding(maps, scores, cell)
                if all(abs(one.xy - other.xy).mean() > SAME * self.recipe.span for other in found):
                    found.append(one)
        return found[:MOST_PARTS]

    def _finding(self, maps: Maps, scores: Tensor, cell: Tensor) -> Finding:
        """The part's cells say roughly where each point is, and the votes of the point's map exactly."""
        say = _shares(scores**2 * _bell(maps.coarse_cells - maps.coarse_cells[cell], COARSE))
        centre, size = say @ maps.centre[0], say @ maps.size[0]
        rough = torch.einsum("c,cpx->px", say, maps.points[0])
        heat, votes, cells = maps.heat[0].sigmoid(), maps.votes[0], maps.fine_cells[:, None]
        allowed = _bell(cells - rough, REACH * float(size.norm()))
        xy = votes[(heat * allowed).argmax(0), torch.arange(self.count)]
        for _ in range(2):
            near = _bell(cells - xy, 1.5 * FINE)
            say = _shares(heat**2 * near)
            xy = (say[..., None] * votes).sum(0)
        full = _bell(cells - xy, HEAT_SPREAD).mul(near).sum(0).clamp(min=1e-6)
        presence = ((heat * near * allowed.sqrt()).sum(0) / full).clamp(max=1)
        strength = presence * (say * maps.quality[0].sigmoid()).sum(0)
        corners = torch.stack([centre - size / 2, centre + size / 2])
        return Finding(*(one.double().numpy() for one in (xy, strength, corners)))

    def _parts_loss(self, maps: Maps, xy: Tensor, shown: Tensor) -> Tensor:
        span, hidden = self.recipe.span, 1e4 * (1 - shown[..., None])
        low, high, present = (xy + hidden).amin(2), (xy - hidden).amax(2), shown.amax(2)
        centre, size = (low + high) / 2, (high - low).clamp(min=0) + 2 * MARGIN * span
        target, part = (
            _bell(maps.coarse_cells[:, None] - centre[:, None], CENTRE_SPREAD) * present[:, None]
        ).max(2)
        owner = torch.arange(len(part), device=part.device)[:, None], part
        boxes = layers.box_loss(maps.centre, maps.size, centre[owner], size[owner])
        misses = (maps.points - xy[owner]).abs().sum(-1) / span
        return (
            _focal(maps.score, target).sum() / target.sum().clamp(min=1)
            + 0.5 * weighted(boxes, target)
            + 3 * weighted(misses, target[..., None] * shown[owner])
        )

    def _points_loss(self, maps: Maps, xy: Tensor, shown: Tensor, asked: Tensor) -> Tensor:
        first, second = (
            _bell(maps.fine_cells[:, None] - xy[:, None, part], HEAT_SPREAD) * shown[:, None, part]
            for part in range(2)
        )
        target = first.maximum(second)
        heat = (_focal(maps.heat, target) * asked[:, None]).sum() / target.sum().clamp(min=1)
        near = image, _cell, point = (target > 0.05).nonzero(as_tuple=True)
        misses = (maps.votes[near] - xy[image, (second[near] > first[near]).long(), point]).norm(dim=-1)
        closeness = (-misses.detach() / (CLOSE * self.recipe.span)).exp()
        quality = functional.binary_cross_entropy_with_logits(maps.quality[near], closeness, reduction="none")
        return 2 * heat + weighted(2 * misses / FINE + 0.5 * quality, target[near])


def _doubled(values: Tensor) -> Tensor:
    return functional.interpolate(values, scale_factor=2)


def _bell(offsets: Tensor, spread: float) -> Tensor:
    # The floor keeps clear of denormal numbers, which are very slow.
    return ((offsets[..., 0] ** 2 + offsets[..., 1] ** 2) / (-2 * spread**2)).clamp(min=-30).exp()


def _shares(weights: Tensor) -> Tensor:
    return weights / weights.sum(0).clamp(min=1e-30)


def _focal(logits: Tensor, target: Tensor) -> Tensor:
    """Quality focal loss (Li et al. 2020), under which the many easy cells count for little."""
    entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return entropy * (logits.sigmoid() - target).square()


WEIGHTS = (resnet.WEIGHTS,)
fit, extend, load = partial(training.fit, Pose), training.extend, partial(learnt.load, Pose)
