"""Locators learn from labelled images where a scheme's points lie, and propose them on new images.

Each is a module with `fit(examples, scheme, seed, progress)` and `load(data)`, which both give a Locator.
`fit` raises Refusal where the locator does not apply. `WEIGHTS`, if there, names the model files it needs.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from types import ModuleType

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.locators import backing, choosing, holdout
from acumark.locators.base import WORKING_SIZE, Example, Locator, Progress, Proposal, part, unpacking
from acumark.locators.choosing import Candidate, Traits, Tried
from acumark.points import Array
from acumark.schemes.model import Scheme

__all__ = [
    "DEFAULT",
    "NAMES",
    "WORKING_SIZE",
    "Example",
    "Locator",
    "Proposal",
    "Trained",
    "Tried",
    "load",
    "train",
    "weights_of",
]

# Imported on first use, as they need OpenCV.
MODULES = {
    "landmarks": "acumark.locators.landmarks",
    "rules": "acumark.locators.by_rules",
    "sift": "acumark.locators.sift",
    "mean-shape": "acumark.locators.mean_shape",
    "resnet": "acumark.locators.backbones.resnet",
    "dino": "acumark.locators.backbones.dino",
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
    incumbent: tuple[Locator, Collection[str]] | None = None,
) -> Trained:
    """Measure the named locator, or all that apply, on held-out groups, then fit the best to all groups.

    With no name, the scheme's rules stand behind a learner, for the views and points that it has not learnt.
    `incumbent` is the locator in use, which must give this scheme's points, and the groups it was trained on.
    """
    used = holdout.sample(examples, seed)
    chosen = [replace(examples[index], load=cache(examples[index].load), memo={}) for index in used]
    candidates = _candidates(name, scheme, seed, taught=bool(used))
    choosing.race(candidates, holdout.folds(chosen, seed), part(progress, 0, 70))
    winner, locator = choosing.fit_best(candidates, chosen, part(progress, 70, 90))
    score = winner.score
    trained = Trained(
        winner.name,
        locator,
        score.error,
        len(score.misses),
        score.declined,
        used,
        *score.by_point(len(scheme.points)),
        tried=[candidate.tried() for candidate in candidates],
    )
    if incumbent and (scores := choosing.duel(winner, *incumbent, chosen, part(progress, 90, 100))):
        old, new = scores
        beats = bool(new.costs.mean() < old.costs.mean())
        trained = replace(
            trained, incumbent_error=old.error, challenger_error=new.error, beats_incumbent=beats
        )
    part(progress, 0, 100)(1, 1)
    return trained


def load(name: str, data: bytes) -> Locator:
    """Restore a locator from what its `to_bytes` gave."""
    module = _module(name)
    with unpacking():
        return backing.load(data, module.load)


def weights_of(name: str) -> tuple[str, ...]:
    """The names of the model files that a locator may need."""
    return tuple(getattr(_module(name), "WEIGHTS", ()))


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
    raise Refusal(_("A locator needs at least one image with placed points to learn from."))


def _module(name: str) -> ModuleType:
    if name not in MODULES:
        message = _("There is no locator called “{name}”. Choose one of: {names}.")
        raise Refusal(message.format(name=name, names=", ".join(MODULES)))
    return import_module(MODULES[name])
