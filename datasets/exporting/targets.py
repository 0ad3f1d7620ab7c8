"""Where an export goes: a folder or a zip file. Both end with a list of the files and their hashes."""

import hashlib
import os
import posixpath
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.exports.manifest import MANIFEST, listed_in, listing

SIDE_FILES = (MANIFEST, "acumark-origins.json", "acumark-targets.json", "mmpose_metainfo.py", "rules.json")
"""They describe an export and hold no points, so an import passes over them."""

Files = Iterable[tuple[str, Iterable[bytes]]]


def to_zip(files: Files, file: IO[bytes]) -> int:
    with ZipFile(file, "w") as archive:

        def create(path: str) -> IO[bytes]:
            entry = ZipInfo(path)  # with no date, so that the same content gives the same bytes
            entry.compress_type = ZIP_STORED if path.startswith("images/") else ZIP_DEFLATED
            entry._compresslevel = 1  # type: ignore[attr-defined]  # four times as fast, and a tenth larger
            entry.external_attr = 0o644 << 16
            return archive.open(entry, "w", force_zip64=path.endswith((".json", ".csv")))

        return len(_write(files, create))


def to_folder(files: Files, folder: Path) -> int:
    """An earlier export there is replaced, once the new one is whole. No other file is touched."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as staging:
            paths = _write(files, lambda path: _with_parents(Path(staging, path)).open("wb"))
            earlier = _earlier_export(folder)
            if in_the_way := [path for path in paths if path not in earlier and (folder / path).exists()]:
                message = _("{file} exists and is not part of an earlier export. Choose an empty folder.")
                raise Refusal(message.format(file=folder / in_the_way[0]))
            for path in earlier:
                (folder / path).unlink(missing_ok=True)
                with suppress(OSError):
                    os.removedirs((folder / path).parent)  # those that this leaves empty
            for path in [MANIFEST, *paths]:
                Path(staging, path).replace(_with_parents(folder / path))
        return len(paths)
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # succeeds only if nothing was written


def _write(files: Files, create: Callable[[str], IO[bytes]]) -> dict[str, str]:
    hashes = {}
    for path, chunks in files:
        digest = hashlib.sha256()
        with create(path) as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
        hashes[path] = digest.hexdigest()
    with create(MANIFEST) as file:
        file.write(listing(hashes))
    return hashes


def _with_parents(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _earlier_export(folder: Path) -> set[str]:
    try:
        listed = listed_in((folder / MANIFEST).read_bytes()) or {}
    except OSError:
        return set()
    inside = folder.resolve()
    is_inside = cache(lambda parent: (inside / parent).resolve().is_relative_to(inside))
    return {path for path in listed if is_inside(posixpath.dirname(path))}
