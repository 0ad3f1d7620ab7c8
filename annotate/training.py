"""Training a locator on the consensus, and putting it in use if it does better."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acumark import locators
from acumark.errors import Refusal
from acumark.points import Array
from acumark.ratings import lengths, ratio
from annotate import consensus, locating, ratings, twins
from annotate.examples import Lessons, gather, group, truths_of
from annotate.models import Carry, Consensus, Predictor
from projects import consent
from projects.jobs import courses
from projects.jobs.courses import Settings
from projects.jobs.progress import Progress
from projects.models import Image, Project, Target
from projects.models.projects import scheme_of

Result = dict[str, Any]
USUAL = Settings()


def train_locator(
    project: Project, progress: Progress, locator: str | None = None, automatic: bool = False, **options: Any
) -> Result:
    """The job, with `options` for its `Settings`. One that nobody asked for downloads nothing."""
    with locating.downloads(not automatic, progress):
        result = train(project, progress, locator, Settings(**options))
    if result["in_use"] and project.keep_learning:
        locating.propose_later(project)
    return result


def settled(project: Project) -> QuerySet[Consensus]:
    truths = consensus.of_project(project).filter(twins.NO_STICKERS, unsettled=False)
    return truths.exclude(consent.barred(project, at="target__image__"))


def settled_twins(project: Project) -> QuerySet[Carry]:
    return twins.released(project).exclude(consent.barred(project, at="target__image__"))


def train(
    project: Project, progress: Progress, name: str | None = None, settings: Settings = USUAL
) -> Result:
    locating.require_points(project)
    if name:
        locators.check_name(name)
    consensus.compute_consensus(project, progress)
    standing = consent.Standing.of(project)
    consent.find_copies_of_refused(project, progress)
    twins.catch_up(project, progress)
    kinds: list[QuerySet[Any]] = [settled(project), settled_twins(project)]
    count = sum(rows.count() for rows in kinds)
    tested = tied_to(project, project.images.filter(Q(split="test") | Q(subject__split="test")))
    truths = [truth for rows in kinds for truth in truths_of(project, rows.exclude(target__image__in=tested))]
    left_out = count - len(truths)
    lessons = gather(project, truths, progress, locators.most_examples(name))
    if not lessons.examples and name != locating.RULES:
        raise Refusal(_nothing_to_learn(project, count, left_out, lessons))
    predictor = teach(project, progress, name, lessons, settings, standing, left_out=left_out)
    locating.note(project, learned_from=count)
    return (predictor.training or {}) | {"skipped": [asdict(skip) for skip in lessons.skips]}


def key_of(project: Project, name: str | None, lessons: Lessons, settings: Settings) -> str:
    return settings.key(name, project.scheme_version_id, lessons.digest)


def teach(
    project: Project,
    progress: Progress,
    name: str | None,
    lessons: Lessons,
    settings: Settings,
    standing: consent.Standing,
    contend: bool = True,
    left_out: int = 0,
) -> Predictor:
    """Train a locator and store it. With `contend`, it is put in use if it does better than the one that is."""
    progress.begin(_("Training {name}").format(name=name) if name else _("Training"))
    incumbent, rival = _incumbent(project, lessons) if contend else (None, None)
    key, began = key_of(project, name, lessons, settings), time.monotonic()
    with courses.running(project, key, settings, progress, standing) as course:
        trained = locators.train(
            name, lessons.examples, project.scheme, settings.seed, progress.report, rival, course
        )
        wins, verdict = _verdict(trained, incumbent) if contend else (False, _("It is there to be compared."))
        result = _report(project, name, trained, lessons) | courses.describe(course, settings)
        result |= {"incumbent": incumbent and incumbent.name, "in_use": wins, "verdict": verdict}
        result |= {"left_out_for_test": left_out, "seconds": round(time.monotonic() - began, 1)}
        learned = [] if trained.name == locating.RULES else [lessons.targets[at] for at in trained.used]
        with transaction.atomic():
            project.lock()
            standing.check(project)
            facts = {"held_out_error": trained.held_out_error, "training": result, "named": bool(name)}
            predictor = locating.store(project, trained, key=key, **facts)
            predictor.trained_on.set(learned)
            predictor.subjects.set({target.image.subject_id for target in learned if target.image.subject_id})
            if wins:
                locating.note(project, locator=predictor)
            locating.prune(project)
    return predictor


def _report(project: Project, name: str | None, trained: locators.Trained, lessons: Lessons) -> Result:
    measured = [lessons.targets[place] for place in trained.used]
    return {
        "locator": trained.name,
        "examples": len(measured),
        "subjects": len({target.image.subject_id for target in measured} - {None}),
        "held_out_error": trained.held_out_error,
        "held_out": trained.held_out_count,
        "declined": trained.declined_count,
        "tried": [asdict(tried) for tried in trained.tried],
        "backed": trained.backed,
        "why": " ".join([_why(trained, name), *_remarks(trained, measured)]),
        "incumbent_error": trained.incumbent_error,
        "unit": lessons.unit,
        "points": _by_point(project, trained, measured, lessons.unit),
    }


def tied_to(project: Project, held: QuerySet[Image]) -> QuerySet[Image]:
    """What is set aside to rank locators on, with the same people's other photos, any copies, and clean twins."""
    near = project.images.filter(
        Q(pk__in=held)
        | Q(subject__in=held.exclude(subject=None).values("subject"))
        | Q(copy_group__in=held.exclude(copy_group=None).values("copy_group"))
    )
    return project.images.filter(Q(pk__in=near) | Q(as_clean__stickered__in=near))


