"""Fits the heads on a backbone. Each is a regression in closed form, so the network's passes take the time."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from acumark.locators.alignment import Aligned, align, one_sided, upright
from acumark.locators.backbones.heads import Habits, Heads
from acumark.locators.backbones.judge import Judge, Norms
from acumark.locators.backbones.search import Lesson, Search
from acumark.locators.backbones.shape import Shape
from acumark.locators.backbones.sights import Bearing, Sights
from acumark.locators.backbones.views import Backbone
from acumark.locators.backbones.votes import Votes
from acumark.locators.base import Example, Progress
from acumark.locators.naming import Naming
from acumark.locators.refiner import FINE_STAGES, fit_stage
from acumark.schemes.model import Scheme

CLOSE_VIEWS, MOST_VIEWS_EACH = 19, 10
"""Few examples are each viewed several times, to come near the first number in all."""
MOST_CLOSE, MOST_WHOLE = 96, 32
"""Examples that are viewed closely, and as a whole."""
WHOLE_CELLS, WINDOW_CELLS = (13, 17, 22), 5.5
"""The choices of detail for a whole image: the first is taken at which the part spans so many cells."""
SYMMETRIC, UNSEEN_SIDE = 0.87, 0.93
"""The share of its score that a symmetric part keeps in a mirror, and the trust in a side never labelled."""

Seen = list[tuple[Aligned, Sights]]


def fit(
    backbone: Backbone, examples: Sequence[Example], scheme: Scheme, seed: int, progress: Progress
) -> Heads:
    backbone.network()
    rng, examples = np.random.default_rng(seed), _steady_order(backbone, examples)
    mean, aligned = upright(*align(examples, scheme.mirror_order))
    naming = Naming.fit(aligned, examples, scheme)
    mean, aligned = naming.known_only(mean, aligned)
    seen = [(one, Sights.of(backbone, examples[one.index])) for one in aligned[:MOST_CLOSE]]
    habits, each = _habits(seen), int(np.clip(round(CLOSE_VIEWS / len(seen)), 1, MOST_VIEWS_EACH))
    closes, wholes, groups = [], [], []
    for done, (one, sights) in enumerate(seen):
        progress(done, len(seen) + 2)
        views = sights.shaken_closes(one.pose, each, rng)
        closes += [Lesson.of(view, one) for view in views]
        groups += [examples[one.index].group] * len(views)
        if done < MOST_WHOLE:
            whole = sights.whole(Bearing.of(one.pose), habits.cells)
            wides = sights.shaken_wides(one.pose, (each + 1) // 2, rng)
            wholes += [Lesson.of(view, one) for view in (whole, *wides)]
    search, votes = Search.fit(mean, closes + wholes), Votes.fit(mean, closes)
    if scheme.mirror_order is not None:
        habits = replace(habits, mirror=_trust_in_mirror(search, habits, seen))
    shape = Shape.fit(mean, aligned)
    judge, norms = _fit_judge(votes, shape, closes, groups)
    polishing = [fit_stage(stage, mean, aligned, rng) for stage in FINE_STAGES]
    progress(1, 1)
    return Heads(backbone, habits, search, votes, shape, judge, norms, naming, polishing)


def _steady_order(backbone: Backbone, examples: Sequence[Example]) -> list[Example]:
    """Shuffled alike in every fold, and led by one that earlier folds left unmirrored.

    The leader decides which side is learnt. So the views that earlier folds took serve again.
    """
    ordered = sorted(examples, key=lambda one: zlib.crc32(one.points.tobytes()))
    for number, example in enumerate(ordered):
        if backbone in example.memo and any(not view.pose.mirrored for view in example.memo[backbone].closes):
            return [ordered.pop(number), *ordered]
    return ordered


def _habits(seen: Seen) -> Habits:
    size = float(np.median([abs(one.pose.side) / sights.side for one, sights in seen]))
    cells = next((cells for cells in WHOLE_CELLS if cells * size >= WINDOW_CELLS), WHOLE_CELLS[-1])
    bearings = [Bearing.of(one.pose) for one, _ in seen]
    counts = np.bincount([-turn % 4 if mirrored else turn for turn, mirrored in bearings])
    return Habits(size, cells, np.flatnonzero(counts >= 0.15 * len(seen)), mirror=0)


def _trust_in_mirror(search: Search, habits: Habits, seen: Seen) -> float:
    """A face in a mirror is still a face. If no labels came mirrored, such a find would only swap sides."""
    if not one_sided([one for one, _ in seen]):
        return 1
    scores = []
    for one, sights in seen[:4]:
        turn, mirrored = Bearing.of(one.pose)
        views = (sights.whole(Bearing(turn, side), habits.cells) for side in (mirrored, not mirrored))
        scores.append([search.find(view, abs(one.pose.side)).score for view in views])
    direct, flipped = np.sum(scores, axis=0)
    # The fewer the examples, the more their own quirks favour the unmirrored view.
    return 0 if flipped > (SYMMETRIC - 0.12 / len(seen) ** 0.5) * direct else UNSEEN_SIDE


def _fit_judge(
    votes: Votes, shape: Shape, closes: Sequence[Lesson], groups: Sequence[str]
) -> tuple[Judge, Norms]:
    """Learnt where the heads put the points, not where the labels do, as that is what will be judged."""
    views, found = [lesson.view for lesson in closes], []
    for view, window, _ in closes:
        pose = view.pose.moved(window.centre, window.side)
        found.append(shape.plausible(votes.cast(view, pose, shape.mean), pose))
    judge, familiarity = Judge.fit(views, found, groups)
    heat = np.array([votes.heat_at(view, places) for view, places in zip(views, found, strict=True)])
    ordinary = [number for number, view in enumerate(views) if not view.greyed] or slice(None)
    return judge, Norms.fit(heat[ordinary], familiarity[ordinary], len(set(groups)))
