"""Making a folder equal to an export on the server, with as few bytes fetched as can be."""

import hashlib
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from acumark.client.archive import BLOCK, Archive, Entry, damaged, unpacked
from acumark.client.errors import ClientError
from acumark.client.folder import SMALL, Folder, hash_of
from acumark.errors import too_large
from acumark.exports.manifest import MANIFEST, Hashes, listed_in
from acumark.i18n import gettext as _

Progress = Callable[[str, int, int], None]
"""Is told the step's name, how much of it is done, and of how much."""

MAX_MANIFEST = 2**30


def pull(archive: Archive, path: Path, progress: Progress, quick: bool) -> dict[str, int]:
    """An earlier export stays whole until all of the new one has arrived."""
    entries = archive.entries()
    manifest, wanted = _manifest(archive, entries)
    folder = Folder(path)
    with folder.locked():
        owned = folder.owned()
        folder.check(wanted, owned)
        present = _survey(folder, wanted | owned, owned if quick else {}, progress)
        to_place = {path: sha256 for path, sha256 in wanted.items() if present.get(path) != sha256}
        if foreign := [path for path in to_place if path in present and path not in owned]:
            raise folder.in_the_way(foreign[0])
        if any(present.get(path) != sha256 for path, sha256 in owned.items()):
            folder.mark_incomplete(owned)

        at_hand = {sha256: path for path, sha256 in present.items()}
        missing = {sha256: path for path, sha256 in to_place.items() if sha256 not in at_hand}
        downloaded = _Download(archive, entries, folder, progress).fetch(missing)

        gone = owned.keys() - wanted.keys()
        if to_place or gone:
            progress(_("Putting files in place"), 0, 0)
            folder.mark_incomplete(owned | wanted)
            for sha256 in at_hand.keys() & to_place.values():
                folder.set_aside(at_hand[sha256], sha256, keep=wanted.get(at_hand[sha256]) == sha256)
            folder.remove(gone | (to_place.keys() & present.keys()))
            folder.place(to_place)
        folder.mark_complete(manifest)
    return {
        "files": len(wanted),
        "downloaded": downloaded,
        "reused": len(to_place) - downloaded,
        "unchanged": len(wanted) - len(to_place),
        "removed": len(gone),
        "bytes": archive.received,
    }


def _manifest(archive: Archive, entries: dict[str, Entry]) -> tuple[bytes, Hashes]:
    entry = entries.get(MANIFEST)
    if entry is None:
        raise damaged(MANIFEST)
    if max(entry.size, entry.packed_size) > MAX_MANIFEST:
        raise ClientError(f"{MANIFEST}: {too_large(MAX_MANIFEST)}")
    manifest = b"".join(block for chunks in archive.packed([entry]) for block in unpacked(entry, chunks))
    wanted = listed_in(manifest)
    if wanted is None or wanted.keys() != entries.keys() - {MANIFEST}:
        raise damaged(MANIFEST)
    return manifest, wanted


def _survey(folder: Folder, paths: Hashes, trusted: Hashes, progress: Progress) -> Hashes:
    present: Hashes = {}
    step = _("Checking the files that are here")
    for path, sha256 in folder.hashes(paths, trusted):
        present[path] = sha256
        progress(step, len(present), len(paths))
    return present


class _Download:
    """Fills the stage with checked files, each named by its hash. A large one grows there as `HASH.part`."""

    def __init__(
        self, archive: Archive, entries: dict[str, Entry], folder: Folder, progress: Progress
    ) -> None:
        self.archive, self.entries, self.folder, self.progress = archive, entries, folder, progress
        self.step, self.done, self.total = _("Downloading"), 0, 0

    def fetch(self, missing: dict[str, str]) -> int:
        """`missing` gives a path for each hash. Returns how many had not arrived in an earlier run."""
        staged = set(os.listdir(self.folder.stage))
        todo = {
            sha256: self.entries[path]
            for sha256, path in missing.items()
            if sha256 not in staged or hash_of(self.folder.staged(sha256)) != sha256
        }
        count, self.total = len(todo), sum(entry.packed_size for entry in todo.values())
        for sha256 in [sha256 for sha256 in todo if f"{sha256}.part" in staged]:
            if self._resume(sha256, todo[sha256]):
                del todo[sha256]
        for _attempt in range(2):  # the damage may have happened on the way
            order = sorted(todo, key=todo.__getitem__)
            streams = self.archive.packed([todo[sha256] for sha256 in order])
            for sha256, chunks in zip(order, streams, strict=True):
                if self._receive(sha256, todo[sha256], chunks):
                    del todo[sha256]
        if todo:
            raise damaged(repr(missing[next(iter(todo))]))
        return count

    def _resume(self, sha256: str, entry: Entry) -> bool:
        arrived = os.path.getsize(self.folder.staged(f"{sha256}.part"))
        self.done += arrived
        return self._grow(sha256, entry, self.archive.rest(entry, arrived))

    def _receive(self, sha256: str, entry: Entry, chunks: Iterable[bytes]) -> bool:
        if max(entry.size, entry.packed_size) >= SMALL:
            return self._grow(sha256, entry, chunks)
        is_sound = self._store(sha256, unpacked(entry, [b"".join(chunks)]))
        self._advance(entry.packed_size)
        return is_sound

    def _grow(self, sha256: str, entry: Entry, chunks: Iterable[bytes]) -> bool:
        part = self.folder.staged(f"{sha256}.part")
        with open(part, "ab") as file:
            for chunk in chunks:
                file.write(chunk)
                self._advance(len(chunk))
        if entry.deflated:
            with open(part, "rb") as packed:
                is_sound = self._store(sha256, unpacked(entry, iter(partial(packed.read, BLOCK), b"")))
            os.unlink(part)
            return is_sound
        os.replace(part, self.folder.staged(sha256))
        return hash_of(self.folder.staged(sha256)) == sha256

    def _store(self, sha256: str, blocks: Iterable[bytes]) -> bool:
        digest = hashlib.sha256()
        with open(self.folder.staged(sha256), "wb") as file:
            for block in blocks:
                digest.update(block)
                file.write(block)
        return digest.hexdigest() == sha256

    def _advance(self, count: int) -> None:
        self.done = min(self.done + count, self.total)
        self.progress(self.step, self.done, self.total)
