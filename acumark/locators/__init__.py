"""Locators learn from labelled images where a scheme's points lie, and propose them on new images.

Each is a module with `fit(examples, scheme, seed, progress)` and `load(data)`, which both give a Locator.
`fit` raises Refusal where the locator does not apply. `WEIGHTS`, if there, names the model files it needs.

A network's `fit` takes a Course as well. Its `extend(locator, examples, scheme, seed, progress, course)` trains
on briefly, to let in the examples that it was measured on.
"""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from types import ModuleType

from acumark import deep
from acumark.deep.course import Course
from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.locators import backing, choosing, holdout
from acumark.locators.base import WORKING_SIZE, Example, Locator, Proposal, unpacking
from acumark.locators.choosing import Candidate, Traits, Tried
from acumark.locators.holdout import Score
from acumark.points import Array
from acumark.progress import Progress, part
from acumark.schemes.model import Scheme

__all__ = [
    "DEFAULT",
    "NAMES",
    "NETWORKS",
    "WORKING_SIZE",
    "Example",
    "Locator",
    "Proposal",
    "Trained",
    "Tried",
    "check_name",
    "is_network",
    "load",
    "most_examples",
    "train",
    "weights_of",
]

# They need the `deep` extra, and run only when named.
NETWORKS = {
    "pose": "acumark.locators.networks.pose",
    "patch-cnn": "acumark.locators.networks.patch_cnn",
    "unet-forest": "acumark.locators.networks.unet_forest",
    "registration": "acumark.locators.networks.registration",
}
# Imported on first use, as they need OpenCV.
MODULES = {
    "landmarks": "acumark.locators.landmarks",
    "rules": "acumark.locators.by_rules",
    "sift": "acumark.locators.sift",
    "mean-shape": "acumark.locators.mean_shape",
    "resnet": "acumark.locators.backbones.resnet",
    "dino": "acumark.locators.backbones.dino",
    **NETWORKS,
}
NAMES = list(MODULES)
DEFAULT = "sift"
"""The one that learns any body part with no downloaded weights."""

# What `train` tries when it is given no name, in this order. Any other locator runs only when named.
TRIED_BY_DEFAULT = {
    # Its detector has seen thousands of people. The others can be flattered by a trial on a few.
    "landmarks": Traits(handicap=0.8, blind_rank=0, good_enough=0.03),
    "rules": Traits(handicap=1, blind_rank=1, good_enough=0.03, needs_examples=False),
    "sift": Traits(handicap=1.1, blind_rank=4, good_enough=0.015, slow=True),
    "dino": Traits(handicap=1.2, blind_rank=2, good_enough=0.06, slow=True),
    "resnet": Traits(handicap=1.15, blind_rank=3, slow=True),
}

Incumbent = tuple[Locator, Collection[str]]


@dataclass(frozen=True)
class Trained:
    name: str
    locator: Locator
    held_out_error: float | None
    """Mean error on groups kept out of trial fits, as a share of the normalising length.

    None where there is only one group, every held-out image was declined, or there is no such length.
    """
    held_out_count: int
    declined_count: int
    """How many of the held-out images got no proposal."""
    used: list[int]
    """Indices of the examples that went into the locator."""
    point_errors: Array
    """The held-out error of each point, with NaN where it is unknown."""
    point_errors_px: Array
    """The same in pixels of the original images."""
    tried: list[Tried]
    incumbent_error: float | None = None
    """The incumbent's error on groups that it was not trained on."""
    challenger_error: float | None = None
    """The error on the same images of this kind of locator, fitted without their groups."""
    beats_incumbent: bool | None = None
    """Whether it did better there, with declined images counted against each.

    None where there is no incumbent, or it was trained on every group, which leaves no fair test.
    """

    @property
    def backed(self) -> bool:
        """Whether the scheme's rules stand behind it."""
        return isinstance(self.locator, backing.Backed)


def train(
    name: str | None,
    examples: Sequence[Example],
    scheme: Scheme,
    seed: int = 0,
    progress: Progress | None = None,
    incumbent: Incumbent | None = None,
    course: Course | None = None,
) -> Trained:
    """Measure the named locator, or all that apply, on held-out groups, then fit the best to all groups.

    With no name, the scheme's rules stand behind a learner, for the views and points that it has not learnt.
    `incumbent` is the locator in use, which must give this scheme's points, and the groups it was trained on.
    `course` holds a network's time budget and checkpoints.
    """
    used = holdout.sample(examples, seed, most_examples(name))
    if name and is_network(name):
        return _train_network(name, examples, used, scheme, seed, progress, incumbent, course or Course())
    chosen = [replace(examples[index], load=cache(examples[index].load), memo={}) for index in used]
    candidates = _candidates(name, scheme, seed, taught=bool(used))
    choosing.race(candidates, holdout.folds(chosen, seed), part(progress, 0, 70))
    winner, locator = choosing.fit_best(candidates, chosen, part(progress, 70, 90))
    tried = [candidate.tried() for candidate in candidates]
    duel = choosing.duel(winner, *incumbent, chosen, part(progress, 90, 100)) if incumbent else None
    part(progress, 0, 100)(1, 1)
    return _outcome(winner.name, locator, winner.score, used, tried, duel, scheme)


