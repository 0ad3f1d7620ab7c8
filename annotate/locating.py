"""A project's locators: which is in use, whose proposals experts see, and which are kept."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import PurePosixPath

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark import locators, rules, weights
from acumark.errors import Refusal
from annotate import predictions
from annotate.models import Preannotation, Predictor
from projects import audit, storage
from projects.jobs import queueing
from projects.jobs.progress import Progress
from projects.models import Project

RULES = "rules"
"""The locator that needs no labels."""


def standing(project: Project) -> Preannotation:
    """Unsaved, where nothing has been trained, proposed or chosen."""
    rows = Preannotation.objects.select_related("locator", "shown").defer("seen_by_deleted")
    return rows.filter(project=project).first() or Preannotation(project=project)


def note(project: Project, **changes: object) -> None:
    Preannotation.objects.update_or_create(project=project, defaults=changes)


def require_points(project: Project) -> None:
    if project.scheme_version_id and not project.scheme.points:
        raise Refusal(_("Locators place points, and this project's scheme has only regions."))


def has_rules(project: Project) -> bool:
    """Whether a detector and the scheme's rules can propose points with no labels."""
    found = project.scheme_version_id and rules.for_scheme(project.scheme)
    return bool(found and found.body)


def has_labels(project: Project) -> bool:
    return project.targets.filter(rater_count__gte=project.raters, image__excluded=False).exists()


def best_locator(project: Project, name: str | None = None) -> Predictor:
    """The locator in use. By name: the newest that is in use or was asked for, else one that lost."""
    in_use = standing(project).locator
    if name is None:
        if in_use is None:
            raise Refusal(_("No locator has been trained yet. Train one first."))
        return in_use
    if found := list(project.predictors.exclude(file="").filter(name=name)):
        return max(found, key=lambda one: (one.named or one == in_use, one.pk))
    raise Refusal(_("No locator called “{name}” has been trained in this project.").format(name=name))


def has_plain(project: Project, name: str) -> bool:
    """Whether there is a locator of this name with no rules behind it, as one from a trial may have."""
    exists = project.predictors.exclude(file="").filter(name=name).exists()
    return exists and not (best_locator(project, name).training or {}).get("backed")


def loaded(predictor: Predictor) -> locators.Locator:
    """Cached, and safe to share between threads."""
    return _load(predictor.name, predictor.file)


@lru_cache(maxsize=4)
def _load(name: str, file: str) -> locators.Locator:
    return locators.load(name, storage.read(file))


def open_weights(predictor: Predictor) -> tuple[File, str]:
    """A locator's file and a name for it. It was learnt from patients' photos, so taking it is logged."""
    if not predictor.file:
        raise Refusal(
            _("“{name}” is an outside model, whose weights are not here.").format(name=predictor.name)
        )
    audit.record("download.locator", predictor.project, locator=predictor.pk)
    name = f"{predictor.project.slug}-{predictor.name}{PurePosixPath(predictor.file).suffix}"
    return default_storage.open(predictor.file), name


@contextmanager
def downloads(allowed: bool, progress: Progress, title: str = "") -> Iterator[None]:
    """A download shows as a step of its own, after which the job's step returns."""
    step, interrupted = title or _("Downloading a model (MB)"), [""]

    def report(done: int, total: int) -> None:
        if progress.step != step:
            interrupted[0] = progress.step
            progress.begin(step)
        progress.report(done >> 20, total >> 20)
        if done >= total and interrupted[0]:
            progress.begin(interrupted[0])

    with weights.fetching(allowed, report):
        yield


def store(project: Project, trained: locators.Trained, **fields: object) -> Predictor:
    """Rules do not depend on the labels, so a scheme version has them once."""
    if trained.name == RULES and _current_rules(project).update(created=timezone.now(), **fields):
        return _current_rules(project).latest("pk")
    suffix = "safetensors" if locators.is_network(trained.name) else "npz"
    path, data = storage.new_path(project.pk, "locators", f".{suffix}"), trained.locator.to_bytes()
    storage.write(path, data)
    fields["sha256"] = hashlib.sha256(data).hexdigest()
    return project.predictors.create(
        name=trained.name, file=path, scheme_version_id=project.scheme_version_id, **fields
    )


def _current_rules(project: Project) -> QuerySet[Predictor]:
    return project.predictors.exclude(file="").filter(name=RULES, scheme_version=project.scheme_version_id)


def stored_rules(project: Project) -> Predictor:
    if not has_rules(project):
        raise Refusal(
            _(
                "No rules place this scheme's points from a photo alone, so a locator has to learn them. "
                "Have about five images annotated by all their raters, or import annotations, and try again."
            )
        )
    return _current_rules(project).last() or store(project, locators.train(RULES, [], project.scheme))


def rules_locator(project: Project) -> Predictor:
    """The current scheme's rules. They become the locator in use unless a learned one is."""
    predictor = stored_rules(project)
    with transaction.atomic():
        project.lock()
        in_use = standing(project).locator
        if in_use is None or in_use.name == RULES:
            note(project, locator=predictor)
    return predictor


def show(project: Project, predictor: Predictor | None, pinned: bool) -> None:
    """Experts get this predictor's proposals from now on, and no other's."""
    with transaction.atomic():
        project.lock()
        before = standing(project).shown
        note(project, shown=predictor, pinned=pinned)
        prune(project)
    if before != predictor:
        predictions.prioritise_all(project)


def choose(project: Project, predictor: Predictor | None) -> None:
    """A manager's choice, which nothing automatic changes. None returns to the locator in use."""
    chosen = predictor or standing(project).locator
    show(project, chosen, pinned=predictor is not None)
    if chosen and chosen.file:
        propose_later(project)


def propose_later(project: Project) -> None:
    queueing.start(project, "preannotate", automatic=True)


def prune(project: Project) -> None:
    """Delete the locators that lost, with their files and guesses. The caller holds the project's lock.

    The last one trained stays until the next, so that it can be looked at and scored.
    """
    now, rows = standing(project), list(project.predictors.exclude(file="").order_by("created"))
    newest = {row.name: row.pk for row in rows if row.named}
    trained = [row.pk for row in rows if row.training]
    kept = {now.locator_id, now.shown_id, *newest.values(), *trained[-1:]}
    for row in rows:
        if row.pk not in kept:
            note_deletion(project, row)
            row.delete()
            transaction.on_commit(partial(default_storage.delete, row.file))


def seen_by_deleted(project: Project) -> dict[str, list[int]]:
    rows = Preannotation.objects.filter(project=project)
    return rows.values_list("seen_by_deleted", flat=True).first() or {}


def note_deletion(project: Project, predictor: Predictor) -> None:
    """Its predictions may have been exported, and must not be ranked on the people whom it learnt from."""
    seen, name = seen_by_deleted(project), predictor.name
    images = {*seen.get(name, ()), *predictor.trained_on.values_list("image", flat=True)}
    note(project, seen_by_deleted=seen | {name: sorted(images)})
