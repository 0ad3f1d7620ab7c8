"""Trains the network on pictures alone: it is never shown a point.

Each lesson is a view of a picture, the same view under a random warp and other light, and a like view of
another picture. The warp is known, so the network must find it, directly and by way of the other picture.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from acumark.augment import Augmentation
from acumark.deep import loop
from acumark.deep.course import Course
from acumark.locators.base import Example, Progress
from acumark.locators.descriptors import Floats
from acumark.locators.networks.loader import Loader
from acumark.points import Pixels, blank
from acumark.registration.network import STRIDES, Network, blur, enlarge, planes, warp

SIDE, MARGIN = 128, 32
STEPS, LESSONS, RATE = 1200, 4, 4e-3
LIGHT = Augmentation(rotation=0, scale=0, shift=0, random_crop=0, colour=0.35, noise=0.02)
BENDS = {2: 7.0, 4: 5.0, 7: 2.5}
"""Knots across the view, and the spread of their offsets in pixels."""
SCALE_WEIGHTS = (0.25, 0.5, 1)
DETOUR_WEIGHT, LIKENESS_WEIGHT, SMOOTHNESS_WEIGHT = 0.5, 4.0, 1.0
WINDOW = 5


@dataclass(frozen=True)
class Framing:
    """How views are cut from the pictures."""

    longest: int
    wandering: Augmentation


WHOLE_PHOTOS = Framing(256, Augmentation(rotation=30, scale=0.5, shift=0.2, colour=0, noise=0))
ALIGNED = Framing(SIDE + 2 * MARGIN, Augmentation(rotation=10, scale=0.08, shift=0.03, colour=0, noise=0))
"""For squares that show the same part in the middle, with the margin round it."""


def train(
    images: Sequence[Pixels],
    groups: Sequence[str],
    seed: int,
    progress: Progress,
    course: Course,
    framing: Framing = WHOLE_PHOTOS,
) -> Network:
    """`groups` names the person in each image, so that those with many photos do not crowd out the rest."""
    unlabelled = [Example(image.view, blank(0), group) for image, group in zip(images, groups, strict=True)]
    loader = Loader(unlabelled, framing.longest, framing.wandering, seed)
    network = loop.build(Network, seed)
    batch_at, plan = partial(_batch, loader), loop.Plan(STEPS, RATE)
    loop.train("registration", network, batch_at, partial(_loss, network), plan, seed, course, progress)
    return network.cpu()


def _batch(loader: Loader, step: int) -> loop.Batch:
    lessons = [_lesson(loader, f"{step} {slot}") for slot in range(LESSONS)]
    return [np.stack(items) for items in zip(*lessons, strict=True)]


def _lesson(loader: Loader, key: str) -> tuple[Pixels, Pixels, Pixels, Floats]:
    wide, other = (loader.sample(index, key, (SIDE + 2 * MARGIN,) * 2).image for index in loader.pick(key, 2))
    field, middle = _random_field(loader.source(key)), slice(MARGIN, -MARGIN)
    places = field + np.dstack(np.meshgrid(*[np.arange(SIDE, dtype=np.float32) + MARGIN] * 2))
    bent = cv2.remap(wide, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    plain, bent, third = (
        LIGHT.draw((SIDE, SIDE), f"{loader.seed} {key} {place}").pixels(np.ascontiguousarray(view))
        for place, view in enumerate((wide[middle, middle], bent, other[middle, middle]))
    )
    return plain, bent, third, field.transpose(2, 0, 1)


def _random_field(rng: Generator) -> Floats:
    strength, field = rng.uniform(0.1, 1.2), np.zeros((SIDE, SIDE, 2), np.float32)
    for knots, spread in BENDS.items():
        offsets = rng.normal(0, strength * spread, (knots, knots, 2)).astype(np.float32)
        field += cv2.resize(offsets, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    return field


def _loss(network: Network, plain: Tensor, bent: Tensor, third: Tensor, truth: Tensor) -> Tensor:
    count, pictures = len(plain), planes(torch.cat([bent, third, plain]))
    features = network.describe(pictures)
    # From the bent view to the plain one, from the bent view to the third, and from that to the plain one.
    fixed = [torch.cat([one[:count], one[: 2 * count]]) for one in features]
    moving = [torch.cat([one[2 * count :], one[count:]]) for one in features]
    fields, loss = network(fixed, moving), truth.new_zeros(())
    for field, stride, weight in zip(fields, STRIDES, SCALE_WEIGHTS, strict=True):
        direct, there, back = field.split(count)
        wanted = functional.avg_pool2d(truth, stride)
        detour = there + warp(back, there.detach(), stride)
        heed = _heed(pictures[:count], wanted, stride)
        loss += weight * (heed * (_miss(direct, wanted) + DETOUR_WEIGHT * _miss(detour, wanted))).mean()
    return loss + _unlikeness(pictures[: 2 * count, :3], pictures[count:, :3], fields[-1][count:])


def _miss(field: Tensor, wanted: Tensor) -> Tensor:
    return ((field - wanted).square().sum(1, keepdim=True) + 0.01).sqrt()


def _heed(picture: Tensor, wanted: Tensor, stride: int) -> Tensor:
    """Little for a blank background, where no warp shows, and nothing for what has left the view."""
    detail = blur(functional.avg_pool2d(picture[:, 3:].abs(), stride), 3)
    inside = warp(
        functional.pad(torch.ones_like(detail[..., 1:-1, 1:-1]), (1,) * 4, value=0.1), wanted, stride
    )
    heed = detail.square() * inside
    return heed / (heed.mean((2, 3), keepdim=True) + 1e-6)


def _unlikeness(fixed: Tensor, moving: Tensor, field: Tensor) -> Tensor:
    """One minus the local cross-correlation, and the field's roughness."""
    first, second = (functional.avg_pool2d(one.mean(1, keepdim=True), 2) for one in (fixed, moving))
    second = warp(second, enlarge(field, STRIDES[-1] // 2), 2)
    moments = blur(torch.cat([first, second, first**2, second**2, first * second], dim=1), WINDOW)
    one, two, one_one, two_two, one_two = moments.unbind(1)
    spreads = (one_one - one**2 + 0.003) * (two_two - two**2 + 0.003)
    likeness = ((one_two - one * two) * spreads.rsqrt()).mean()
    roughness = sum((field.diff(dim=axis) / STRIDES[-1]).square().mean() for axis in (2, 3))
    return LIKENESS_WEIGHT * (1 - likeness + SMOOTHNESS_WEIGHT * roughness)