def _nothing_to_learn(project: Project, count: int, left_out: int, lessons: Lessons) -> str:
    if lessons.skips:
        return _("There is nothing to learn from: the images' files cannot be read. Run “acumark verify”.")
    if not count and project.twins.exists():
        return _("There is nothing to learn from yet: no points have been carried to a clean twin.")
    if count and count == left_out:
        return _("There is nothing to learn from: every finished target belongs to the test split.")
    if count:
        return _("There is nothing to learn from: no annotation places any point of the current scheme.")
    message = ngettext(
        "There is nothing to learn from yet: no target has been annotated by {count} rater.",
        "There is nothing to learn from yet: no target has been annotated by {count} raters.",
        project.raters,
    )
    return message.format(count=project.raters)


def _incumbent(
    project: Project, lessons: Lessons
) -> tuple[Predictor | None, tuple[locators.Locator, set[str]] | None]:
    """The locator to beat, and the groups that it knows. One for other points, or unreadable, is no rival."""
    in_use = locating.standing(project).locator
    if in_use is None or scheme_of(in_use.scheme_version_id).names != project.scheme.names:
        return None, None
    try:
        model = locating.loaded(in_use)
    except (Refusal, FileNotFoundError):
        return None, None
    known = {group(target.image) for target in in_use.trained_on.select_related("image")}
    pairs = zip(lessons.targets, lessons.examples, strict=True)
    return in_use, (model, {example.group for target, example in pairs if group(target.image) in known})


def _why(trained: locators.Trained, name: str | None) -> str:
    if name:
        return _("It was asked for by name.")
    if not trained.held_out_count:
        return _(
            "No subject could be held out, so this is the locator that usually does best with so little."
        )
    return _(
        "It did best on held-out subjects. Declined images count against a locator, "
        "and a near tie goes to the faster one."
    )


def _remarks(trained: locators.Trained, targets: Sequence[Target]) -> Iterator[str]:
    if trained.held_out_count and not all(target.image.subject_id for target in targets):
        yield _("Some images name no subject. If a person is in several, the held-out error is too low.")
    if trained.backed:
        yield _("The rules stand in for the views and points that it has not learnt.")


def _verdict(trained: locators.Trained, incumbent: Predictor | None) -> tuple[bool, str]:
    if incumbent is None:
        return True, _("It is now in use.")
    if trained.name == incumbent.name == locating.RULES:
        return True, _("The rules stay in use.")
    if trained.beats_incumbent:
        return True, _("It replaces {name}: it did better on subjects new to both.").format(
            name=incumbent.name
        )
    if trained.beats_incumbent is False:
        message = _("The earlier {name} stays in use: this one did no better on subjects new to both.")
        return False, message.format(name=incumbent.name)
    # The incumbent knows every subject, so the two cannot meet on the same images.
    if trained.name == incumbent.name:
        return True, _("It replaces the earlier {name}, from newer labels.").format(name=incumbent.name)
    new, old = (
        math.inf if one.held_out_error is None else one.held_out_error for one in (trained, incumbent)
    )
    if new <= old:
        return True, _("It replaces {name}, whose held-out error is no lower.").format(name=incumbent.name)
    return False, _("The earlier {name} stays in use: its held-out error is lower.").format(
        name=incumbent.name
    )


def _by_point(
    project: Project, trained: locators.Trained, targets: Sequence[Target], unit: str
) -> list[Result]:
    """The locator's error beside the distance between two raters, on the same targets and in the same units."""
    between, between_share = _between_raters(project, targets, unit)
    columns = {
        "error": trained.point_errors_px,
        "between_raters": between,
        "error_share": trained.point_errors,
        "between_raters_share": between_share,
    }
    return [
        {"name": name} | {key: None if np.isnan(row[at]) else float(row[at]) for key, row in columns.items()}
        for at, name in enumerate(project.scheme.names)
    ]


def _between_raters(project: Project, targets: Sequence[Target], unit: str) -> tuple[Array, Array]:
    """Marks that a proposal drew together are left out."""
    if not targets:
        return (unknown := np.full(len(project.scheme.names), np.nan)), unknown
    loaded = ratings.load(project, [target.pk for target in targets], blind=True)
    marks = loaded.ratings
    (left, right), xy = marks.inter_pairs(), marks.without(marks.swayed()).xy
    offsets, target = xy[left] - xy[right], marks.target[left]
    distances = lengths(offsets * loaded.mm_per_px[target, None] if unit == "mm" else offsets)
    shares = lengths(offsets) / marks.target_lengths(project.scheme.normalising_pair)[target, None]
    return _column_means(distances), _column_means(shares)


def _column_means(values: Array) -> Array:
    return ratio(np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0))
