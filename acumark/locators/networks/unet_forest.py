"""The `unet-forest` locator (Ismail and Azman): a U-Net segments candidates, and a random forest judges them."""

import math
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from acumark.augment import Augmentation
from acumark.locators.base import Progress
from acumark.locators.networks import layers, learnt, training
from acumark.locators.networks.forest import Forest
from acumark.locators.networks.layers import RARE, convolution, weighted
from acumark.locators.networks.layout import Layout
from acumark.locators.networks.loader import Loader, normalised
from acumark.locators.networks.network import Finding, Network, Recipe, as_input
from acumark.locators.networks.regions import Regions, regions
from acumark.points import Pixels

WIDTHS = (16, 32, 64, 96, 128)
STRIDE = 2
"""Pixels to a cell of the segmentation."""
RADIUS = 0.045
"""Of the disc round a point, as a share of the span."""
TRUE_WITHIN = 1.5
"""Radii from its point, within which a candidate is the point."""
FULL_MAPS = 24
"""With more points, a step looks only at a lattice of the cells, so that its cost hardly grows."""
FOREST_VIEWS, FOREST_POINTS = 240, 6000
"""The forest learns from so many augmented images, or as many as hold so many points."""


class UnetForest(Network):
    recipe = Recipe(
        span=128,
        window=160,
        batch=8,
        steps=3200,
        rate=4e-3,
        augmentation=Augmentation(
            rotation=30, scale=0.2, shift=0.1, colour=0.3, noise=0.03, blur=1, upside_down=0.1
        ),
        bar=0.55,
        rate_factors={"last": 3},
    )

    def __init__(self, count: int) -> None:
        super().__init__(count)
        first = nn.Sequential(convolution(3, WIDTHS[0], STRIDE, size=4), convolution(WIDTHS[0], WIDTHS[0]))
        self.down = nn.ModuleList([first])
        self.narrow, self.up = nn.ModuleList(), nn.ModuleList()
        for fine, coarse in pairwise(WIDTHS):
            self.down.append(
                nn.Sequential(nn.MaxPool2d(2), convolution(fine, coarse), convolution(coarse, coarse))
            )
            self.narrow.insert(0, nn.Conv2d(coarse, max(fine, 32), 1, bias=False))
            self.up.insert(0, convolution(fine + max(fine, 32), max(fine, 32)))
        self.last = layers.output(32, torch.full((count,), RARE))
        self.forest = Forest()

    def forward(self, images: Tensor) -> Tensor:
        """The features from which the last layer makes each point's map."""
        skips, values = [], images
        with layers.half_precision(self, images):
            for down in self.down:
                skips.append(values := down(values))
            for narrow, up, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
                values = up(torch.cat([functional.interpolate(narrow(values), scale_factor=2), skip], 1))
        return values.float()

    def loss(self, *batch: Tensor) -> Tensor:
        images, points = batch
        pitch = math.ceil((self.count / FULL_MAPS) ** 0.5)
        left, top = torch.randint(pitch, (2,)).tolist()
        maps = self.last(self(normalised(images))[..., top::pitch, left::pitch])
        xy, shown, asked = layers.marks(points)
        cells = layers.cells(maps, pitch) + maps.new_tensor([left, top]) + (1 - pitch) / 2
        distances = torch.cdist(xy / STRIDE, cells[None])
        # An edge one cell wide keeps a point's place within its cell.
        discs = (self.radius + 0.5 - distances).clamp(0, 1) * shown[..., None]
        logits, area = maps.flatten(2), np.pi * (self.radius / pitch) ** 2
        entropy = functional.binary_cross_entropy_with_logits(logits, discs, reduction="none").sum(-1) / area
        chances = logits.sigmoid()
        dice = 1 - 2 * (chances * discs).sum(-1) / ((chances**2 + discs**2).sum(-1) + 1 / pitch**2)
        return 0.3 * weighted(entropy, asked) + weighted(dice, shown)

    @property
    def radius(self) -> float:
        return RADIUS * self.recipe.span / STRIDE

    def finish(self, loader: Loader, layout: Layout, progress: Progress) -> None:
        count, rows, labels = min(FOREST_VIEWS, FOREST_POINTS // self.count + 1), [], []
        for number in range(count):
            (sample,) = loader.samples(f"forest {number}", 1, self.recipe.size, aimed=True)
            with torch.inference_mode():
                found = self._regions(sample.image, layout)
            misses = np.linalg.norm(found.xy - sample.points[found.point, :2] / STRIDE, axis=1)
            asked = sample.points[found.point, 2] >= 0
            rows.append(found.features[asked])
            labels.append(misses[asked] < TRUE_WITHIN * self.radius)
            progress(number + 1, count)
        self.forest.grow(np.vstack(rows), np.concatenate(labels), loader.seed)

    def find(self, image: Pixels, layout: Layout) -> list[Finding]:
        found = self._regions(image, layout)
        chances = self.forest.chances(found.features)
        xy, strength = np.full((self.count, 2), np.nan), np.zeros(self.count)
        for row in np.argsort(chances):  # the likeliest of a point's candidates comes last
            xy[found.point[row]], strength[found.point[row]] = (
                STRIDE * found.xy[row],
                chances[row] * found.peak[row],
            )
        return [Finding(xy, strength)]

    def _regions(self, image: Pixels, layout: Layout) -> Regions:
        maps = self.last(self(as_input(image, STRIDE * 2 ** (len(WIDTHS) - 1))))[0].sigmoid()
        rows, columns = (-(-side // STRIDE) for side in image.shape[:2])
        return regions(maps[:, :rows, :columns].contiguous().numpy(), image, self.radius, layout)


fit, extend, load = partial(training.fit, UnetForest), training.extend, partial(learnt.load, UnetForest)
