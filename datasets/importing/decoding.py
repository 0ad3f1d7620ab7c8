"""Decoding an upload's photos ahead of its import, on other workers. They only read: the import does the storing."""

import base64
import hashlib
import os
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache, partial
from itertools import tee
from typing import Any, NamedTuple
from zipfile import ZipFile, ZipInfo

from django.core.files.storage import default_storage

from acumark import images
from acumark.errors import Refusal
from acumark.formats import zips
from datasets.fingerprints import DECODED_SIZE, fingerprint
from datasets.importing.files import File
from datasets.importing.sorting import files_in
from projects.jobs import chunks
from projects.jobs.progress import Progress
from projects.models import Project


class Facts(NamedTuple):
    format: str
    width: int
    height: int
    pixels: str
    """The fingerprint's, in base64, so that they can travel as JSON."""
    blur: float


Known = dict[str, Sequence[Any]]
"""Facts by the hash of the file."""


def facts_of(data: bytes, with_fingerprint: bool = True) -> Facts:
    decoded = images.decode(data, DECODED_SIZE, grey=True)
    if not with_fingerprint:
        return Facts(decoded.format, *decoded.size, "", 0)
    its_print = fingerprint(decoded.picture)
    return Facts(decoded.format, *decoded.size, base64.b64encode(its_print.pixels).decode(), its_print.blur)


def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(os.cpu_count() or 1, 8))


def ahead(
    project: Project, progress: Progress, batches: Iterable[list[File]]
) -> Generator[tuple[list[File], Known], None, None]:
    mine, theirs = tee(batches)
    tasks = ({"files": [[file.stored, file.member, file.size] for file in batch]} for batch in theirs)
    with closing(chunks.spread(project, progress, decode, tasks)) as results:
        yield from zip(mine, results, strict=True)


def decode(project: Project, progress: Progress, files: Sequence[Sequence[Any]]) -> Known:
    """A file that cannot be read is left out. The import meets the fault itself, and names it."""
    with ExitStack() as stack:

        @cache
        def opened(path: str) -> tuple[ZipFile, list[ZipInfo]]:
            archive = stack.enter_context(zips.open_zip(stack.enter_context(default_storage.open(path))))
            return archive, files_in(archive)

        def found(path: str, member: int | None, size: int) -> File:
            if member is None:
                return File("", "", size, partial(default_storage.open, path))
            archive, entries = opened(path)
            return File("", "", size, partial(archive.open, entries[member]))

        listed, known = [found(*file) for file in files], Known()
        for one in stack.enter_context(pool()).map(_decode, listed):
            known |= one
            progress.advance(0)
        return known


def _decode(file: File) -> Known:
    try:
        data = file.read(images.MAX_BYTES)
        return {hashlib.sha256(data).hexdigest(): facts_of(data)}
    except Refusal:
        return {}
