"""The table of job kinds. Each app lists its own in a module named `job_kinds`."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from django.utils.module_loading import autodiscover_modules, import_string

from projects.audit.jobs import actor_of
from projects.audit.writing import acting
from projects.jobs.progress import Progress
from projects.models import Job
from projects.project_kinds import dispatch

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

Result = dict[str, Any]


@dataclass(frozen=True)
class Kind:
    label: "StrOrPromise"
    function: str
    """Dotted path of `function(project, progress, **params)`, which must be safe to run twice."""
    outcome: "StrOrPromise"
    """A sentence with the result's keys in braces. A list stands for its length."""
    page: str
    """The name of the page that shows the result."""
    then: str | None = None
    """The kind of job that a worker goes on to."""
    routine: bool = False
    """Runs so often that only its failures are kept, and in a lane where it waits for no long job."""
    cancellable: bool = True
    """False where stopping half-way would leave things worse than either end."""
    check_retry: str | None = None
    """Dotted path of `function(job)`, which refuses if what the job needs has gone."""
    notes: tuple[tuple[str, "StrOrPromise"], ...] = ()
    """Further sentences, each said only where the result has something under its key."""

    def run(self, job: Job, progress: Progress) -> Result:
        stand_in = dispatch(job.project, f"job {job.kind}")
        function: Callable[..., Result] = stand_in or import_string(self.function)
        with acting(actor_of(job)):
            return function(job.project, progress, **job.params)


KINDS: dict[str, Kind] = {}
SWEEPS: list[str] = []
"""Dotted paths of functions that delete an app's left-over files. Workers call them a few times a day."""


@cache
def table() -> dict[str, Kind]:
    autodiscover_modules("job_kinds")
    return KINDS


def kind(name: str) -> Kind:
    return table()[name]


def routine() -> list[str]:
    return [name for name, each in table().items() if each.routine]


def summarise(result: Result) -> Result:
    return {key: len(value) if isinstance(value, list | dict) else value for key, value in result.items()}


def outcome(job: Job) -> str:
    """A job that an earlier version ran may lack some of the sentence's keys."""
    if job.summary is None:
        return ""
    if "outcome" in job.summary:  # a stand-in's own sentence
        return str(job.summary["outcome"])
    return worded([kind(job.kind).outcome, *notes(job.kind, job.summary)], job.summary)


def notes(name: str, summary: Result) -> list["StrOrPromise"]:
    return [sentence for key, sentence in kind(name).notes if summary.get(key)]


def worded(sentences: list["StrOrPromise"], summary: Result) -> str:
    return " ".join(map(str, sentences)).format_map(defaultdict(lambda: "–", summary))
