"""The table of models, and training or loading one by its name."""

import json
import random
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

import safetensors.numpy
from safetensors import SafetensorError

from acumark import deep
from acumark.deep.course import Course
from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.prescriptions.cases import Case
from acumark.prescriptions.models.base import Arrays, Model, Vocabulary, ones
from acumark.progress import Progress, silent

MOST_CASES = 20_000
"""A model learns from a seeded sample of so many, which bounds its time and memory."""


class Kind(NamedTuple):
    model: str
    fit: str
    extra: str = ""


def _baseline(model: str, fit: str) -> Kind:
    return Kind(f"fitted.{model}", f"learners.{fit}", "baselines")


# Modules of this package, imported on first use.
KINDS = {
    "seq2seq": Kind("seq2seq.Seq2seq", "seq2seq.fit", "deep"),
    "feed-forward": _baseline("Layers", "feed_forward"),
    "ridge": Kind("fitted.Layers", "simple.fit_ridge"),
    "naive-bayes": _baseline("Layers", "naive_bayes"),
    "random-forest": _baseline("Trees", "random_forest"),
    "extra-trees": _baseline("Trees", "extra_trees"),
    "decision-tree": _baseline("Trees", "decision_tree"),
    "extra-tree": _baseline("Trees", "extra_tree"),
    "neighbours": Kind("simple.Neighbours", "simple.fit_neighbours"),
    "most-frequent": Kind("simple.Frequent", "simple.fit_frequent"),
}
NAMES = list(KINDS)


def at_hand() -> list[str]:
    return [name for name, kind in KINDS.items() if not kind.extra or deep.available(kind.extra)]


def default() -> str:
    return at_hand()[0]


def check_name(name: str) -> None:
    """Refuse one that no model has, or whose extra is not installed."""
    if name not in KINDS:
        message = _("There is no model called “{name}”. Choose one of: {names}.")
        raise Refusal(message.format(name=name, names=", ".join(NAMES)))
    if extra := KINDS[name].extra:
        deep.require(name, extra)


def train(
    name: str,
    cases: Sequence[Case],
    seed: int = 0,
    progress: Progress | None = None,
    course: Course | None = None,
) -> Model:
    """`course` holds the time budget and the checkpoints of `seq2seq`."""
    check_name(name)
    usable = sample([case for case in cases if case.symptoms and case.acupoints], seed)
    vocabulary = Vocabulary.of(usable)
    usable = [case for case in usable if vocabulary.numbered(case.symptoms)]
    if len(usable) < 2:
        raise Refusal(_("A model needs at least two cases with symptoms and acupoints to learn from."))
    arrays = _fit(KINDS[name], vocabulary, usable, seed, progress or silent, course)
    model: Model = _named(KINDS[name].model)(name, vocabulary, arrays)
    return model


def sample(cases: Sequence[Case], seed: int) -> Sequence[Case]:
    return random.Random(seed).sample(cases, MOST_CASES) if len(cases) > MOST_CASES else cases


def load(data: bytes) -> Model:
    """Restore a model from what its `to_bytes` gave."""
    try:
        arrays = safetensors.numpy.load(data)
        facts = json.loads(arrays.pop("facts").tobytes())
        if (kind := KINDS[name := facts.pop("name")]).extra == "deep":
            deep.require(name)
        model: Model = _named(kind.model)(name, Vocabulary(**facts), arrays)
        model.suggest(model.vocabulary.symptoms[:1])  # arrays that do not fit together fail here
    except (SafetensorError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Refusal(_("The stored model cannot be read. Train it again.")) from error
    return model


def nearest(cases: Sequence[Case], symptoms: Iterable[str], count: int = 5) -> list[tuple[Case, float]]:
    """The cases that share most with these symptoms, each with the IoU of the two sets."""
    from acumark.prescriptions.models import simple

    numbers: dict[str, int] = {}
    sets = [set(symptoms), *(set(case.symptoms) for case in cases)]
    rows = ones([[numbers.setdefault(name, len(numbers)) for name in one] for one in sets], len(numbers))
    alike = simple.likeness(rows[:1], rows[1:])[0]
    return [(cases[at], round(float(alike[at]), 4)) for at in simple.closest(alike, count)]


def _fit(
    kind: Kind,
    vocabulary: Vocabulary,
    cases: Sequence[Case],
    seed: int,
    progress: Progress,
    course: Course | None,
) -> Arrays:
    fit: Callable[..., Arrays] = _named(kind.fit)
    progress(0, 1)
    if kind.extra == "deep":
        return fit(
            vocabulary,
            vocabulary.inputs(cases),
            vocabulary.outputs(cases),
            seed,
            progress,
            course or Course(),
        )
    return fit(*vocabulary.matrices(cases), *((seed, progress) if kind.extra else ()))


def _named(path: str) -> Any:
    module, _dot, name = path.partition(".")
    return getattr(import_module(f"{__package__}.{module}"), name)