def is_network(name: str | None) -> bool:
    return name in NETWORKS


def most_examples(name: str | None) -> int:
    """How many examples `train` takes at most."""
    return holdout.MOST_FOR_NETWORKS if is_network(name) else holdout.MOST_EXAMPLES


def load(name: str, data: bytes) -> Locator:
    """Restore a locator from what its `to_bytes` gave."""
    module = _module(name)
    with unpacking():
        return module.load(data) if is_network(name) else backing.load(data, module.load)


def weights_of(name: str) -> tuple[str, ...]:
    """The names of the model files that a locator may need."""
    return tuple(getattr(_module(name), "WEIGHTS", ()))


def _train_network(
    name: str,
    examples: Sequence[Example],
    used: list[int],
    scheme: Scheme,
    seed: int,
    progress: Progress | None,
    incumbent: Incumbent | None,
    course: Course,
) -> Trained:
    """One training, measured on groups that are let in only afterwards. Images are not kept in memory."""
    module, start = _module(name), time.perf_counter()
    if not used:
        raise _untaught()
    chosen = [examples[index] for index in used]
    kept, held_out = holdout.once(chosen, seed)
    locator = module.fit(kept, scheme, seed, part(progress, 0, 80), course.part("first", 0.8))
    score, duel = holdout.score(locator, held_out, scheme, part(progress, 80, 83)), None
    if incumbent and (new := [at for at, one in enumerate(held_out) if one.group not in incumbent[1]]):
        # Copies, so that the incumbent's features are not kept in the examples' memos.
        unseen = [replace(held_out[at], memo={}) for at in new]
        old = holdout.score(incumbent[0], unseen, scheme, part(progress, 83, 85))
        duel = old, Score(tuple(score.misses[at] for at in new))
    if held_out:
        last = course.part("all", 0.9)
        locator = module.extend(locator, chosen, scheme, seed, part(progress, 85, 100), last)
    locator = locator.knowing(score.by_point(len(scheme.points))[0])
    tried = Tried(name, score.error, score.declined, time.perf_counter() - start, "", len(held_out))
    part(progress, 0, 100)(1, 1)
    return _outcome(name, locator, score, used, [tried], duel, scheme)


def _outcome(
    name: str,
    locator: Locator,
    score: Score,
    used: list[int],
    tried: list[Tried],
    duel: tuple[Score, Score] | None,
    scheme: Scheme,
) -> Trained:
    by_point = score.by_point(len(scheme.points))
    trained = Trained(name, locator, score.error, len(score.misses), score.declined, used, *by_point, tried)
    if duel is None:
        return trained
    old, new = duel
    beats = bool(new.costs.mean() < old.costs.mean())
    return replace(trained, incumbent_error=old.error, challenger_error=new.error, beats_incumbent=beats)


def _candidates(name: str | None, scheme: Scheme, seed: int, taught: bool) -> list[Candidate]:
    names = [name] if name else list(TRIED_BY_DEFAULT)
    found = [
        Candidate(one, TRIED_BY_DEFAULT.get(one, Traits()), _module(one).fit, scheme, seed) for one in names
    ]
    if not name:
        found = [
            replace(one, fit=backing.with_rules(one.fit)) if one.traits.needs_examples else one
            for one in found
        ]
    if usable := [one for one in found if taught or not one.traits.needs_examples]:
        return usable
    raise _untaught()


def _untaught() -> Refusal:
    return Refusal(_("A locator needs at least one image with placed points to learn from."))


def check_name(name: str) -> None:
    """Refuse one that no locator has, or whose extra is not installed."""
    if name not in MODULES:
        message = _("There is no locator called “{name}”. Choose one of: {names}.")
        raise Refusal(message.format(name=name, names=", ".join(MODULES)))
    if is_network(name):
        deep.require(name)


def _module(name: str) -> ModuleType:
    check_name(name)
    return import_module(MODULES[name])
