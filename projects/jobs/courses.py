"""A network's training as a job: its settings, its live loss curve, and checkpoints that outlast the job."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import timedelta
from importlib.metadata import version
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark.deep.course import DEFAULT_MINUTES, MOST_EFFORT, MOST_MINUTES, Course
from acumark.errors import Refusal
from projects import consent, storage
from projects.jobs.progress import Progress
from projects.models import Checkpoint, Project

KEPT_FOR = timedelta(days=7)
LIMITS = {"seed": (0, 2**31 - 1), "minutes": (0.01, MOST_MINUTES), "effort": (0.001, MOST_EFFORT)}
HELP = {
    "seed": "The same seed and data give the same model, unless the time budget cuts in.",
    "minutes": "A network's time budget.",
    "effort": "Multiplies a network's training steps.",
}


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    minutes: float = DEFAULT_MINUTES
    effort: float = 1

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            if not least <= getattr(self, name) <= most:
                raise Refusal(
                    _("“{name}” is from {least} to {most}.").format(name=name, least=least, most=most)
                )

    def key(self, *lessons: object) -> str:
        """Equal for two trainings only if they have these settings, and are taught the same."""
        facts = [version("acumark"), *map(float, asdict(self).values()), *lessons]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


@dataclass
class Shelf:
    """The checkpoints of one training."""

    project: Project
    key: str
    standing: consent.Standing | None = None
    """Once someone has refused or withdrawn since, the training stops at its next checkpoint, and keeps none."""
    resumed: bool = False

    @property
    def rows(self) -> QuerySet[Checkpoint]:
        return Checkpoint.objects.filter(project=self.project, key=self.key)

    def get(self, stage: str) -> bytes | None:
        if row := self.rows.filter(stage=stage).order_by("pk").last():
            with suppress(FileNotFoundError):
                data, self.resumed = storage.read(row.file), True
                return data
        return None

    def __setitem__(self, stage: str, data: bytes) -> None:
        path = storage.new_path(self.project.pk, "checkpoints", ".safetensors")
        storage.write(path, data)
        try:
            with transaction.atomic():
                if self.standing:
                    self.project.lock()
                    self.standing.check(self.project)
                row = self.rows.create(project=self.project, key=self.key, stage=stage, file=path)
        except Refusal:
            default_storage.delete(path)
            raise
        _discard(self.rows.filter(stage=stage, pk__lt=row.pk))


@contextmanager
def running(
    project: Project,
    key: str,
    settings: Settings,
    progress: Progress,
    standing: consent.Standing | None = None,
) -> Iterator[Course]:
    """Store the model inside this block. Unless it ends well, the same training later goes on from here."""
    shelf = Shelf(project, key, standing)
    course = Course(60 * settings.minutes, settings.effort, shelf)
    progress.curves = course.curves
    try:
        yield course
    except Refusal:  # going on would end the same way
        _discard(shelf.rows)
        raise
    _discard(shelf.rows)


def describe(course: Course, settings: Settings) -> dict[str, Any]:
    """For the job's result."""
    return asdict(settings) | {
        "curves": Progress.listed(course.curves),
        "device": ", ".join(sorted(course.devices)) or "cpu",
        "hurried": bool(course.hurried),
        "resumed": isinstance(course.checkpoints, Shelf) and course.checkpoints.resumed,
    }


def sweep() -> None:
    _discard(Checkpoint.objects.filter(created__lt=timezone.now() - KEPT_FOR))


def _discard(rows: QuerySet[Checkpoint]) -> None:
    for row in rows:
        row.delete()
        default_storage.delete(row.file)
