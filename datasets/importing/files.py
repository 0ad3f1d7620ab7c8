"""The files of one import, whether they lie in folders, in zips or in an upload."""

import os
import stat
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO

from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip, too_large
from acumark.formats import zips
from acumark.formats.text import decode
from datasets.exporting.targets import SIDE_FILES
from projects.models.images import MAX_NAME_LENGTH

MAX_PART_BYTES = 230
CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", *SIDE_FILES}
NOTICES = ("readme", "license", "licence")


@dataclass(frozen=True, slots=True)
class File:
    origin: str
    """The folder, zip or upload that `name` lies below."""
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    video: str = ""
    """The name of the video that it is a frame of."""
    frame: int | None = None
    stored: str = ""
    """The path of the file, or of its zip, where other workers can read it from the storage."""
    member: int | None = None
    """Its place in that zip's directory."""

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def root(self) -> str:
        """The name of the folder or zip that `name` lies below, if it is known."""
        return _root(self.origin)

    def read(self, limit: int) -> bytes:
        with self.opened(limit) as file:
            return file.read(self.size)

    @contextmanager
    def opened(self, limit: int) -> Iterator[IO[bytes]]:
        if len(self.name) > MAX_NAME_LENGTH or max(map(len, self.name.encode().split(b"/"))) > MAX_PART_BYTES:
            message = _("The file's name is too long: over {limit} characters, or {part} bytes in one part.")
            raise Refusal(message.format(limit=MAX_NAME_LENGTH, part=MAX_PART_BYTES))
        if self.size > limit:
            raise too_large(limit)
        if not self.size:
            raise Refusal(_("The file is empty."))
        try:
            with self.open() as file:
                yield file
        except zips.FAULTS as error:
            raise Refusal(_("The file cannot be read ({detail}).").format(detail=error)) from error


@lru_cache(maxsize=64)
def _root(origin: str) -> str:
    return clean_name(origin).rpartition("/")[2].removesuffix(".zip")[:255]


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
    for root in map(Path, paths):
        yield from _below(root, root if root.is_dir() else root.parent, set(), skips)


def _below(path: Path, base: Path, seen: set[Path], skips: list[Skip]) -> Iterator[File]:
    """In the order of their paths, with one folder's names in memory at a time."""
    try:
        status = path.stat()
        if not stat.S_ISDIR(status.st_mode):
            name = clean_name(as_text(os.fsencode(path.relative_to(base))))
            yield File(str(base), name, status.st_size, partial(_open, path))
        elif path == base or not is_clutter(path.name):
            if (real := path.resolve()) in seen:  # links may lead in a circle
                return
            seen.add(real)
            for name in sorted(os.listdir(path)):  # noqa: PTH208 (a Path for each takes ten times the memory)
                yield from _below(path / name, base, seen, skips)
    except OSError as error:
        cause = _("The file cannot be read ({detail}).").format(detail=error.strerror)
        skips.append(Skip(clean_name(str(path.relative_to(base))) or clean_name(str(path)), cause))
    except Refusal as refusal:
        skips.append(Skip(clean_name(str(path.relative_to(base))), str(refusal)))


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def as_text(name: bytes) -> str:
    return name.decode() if name.isascii() else decode(name)
