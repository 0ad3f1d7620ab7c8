"""Locators learn from labelled images where a scheme's points lie, and propose them on new images.

Each is a module with `fit(examples, scheme, seed, progress)` and `load(data)`, which both give a Locator.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from types import ModuleType

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.locators import holdout
from acumark.locators.base import WORKING_SIZE, Example, Locator, Progress, Proposal
from acumark.schemes.model import Scheme

__all__ = [
    "DEFAULT",
    "NAMES",
    "WORKING_SIZE",
    "Example",
    "Locator",
    "Proposal",
    "Trained",
    "load",
    "train",
]

# Imported on first use, as they need OpenCV.
MODULES = {
    "sift": "acumark.locators.sift",
    "mean-shape": "acumark.locators.mean_shape",
}
NAMES = list(MODULES)
DEFAULT = "sift"


@dataclass(frozen=True)
class Trained:
    name: str
    locator: Locator
    held_out_error: float | None
    """Mean error on groups kept out of a first fit, as a share of the normalising length.

    None where there is only one group, every held-out image was declined, or there is no such length.
    """
    held_out_count: int
    declined_count: int
    """How many of the held-out images got no proposal."""
    used: list[int]
    """Indices of the examples that went into the locator."""


def train(
    name: str | None,
    examples: Sequence[Example],
    scheme: Scheme,
    seed: int = 0,
    progress: Progress | None = None,
) -> Trained:
    """Measure a locator on held-out groups, then fit it again with those groups included."""
    name = name or DEFAULT
    module = _module(name)
    used = holdout.sample(examples, seed)
    if not used:
        raise Refusal(_("A locator needs at least one image with placed points to learn from."))
    chosen = [replace(examples[index], load=cache(examples[index].load)) for index in used]
    kept, held_out = holdout.split(chosen, seed)
    score = holdout.Score(None, 0)
    if held_out:
        trial = module.fit(kept, scheme, seed, _part(progress, 0, 40))
        score = holdout.score(trial, held_out, scheme, _part(progress, 40, 55))
    locator = module.fit(chosen, scheme, seed, _part(progress, 55 if held_out else 0, 100))
    return Trained(name, locator, score.error, len(held_out), score.declined, used)


def load(name: str, data: bytes) -> Locator:
    """Restore a locator from what its `to_bytes` gave."""
    return _module(name).load(data)


def _module(name: str) -> ModuleType:
    if name not in MODULES:
        message = _("There is no locator called “{name}”. Choose one of: {names}.")
        raise Refusal(message.format(name=name, names=", ".join(MODULES)))
    return import_module(MODULES[name])


def _part(progress: Progress | None, start: int, end: int) -> Progress:
    """Report one step's progress as a range of the percentage of the whole."""

    def report(done: int, total: int) -> None:
        if progress:
            progress(start + (end - start) * done // total, 100)

    return report
