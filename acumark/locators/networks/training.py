"""From examples to a locator, in the same way for every Network."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np

from acumark.deep import loop
from acumark.deep.course import Course
from acumark.locators.base import Example
from acumark.locators.networks.layout import Layout
from acumark.locators.networks.learnt import Learnt, findings
from acumark.locators.networks.loader import Loader
from acumark.locators.networks.network import Network
from acumark.points import Array, placed
from acumark.progress import Progress, part
from acumark.schemes.model import Scheme

GROWTH, FEWEST, MOST = 0.35, 0.3, 2
"""Steps grow with this power of the count of examples, between these factors."""
FURTHER_STEPS, FURTHER_RATE = 0.2, 0.25
"""Of the first training's, when held-out examples are let in."""
DESCENT_SHARE = 0.92
MOST_JUDGED = 48


def fit(
    kind: type[Network],
    examples: Sequence[Example],
    scheme: Scheme,
    seed: int,
    progress: Progress,
    course: Course,
) -> Learnt:
    network = loop.build(partial(kind.make, len(scheme.points)), seed)
    network.prepare()
    layout = Layout.fit(examples, scheme, seed)
    return _trained(network, layout, examples, _plan(network, len(examples)), seed, progress, course)


def extend(
    locator: Learnt,
    examples: Sequence[Example],
    scheme: Scheme,
    seed: int,
    progress: Progress,
    course: Course,
) -> Learnt:
    network, plan = deepcopy(locator.network), _plan(locator.network, len(examples))
    plan = replace(plan, steps=round(FURTHER_STEPS * plan.steps), rate=FURTHER_RATE * plan.rate)
    layout = replace(Layout.fit(examples, scheme, seed), extent=locator.layout.extent)
    return _trained(network, layout, examples, plan, seed + 1, progress, course)


def _plan(network: Network, count: int) -> loop.Plan:
    recipe = network.recipe
    steps = round(recipe.steps * min(max((count / 100) ** GROWTH, FEWEST), MOST))
    return loop.Plan(steps, recipe.rate, DESCENT_SHARE, recipe.weight_decay, recipe.rate_factors)


def _trained(
    network: Network,
    layout: Layout,
    examples: Sequence[Example],
    plan: loop.Plan,
    seed: int,
    progress: Progress,
    course: Course,
) -> Learnt:
    recipe, order = network.recipe, layout.mirror_order.tolist() or None
    augmentation = replace(recipe.augmentation, mirror_order=order)
    loader = Loader(examples, layout.longest(recipe.span), augmentation, seed, part(progress, 0, 3))
    batch_at = partial(network.batch, loader)
    loop.train("network", network, batch_at, network.loss, plan, seed, course, part(progress, 3, 95))
    network.cpu()  # one image is too little work for a GPU, and any of the server's processes may predict
    network.finish(loader, layout, part(progress, 95, 99))
    usual = _usual(network, layout, loader, part(progress, 99, 100))
    return Learnt(network, layout, usual, np.ones_like(usual))


def _usual(network: Network, layout: Layout, loader: Loader, progress: Progress) -> Array:
    chosen, rows = sorted(set(loader.pick("usual", MOST_JUDGED))), []
    for done, index in enumerate(chosen, 1):
        image = loader.images[index]
        found = findings(network, layout, image, max(image.shape[:2]))
        rows.append(np.where(placed(loader.points[index]), found[0].strength if found else 0, np.nan))
        progress(done, len(chosen))
    medians = np.ma.median(np.ma.masked_invalid(rows), axis=0)
    return np.clip(medians.filled(medians.mean()), 1e-3, 1)
