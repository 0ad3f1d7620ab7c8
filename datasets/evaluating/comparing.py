"""Training several locators on one release, and scoring them on its leaderboard."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext as _

from acumark import deep, locators
from acumark.errors import Conflict, Refusal, Skip
from annotate import examples, locating, training
from annotate.models import Predictor
from datasets import releases
from datasets.evaluating import board
from datasets.evaluating.ground import check_split
from datasets.evaluating.run import score_predictor
from datasets.models import Evaluation, Release
from projects import consent
from projects.bulk import batches
from projects.jobs import queueing
from projects.jobs.courses import Settings
from projects.jobs.progress import Progress
from projects.models import Job, Project, Target, User

TAUGHT_FROM = {"test": ("train", "val"), "val": ("train",)}
"""By the split that is scored."""


def at_hand() -> list[str]:
    return [name for name in locators.NAMES if deep.available() or not locators.is_network(name)]


def start_comparison(project: Project, user: User, **asked: Any) -> Job:
    release = _checked(project, asked.get("version"), asked.get("split", "test"), asked.get("names", ()))
    return queueing.start(project, "compare", user, **asked | {"version": release.version})


def compare(
    project: Project,
    progress: Progress,
    names: Sequence[str] = (),
    version: int | None = None,
    split: str = "test",
    **options: Any,
) -> dict[str, Any]:
    """The job. A locator that was trained on the same data with the same settings is only scored."""
    locating.require_points(project)
    release, settings = _checked(project, version, split, names), Settings(**options)
    standing = consent.Standing.of(project)
    consent.find_copies_of_refused(project, progress)
    taught = _Taught(release, TAUGHT_FROM[split], settings, standing, progress)
    scored, passed_over = [], []
    for name in dict.fromkeys(names or at_hand()):
        try:
            with locating.downloads(True, progress):
                predictor = taught.locator(name)
            scored.append((score_predictor(release, predictor, progress, split), predictor))
        except Conflict:
            raise
        except Refusal as refusal:
            passed_over.append(Skip(name, str(refusal)))
    if not scored:
        raise Refusal(" ".join(dict.fromkeys(skip.cause for skip in passed_over)))
    return asdict(settings) | {
        "version": release.version,
        "split": split,
        "results": _rows(release, split, scored),
        "not_applicable": [] if names else [{"name": one.file, "cause": one.cause} for one in passed_over],
        "skipped": [asdict(skip) for skip in taught.skips + (passed_over if names else [])],
    }


def _checked(project: Project, version: int | None, split: str, names: Sequence[str]) -> Release:
    """Refuse now what would otherwise be refused after minutes of training."""
    release = releases.find(project, version)
    if split not in TAUGHT_FROM:
        raise Refusal(_("Locators are compared on “test” or on “val”."))
    check_split(release, split)
    for name in names:
        locators.check_name(name)
    return release


class _Taught:
    """Locators from a release's training splits. Images are read once for all that take as many."""

    def __init__(
        self,
        release: Release,
        splits: Sequence[str],
        settings: Settings,
        standing: consent.Standing,
        progress: Progress,
    ) -> None:
        self.project, self.settings, self.standing, self.progress = (
            release.project,
            settings,
            standing,
            progress,
        )
        self.truths = sorted(_truths(release, splits), key=lambda truth: truth[0].pk)
        self.lessons: dict[int, examples.Lessons] = {}

    @property
    def skips(self) -> list[Skip]:
        return list(dict.fromkeys(skip for lessons in self.lessons.values() for skip in lessons.skips))

    def locator(self, name: str) -> Predictor:
        if name == locating.RULES:
            return locating.stored_rules(self.project)
        if (most := locators.most_examples(name)) not in self.lessons:
            self.lessons[most] = examples.gather(self.project, self.truths, self.progress, most)
        lessons = self.lessons[most]
        key = training.key_of(self.project, name, lessons, self.settings)
        return self.project.predictors.filter(key=key).last() or training.teach(
            self.project, self.progress, name, lessons, self.settings, self.standing, contend=False
        )


def _truths(release: Release, splits: Sequence[str]) -> Iterator[examples.Truth]:
    """Points, boxes and sides as the release froze them, less what has since turned out to be unfit."""
    project = release.project
    held = project.images.filter(pk__in=release.items.exclude(split__in=splits).values("image"))
    refused = project.images.filter(consent.barred(project))
    # After a withdrawal, the person's look-alikes are known only by being excluded.
    items = (
        release.items.filter(split__in=splits, image__as_stickered=None, image__excluded=False)
        .exclude(image__in=training.tied_to(project, held))
        .exclude(image__in=refused)
        .exclude(image__in=project.images.filter(as_clean__stickered__in=refused))
    )
    for ids in batches(list(items.values_list("pk", flat=True))):
        rows = list(items.model.objects.filter(pk__in=ids))
        found = Target.objects.filter(image__in=[row.image_id for row in rows]).select_related("image")
        by_label = {(target.image_id, target.label): target for target in found}
        by_image = {target.image_id: target for target in found}
        for row in rows:
            target = copy(by_label.get((row.image_id, row.label), by_image[row.image_id]))
            target.box, target.side = row.box, row.side
            yield target, row.array(project.scheme)


def _rows(
    release: Release, split: str, scored: Sequence[tuple[Evaluation, Predictor]]
) -> list[dict[str, Any]]:
    """In the leaderboard's order."""
    trained = {evaluation.pk: predictor.training or {} for evaluation, predictor in scored}
    return [
        board.summary(row, rank)
        | {
            "training_seconds": trained[row.pk].get("seconds"),
            "hurried": trained[row.pk].get("hurried", False),
        }
        for rank, row in board.ranked(Evaluation.objects.all(), release, split)
        if row.pk in trained
    ]
