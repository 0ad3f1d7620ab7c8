"""The folder of model files. A file gets its name there only once it is whole and its checksum is right."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.progress import Progress, silent
from acumark.weights import permission
from acumark.weights.table import MODELS, Hub, Model, Wheel

REMEMBER_S = 60
"""How long a source that failed is left alone, so that a run waits for a dead network only once."""

_failures: dict[tuple[Wheel | Hub, Path], tuple[float, str]] = {}


class Unavailable(Refusal):
    """A model file is not on this machine, and cannot be fetched now."""


def folder() -> Path:
    named = os.environ.get("ACUMARK_MODELS")
    return Path(named).expanduser() if named else user_cache_path("acumark") / "models"


def at_hand(name: str) -> bool:
    """Whether `path` would answer without a download."""
    return is_sound(MODELS[name], folder())


def path(name: str) -> Path:
    """The checked file of a model, fetched first if it is missing and that is allowed."""
    model, place = MODELS[name], folder()
    if not is_sound(model, place):
        if os.environ.get("ACUMARK_MODELS"):
            message = _(
                "The model file {file} is missing or damaged in {folder}, which ACUMARK_MODELS names. "
                "Fill that folder with “acumark models --folder DIR”, on a machine with a network."
            )
            raise Unavailable(message.format(file=model.file, folder=place))
        fetch(name, place)
    return place / model.file


def is_sound(model: Model, place: Path) -> bool:
    file = place / model.file
    try:
        status = file.stat()
        stamp = status.st_ino, status.st_ctime_ns, status.st_mtime_ns
        return status.st_size == model.size and _checksum(file, stamp) == model.sha256
    except OSError:
        return False


def fetch(name: str, place: Path) -> None:
    """Download a model into a folder, along with the others that come in the same package."""
    model, granted = MODELS[name], permission.current()
    if switch := permission.offline_switch():
        raise _unavailable(name, _("{variable} forbids downloads").format(variable=switch))
    if not granted.allowed:
        message = _("The model “{name}” has not been downloaded yet. Run “acumark models” on the server.")
        raise Unavailable(message.format(name=name))
    progress = granted.progress or silent
    try:
        with _alone_in(place, progress) as scratch:
            if not is_sound(model, place):  # another process may have fetched it meanwhile
                _download(name, place, scratch, progress)
    except OSError as error:
        raise _unavailable(name, str(error)) from error


def _download(name: str, place: Path, scratch: Path, progress: Progress) -> None:
    from acumark.weights import sources  # httpx is slow to import, and seldom needed

    source = MODELS[name].source
    until, cause = _failures.get((source, place), (0, ""))
    if time.monotonic() < until:
        raise _unavailable(name, cause)
    models = [model for model in MODELS.values() if model.source == source and not is_sound(model, place)]
    try:
        sources.download(models, scratch, progress)
        if not all(is_sound(model, scratch) for model in models):
            raise sources.Failed(_("the download has the wrong checksum"))
    except sources.Failed as failure:
        _failures[source, place] = time.monotonic() + REMEMBER_S, str(failure)
        raise _unavailable(name, str(failure)) from failure
    for model in models:
        (scratch / model.file).replace(place / model.file)


@contextmanager
def _alone_in(place: Path, progress: Progress) -> Iterator[Path]:
    """Wait for other threads and processes, and give an empty scratch folder on the same disk."""
    place.mkdir(parents=True, exist_ok=True)
    lock, scratch = FileLock(place / ".lock"), place.resolve() / ".partial"
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            progress(0, 1)  # lets a waiting job be cancelled
    try:
        shutil.rmtree(scratch, ignore_errors=True)  # left by a process that was killed
        scratch.mkdir()
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()


@lru_cache(64)
def _checksum(file: Path, stamp: tuple[int, ...]) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _unavailable(name: str, cause: str) -> Unavailable:
    message = _(
        "The model “{name}” could not be downloaded ({cause}). With no network, run "
        "“acumark models --folder DIR” on a machine that has one, copy that folder here, "
        "and set ACUMARK_MODELS to it."
    )
    return Unavailable(message.format(name=name, cause=cause))
