"""The folder that a pull fills: what it holds, which of that is the export's, and changing it safely."""

import hashlib
import os
import re
import shutil
import stat
from collections import Counter
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from acumark.client.errors import ClientError
from acumark.exports.manifest import MANIFEST, Hashes, listed_in, listing
from acumark.i18n import gettext as _

STAGE = ".acumark-pull"
"""Holds what has arrived, named by hash, until all has. It is gone once the folder is complete."""
SMALL = 2**18

ESCAPES = re.compile(r"(^|/)\.{0,2}(/|\Z)|[\\\x00]")
NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*\x00-\x1f]|[. ](/|\Z)|(^|/)(con|prn|aux|nul|com\d|lpt\d) *(\.|/|\Z)', re.IGNORECASE
)


def is_safe(path: str, windows: bool = os.name == "nt") -> bool:
    is_ours = path.partition("/")[0].lower() in (MANIFEST, STAGE)
    return not (is_ours or ESCAPES.search(path) or (windows and NOT_ON_WINDOWS.search(path)))


def hash_of(file: str) -> str:
    digest = hashlib.sha256()
    with open(file, "rb", buffering=0) as stream:
        while block := stream.read(SMALL):
            digest.update(block)
    return digest.hexdigest()


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.stage = self.path / STAGE
        self._journal = self.stage / "journal.json"
        self._prefix, self._stage_prefix = os.path.join(self.path, ""), os.path.join(self.stage, "")

    def staged(self, name: str) -> str:
        return self._stage_prefix + name

    @contextmanager
    def locked(self) -> Iterator[None]:
        is_new = not self.path.exists()
        self.stage.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.stage / "lock").acquire(timeout=0)
        except Timeout:
            raise ClientError(_("Another pull is writing to {folder}.").format(folder=self.path)) from None
        try:
            with lock:
                yield
        finally:
            with suppress(OSError):  # a folder that is not empty stays
                (self.stage / "lock").unlink(missing_ok=True)
                self.stage.rmdir()
                if is_new:
                    self.path.rmdir()

    def manifest(self) -> bytes:
        return _bytes_if_any(self.path / MANIFEST)

    def owned(self) -> Hashes:
        """The files of the earlier export, and of a pull that was stopped while it moved them."""
        listed = (listed_in(_bytes_if_any(self._journal)) or {}) | (listed_in(self.manifest()) or {})
        safe = list(filter(is_safe, listed))
        outside = self._outside(_parents(safe))
        return {path: listed[path] for path in safe if path.rpartition("/")[0] not in outside}

    def check(self, paths: Collection[str], owned: Hashes) -> None:
        """Refuse paths that cannot be written, or not inside the folder."""
        unsafe = [path for path in paths if not is_safe(path)]
        if unsafe := unsafe or sorted(self._outside(parents := _parents(paths))):
            message = _("The export holds {path}, which cannot be written inside {folder}.")
            raise ClientError(message.format(path=repr(unsafe[0]), folder=self.path))
        for parent in parents - owned.keys():
            if os.path.lexists(self._prefix + parent) and not os.path.isdir(self._prefix + parent):
                raise self.in_the_way(parent)
        ignores_case = (self.path / STAGE.upper()).exists()
        if ignores_case and len({path.casefold() for path in paths}) < len(paths):
            raise ClientError(
                _("Some names differ only in letter case, which this disk cannot tell apart. Use --opaque.")
            )

    def in_the_way(self, path: str) -> ClientError:
        message = _("{file} exists and is not part of an earlier export. Choose an empty folder.")
        return ClientError(message.format(file=self.path / path))

    def hashes(self, paths: Collection[str], trusted: Hashes) -> Iterator[tuple[str, str]]:
        """Of those that exist; empty for a link or a folder. One in `trusted` is read only if it has changed."""
        complete_since = (self.path / MANIFEST).stat().st_mtime_ns if trusted and self.manifest() else 0
        large = []
        for path in paths:
            try:
                facts = os.lstat(self._prefix + path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            if not stat.S_ISREG(facts.st_mode):
                yield path, ""
            elif path in trusted and max(facts.st_mtime_ns, facts.st_ctime_ns) < complete_since:
                yield path, trusted[path]
            elif facts.st_size < SMALL:
                yield path, hash_of(self._prefix + path)
            else:
                large.append(path)
        pool = ThreadPoolExecutor(4)
        try:
            yield from zip(large, pool.map(hash_of, (self._prefix + path for path in large)), strict=True)
        finally:
            pool.shutdown(cancel_futures=True)

    def mark_incomplete(self, owned: Hashes) -> None:
        """The manifest says that the export is whole. Until it is back, the journal says what is ours."""
        self._write(self._journal, listing(owned))
        (self.path / MANIFEST).unlink(missing_ok=True)

    def set_aside(self, path: str, sha256: str, keep: bool) -> None:
        (shutil.copyfile if keep else os.replace)(self._prefix + path, self.staged(sha256))

    def remove(self, paths: Collection[str]) -> None:
        for path in sorted(paths, key=_is_image):
            with suppress(FileNotFoundError):
                os.unlink(self._prefix + path)
        for parent in sorted(_parents(paths), reverse=True):
            with suppress(OSError):
                os.rmdir(self._prefix + parent)  # those that this leaves empty

    def place(self, files: Hashes) -> None:
        """Images go first, so that no labels point at one that is missing."""
        for parent in _parents(files):
            os.makedirs(self._prefix + parent, exist_ok=True)
        uses = Counter(files.values())
        for path in sorted(files, key=_is_image, reverse=True):
            sha256 = files[path]
            uses[sha256] -= 1
            (shutil.copyfile if uses[sha256] else os.replace)(self.staged(sha256), self._prefix + path)

    def mark_complete(self, manifest: bytes) -> None:
        if self.manifest() != manifest:
            self._write(self.path / MANIFEST, manifest)
        for name in set(os.listdir(self.stage)) - {"lock"}:
            os.unlink(self.staged(name))

    def _write(self, file: Path, content: bytes) -> None:
        (self.stage / "writing").write_bytes(content)
        (self.stage / "writing").replace(file)

    def _outside(self, parents: set[str]) -> set[str]:
        """Those that a link leads out of the folder."""
        return {parent for parent in parents if not (self.path / parent).resolve().is_relative_to(self.path)}


def _parents(paths: Collection[str]) -> set[str]:
    direct = {path.rpartition("/")[0] for path in paths} - {""}
    return direct | _parents(direct) if direct else direct


def _is_image(path: str) -> bool:
    return path.startswith("images/")


def _bytes_if_any(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return b""
