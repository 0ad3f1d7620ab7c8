"""The registration network and its locator, trained briefly on drawn hands."""

from dataclasses import replace

import numpy as np
import torch

from acumark import locators, registration, synthetic
from acumark.deep import loop, tensors
from acumark.deep.course import Course
from acumark.locators import holdout, mean_shape
from acumark.locators.networks import registration as locator
from acumark.registration import network, training
from acumark.registration.learned import Learned
from tests.library.labelled import LEFT, RIGHT, drawn, scheme
from tests.library.test_registration import PHOTO, XY, pulled

NAMES = synthetic.ACUPOINTS


def quiet(done, total):
    pass


def test_correlation_is_the_dot_product_with_each_neighbour():
    fixed, moving = torch.randn(2, 2, 3, 4, 6, generator=torch.Generator().manual_seed(0))
    padded = torch.nn.functional.pad(moving, (2,) * 4)
    wanted = [(fixed * padded[..., y : y + 4, x : x + 6]).sum(1) for y in range(5) for x in range(5)]
    assert torch.allclose(network.correlation(fixed, moving, 2), torch.stack(wanted, 1), atol=1e-5)


def test_it_learns_without_points_and_carries_them_to_new_people():
    examples, points = [drawn(person, NAMES) for person in range(7)], scheme(*NAMES)
    course = Course(effort=30 / training.STEPS)
    atlas = locator.fit(examples[:6], points, 0, quiet, course)
    losses = [loss for _step, loss in course.curves["registration"]]
    assert np.mean(losses[-5:]) < 0.7 * np.mean(losses[:5])

    data = locator.extend(atlas, examples, points, 0, quiet, course).to_bytes()
    assert tensors.parse(data)[0]["pictures"].shape == (4, 128, 128, 3)
    atlas, new = locators.load("registration", data), [drawn(RIGHT[0], NAMES), drawn(LEFT[0], NAMES)]
    score = holdout.score(atlas, new, points)
    assert score.declined == 0
    assert score.error < holdout.score(mean_shape.fit(examples, points, 0, quiet), new, points).error / 2
    assert (
        holdout.score(replace(atlas, network=loop.build(network.Network, 0).eval()), new[:1], points).costs
        > score.costs[0]
    )
    assert atlas.predict(PHOTO) is None

    def bend(xy):
        return xy + 5 * np.sin(xy[..., ::-1] / 40)

    carried = registration.carry(pulled(bend), PHOTO, XY, Learned(atlas.network), least_confidence=0)
    assert np.abs(carried.xy - bend(XY)).mean() < np.abs(XY - bend(XY)).mean() / 2
