"""Training a model on the settled cases, and comparing models by cross-validation."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from acumark import splits
from acumark.deep.course import Course
from acumark.errors import Refusal
from acumark.prescriptions import lists, models
from acumark.prescriptions.cases import Case, augment
from acumark.prescriptions.models.validation import FOLDS
from prescriptions import consensus, files, releases
from prescriptions.models import Case as StoredCase
from prescriptions.models import Fitted
from prescriptions.vocabulary import Meanings
from projects.jobs import courses, queueing
from projects.jobs.progress import Progress
from projects.models import Job, Project, User

TRIAL_SHARE = 0.45
"""Of the time, for the fit that gives the score. It learns from four fifths of the cases."""


def start_fit(project: Project, user: User, name: str = "", **settings: Any) -> Job:
    _check(project, [name] if name else [], settings)
    return queueing.start(project, "fit", user, name=name, **settings)


def start_validation(
    project: Project, user: User, names: Sequence[str] = (), folds: int = FOLDS, **settings: Any
) -> Job:
    _check(project, names, settings)
    splits.check_folds(folds)
    return queueing.start(project, "validate", user, names=list(names), folds=folds, **settings)


def fit(project: Project, progress: Progress, name: str = "", **asked: Any) -> dict[str, Any]:
    """Suggestions then come from this model. The score is that of a first fit, with some cases held out."""
    name = name or models.default()
    settings, settled, began = _check(project, [name], asked), _cases(project), time.monotonic()
    if len(cases := releases.outside_test(project, settled)) < 2:
        raise Refusal(_("A model needs two settled cases outside the release's test split."))
    with running(project, progress, settings, name, cases) as course:
        progress.begin(_("Scoring {name} on held-out cases").format(name=name))
        trial = models.trial(
            name, cases, settings.seed, progress.report, course.part("first fit", TRIAL_SHARE)
        )
        _store(project, taught(name, cases, settings.seed, progress, course), cases)
    result = {
        "locator": name,
        "model": name,
        "cases": len(cases),
        "left_out_for_test": len(settled) - len(cases),
        "held_out": trial and {"cases": trial.cases, **trial.scores._asdict()},
        "baseline": trial and {"cases": trial.cases, **trial.baseline._asdict()},
        "notice": lists.not_advice(),
        "skipped": [],
    }
    return result | courses.describe(course, settings) | {"seconds": round(time.monotonic() - began, 1)}


def validate(
    project: Project, progress: Progress, names: Sequence[str] = (), folds: int = FOLDS, **asked: Any
) -> dict[str, Any]:
    names = list(dict.fromkeys(names or models.at_hand()))
    settings, cases = _check(project, names, asked), _cases(project)
    progress.begin(_("Cross-validating"))
    with running(project, progress, settings, [names, folds], cases) as course:
        found = models.cross_validate(names, cases, settings.seed, progress.report, course, folds)
    results = [
        vars(each) | {"by_case": each.by_case._asdict(), "by_variant": each.by_variant._asdict()}
        for each in sorted(found, key=lambda each: -each.by_case.iou)
    ]
    about = {"cases": len(cases), "folds": len(found[0].fold_ious), "notice": lists.not_advice()}
    return {"results": results} | about | courses.describe(course, settings) | {"curves": []}


def taught(
    name: str,
    cases: Sequence[Case],
    seed: int,
    progress: Progress,
    course: Course,
    held_out: Sequence[Case] = (),
) -> models.Model:
    """From the cases and their variants, of which none has the symptoms of one that is held out."""
    progress.begin(_("Training {name}").format(name=name))
    return models.train(name, [*cases, *augment(cases, seed, held_out)], seed, progress.report, course)


@contextmanager
def running(
    project: Project, progress: Progress, settings: courses.Settings, what: object, cases: Sequence[Case]
) -> Iterator[Course]:
    lessons = hashlib.sha256(repr(cases).encode()).hexdigest()
    with courses.running(project, settings.key(what, lessons), settings, progress) as course:
        yield course


@transaction.atomic
def _store(project: Project, model: models.Model, cases: Sequence[Case]) -> None:
    project.lock()
    present = set(StoredCase.objects.filter(project=project).values_list("name", flat=True))
    if any(case.id not in present for case in cases):
        raise Refusal(_("A case was removed while the model learnt from it. Train it again."))
    files.discard(Fitted.objects.filter(project=project, name=model.name))
    stored = files.write(project, ".safetensors", model.to_bytes())
    Fitted.objects.create(project=project, name=model.name, cases=len(cases), **stored)


def _check(project: Project, names: Sequence[str], settings: dict[str, Any]) -> courses.Settings:
    for name in names:
        models.check_name(name)
    if not consensus.settled(project)[1:].exists():
        message = _(
            "A model needs two settled cases. Short of raters: {waiting}. Without a majority: {unsettled}."
        )
        raise Refusal(message.format(**consensus.counts(project)))
    return courses.Settings(**settings)


def _cases(project: Project) -> list[Case]:
    return [row.as_case() for row in consensus.as_rows(consensus.settled(project), Meanings(project))]
