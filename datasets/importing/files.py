"""The files of one import, whether they lie in folders, in zips or in an upload."""

import os
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from acumark.formats.text import decode
from datasets.exporting.targets import MANIFEST
from projects.models.images import MAX_NAME_LENGTH

MAX_ZIP_MEMBERS = 500_000
MAX_ZIP_EXPANSION = 200
"""Times the zip's own size. Photos barely compress, and tables about tenfold."""
ALWAYS_ALLOWED_BYTES = 2**30
CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", MANIFEST}
NOTICES = ("readme", "license", "licence")


@dataclass(frozen=True)
class File:
    origin: str
    """The folder, zip or upload that `name` lies below."""
    name: str
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def read(self, limit: int) -> bytes:
        if len(self.name) > MAX_NAME_LENGTH or any(len(part.encode()) > 240 for part in self.name.split("/")):
            raise Refusal(_("The file's name is too long."))
        if self.size > limit:
            raise Refusal(_("The file is larger than {limit} MB.").format(limit=limit // 2**20))
        if not self.size:
            raise Refusal(_("The file is empty."))
        try:
            with self.open() as file:
                return file.read(self.size)
        # zipfile raises RuntimeError for a password and for a method of compression that it lacks.
        except (OSError, BadZipFile, RuntimeError, EOFError, zlib.error) as error:
            raise Refusal(_("The file cannot be read ({detail}).").format(detail=error)) from error


def clean_name(name: str) -> str:
    """A relative path that is safe to export under, whatever a zip, a browser or a table said."""
    text = "".join(
        char
        for char in unicodedata.normalize("NFC", name)
        if char.isprintable() or char in "\u3000\u202f\xa0"
    )
    parts = (part.strip() for part in text.replace("\\", "/").replace(":", "_").split("/"))
    return "/".join(part for part in parts if part.strip("."))


def is_clutter(name: str) -> bool:
    parts = name.lower().split("/")
    is_notice = parts[-1].startswith(NOTICES) and PurePosixPath(parts[-1]).suffix in ("", ".md", ".txt")
    return is_notice or any(part in CLUTTER or part.startswith((".", "~$")) for part in parts)


def on_disk(paths: Iterable[str], skips: list[Skip]) -> Iterator[File]:
    def unreadable(error: OSError) -> None:
        skips.append(
            Skip(str(error.filename), _("The file cannot be read ({detail}).").format(detail=error.strerror))
        )

    for root in map(Path, paths):
        walk = os.walk(root, onerror=unreadable, followlinks=True)
        found = sorted(_below(walk)) if root.is_dir() else [root]
        base = root if root.is_dir() else root.parent
        for path in found:
            try:
                name = clean_name(_as_text(os.fsencode(path.relative_to(base))))
                yield File(str(base), name, path.stat().st_size, partial(_open, path))
            except OSError as error:
                unreadable(error)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _below(walk: Iterable[tuple[str, list[str], list[str]]]) -> Iterator[Path]:
    seen = set()  # links may lead in a circle
    for folder, folders, names in walk:
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        yield from (Path(folder, name) for name in sorted(names))


def unpacked(files: Iterable[File], stack: ExitStack, skips: list[Skip]) -> Iterator[File]:
    """Put each zip's members in its place, and pass over what systems leave in folders."""
    for file in files:
        try:
            members = _members(file, stack) if file.suffix == ".zip" and not is_clutter(file.name) else [file]
        except Refusal as refusal:
            skips.append(Skip(file.name, str(refusal)))
        else:
            yield from (member for member in members if not is_clutter(member.name))


def _members(file: File, stack: ExitStack) -> list[File]:
    try:
        archive = stack.enter_context(ZipFile(stack.enter_context(file.open())))
    except (OSError, BadZipFile, ValueError, NotImplementedError) as error:
        raise Refusal(_("The zip file is corrupt ({detail}).").format(detail=error)) from error
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if len(entries) > MAX_ZIP_MEMBERS:
        raise Refusal(_("The zip file holds more than {limit} files.").format(limit=f"{MAX_ZIP_MEMBERS:,}"))
    if sum(entry.file_size for entry in entries) > max(MAX_ZIP_EXPANSION * file.size, ALWAYS_ALLOWED_BYTES):
        raise Refusal(
            _("The zip file unpacks to more than {limit} times its size.").format(limit=MAX_ZIP_EXPANSION)
        )
    origin = f"{file.origin}/{file.name}"
    members = (
        File(origin, clean_name(name), entry.file_size, partial(archive.open, entry))
        for entry, name in zip(entries, _names(entries), strict=True)
    )
    return sorted(members, key=lambda member: member.name)


def _names(entries: list[ZipInfo]) -> list[str]:
    """Without the UTF-8 flag, names are in the code page of the system that made the zip."""
    unflagged = [entry.filename.encode("cp437") for entry in entries if not entry.flag_bits & 0x800]
    decoded = iter(_as_text(b"\n".join(name.replace(b"\n", b" ") for name in unflagged)).split("\n"))
    return [entry.filename if entry.flag_bits & 0x800 else next(decoded, entry.filename) for entry in entries]


def _as_text(name: bytes) -> str:
    return name.decode() if name.isascii() else decode(name)
