"""The backup file: a plain tar, which ends in a list of its members' checksums.

Headers are made and parsed one by one, since `TarFile` remembers every member, and would read links
and extended headers of any size.
"""

import hashlib
import io
import os
import re
import sqlite3
import stat
import tarfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from django.utils.translation import gettext as _

from acumark.errors import Refusal
from datasets.backups.working import in_parallel, scratch_table
from projects.jobs.progress import Progress

FORMAT = 1
FIRST, LAST = "ACUMARK-BACKUP", "SHA256SUMS"
"""The first member holds the format's number, in this format and in every later one."""
BLOCK, PIECE = tarfile.BLOCKSIZE, 2**20
END = bytes(2 * BLOCK)
SAFE_NAME = re.compile(r"(?!.*(^|/)\.{0,2}(/|$))[^\\\x00-\x1f\ud800-\udfff]+")
"""Relative, and with no `..` in it."""


class Damaged(Refusal):
    def __init__(self, detail: str) -> None:
        super().__init__(_("The backup is damaged: {detail}").format(detail=detail))


class Writer:
    def __init__(self, file: IO[bytes], sums: IO[bytes]) -> None:
        """`sums` is an empty file, in which the checksums wait."""
        self.file, self.sums, self.began = file, sums, int(time.time())
        self.add_bytes(FIRST, b"%d\n" % FORMAT)

    def add_bytes(self, name: str, data: bytes) -> None:
        self.add(name, io.BytesIO(data), len(data))

    def add(self, name: str, source: IO[bytes], size: int) -> str:
        """Returns the SHA-256 of what was written."""
        digest = self._write(name, source, size)
        self.sums.write(f"{digest}  {name}\n".encode())
        return digest

    def finish(self) -> None:
        size = self.sums.tell()
        self.sums.seek(0)
        self._write(LAST, self.sums, size)
        self.file.write(END)

    def _write(self, name: str, source: IO[bytes], size: int) -> str:
        header = tarfile.TarInfo(name)
        header.size, header.mode, header.mtime = size, 0o600, self.began
        # Each fits one block: the first allows a long name, and the second a size past 8 GB.
        self.file.write(header.tobuf(tarfile.USTAR_FORMAT if size < 8**11 else tarfile.GNU_FORMAT, "utf-8"))
        digest, left = hashlib.sha256(), size
        while left:
            if not (piece := source.read(min(left, PIECE))):
                raise Refusal(_("{name} changed while it was being read.").format(name=name))
            digest.update(piece)
            self.file.write(piece)
            left -= len(piece)
        self.file.write(bytes(-size % BLOCK))
        return digest.hexdigest()


class Member(NamedTuple):
    name: str
    start: int
    size: int


class Reader:
    def __init__(self, handle: int, index: sqlite3.Connection) -> None:
        self._handle, self._index = handle, index

    def check(self, progress: Progress) -> None:
        """Refuse, unless the file is whole and every member has its checksum."""
        count = 0
        for member in self._walk():
            if not self._index.execute("INSERT OR IGNORE INTO members VALUES (?, ?, ?)", member).rowcount:
                raise Damaged(_("{name} is in it twice.").format(name=member.name))
            count += 1
        progress.begin(_("Checking the backup"), count - 1)
        if altered := in_parallel(self._if_altered, self._listed(), progress):
            raise Damaged(_("{name} does not match its checksum.").format(name=altered[0]))

    def find(self, name: str) -> Member | None:
        row = self._index.execute("SELECT * FROM members WHERE name = ?", [name]).fetchone()
        return Member(*row) if row else None

    def open(self, member: Member) -> io.BufferedReader:
        """Any thread may call this."""
        return io.BufferedReader(_Window(self._handle, member))

    def read(self, name: str, limit: int) -> bytes:
        member = self.find(name)
        if member is None or member.size > limit:
            message = _("{name} is missing or too large (over {limit} MB).")
            raise Damaged(message.format(name=name, limit=limit >> 20))
        return os.pread(self._handle, member.size, member.start)

    def _walk(self) -> Iterator[Member]:
        length, member = os.fstat(self._handle).st_size, self._first()
        while True:
            yield member
            position = member.start + member.size + -member.size % BLOCK
            if position + len(END) > length:
                raise Damaged(_("it ends too early. Was it copied in full?"))
            if member.name == LAST:
                if position + len(END) != length or os.pread(self._handle, len(END), position) != END:
                    raise Damaged(_("something follows its checksums."))
                return
            member = self._member_at(position)

    def _first(self) -> Member:
        try:
            member = self._member_at(0)
        except Damaged:
            member = Member("", 0, 0)
        number = os.pread(self._handle, min(member.size, 9), member.start).strip()
        if member.name != FIRST or not number.isdigit():
            raise Refusal(_("This file is not a backup made by `acumark backup`."))
        if int(number) > FORMAT:
            message = _(
                "This backup is from a newer version of Acumark (its format is {number}). Upgrade first."
            )
            raise Refusal(message.format(number=int(number)))
        return member

    def _member_at(self, position: int) -> Member:
        try:
            header = tarfile.TarInfo.frombuf(
                os.pread(self._handle, BLOCK, position), "utf-8", "surrogateescape"
            )
        except tarfile.HeaderError as error:
            raise Damaged(_("byte {position} begins no entry.").format(position=position)) from error
        if (
            header.type != tarfile.REGTYPE
            or not 0 <= header.size < 2**60
            or not SAFE_NAME.fullmatch(header.name)
        ):
            raise Damaged(_("{name} is not a plain file with a safe name.").format(name=ascii(header.name)))
        return Member(header.name, position + BLOCK, header.size)

    def _listed(self) -> Iterator[tuple[Member, bytes]]:
        """Each member with its line of the list, which is in the same order."""
        query = "SELECT * FROM members WHERE name {} ? ORDER BY rowid"
        with self.open(Member(*self._index.execute(query.format("="), [LAST]).fetchone())) as lines:
            for row in self._index.execute(query.format("!="), [LAST]):
                yield Member(*row), lines.readline(BLOCK)
            if lines.read(1):
                raise Damaged(_("it lacks an entry that its checksums list."))

    def _if_altered(self, listed: tuple[Member, bytes]) -> str | None:
        (name, start, size), line = listed
        digest = hashlib.sha256()
        for done in range(0, size, PIECE):
            digest.update(os.pread(self._handle, min(PIECE, size - done), start + done))
        return None if line == f"{digest.hexdigest()}  {name}\n".encode() else name


class _Window(io.RawIOBase):
    """One member, as a file of its own."""

    def __init__(self, handle: int, member: Member) -> None:
        self._handle, self._start, self._size, self._position = handle, member.start, member.size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = max(min(len(buffer), self._size - self._position), 0)
        data = os.pread(self._handle, wanted, self._start + self._position)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


@contextmanager
def checked(path: Path, progress: Progress) -> Iterator[Reader]:
    if not stat.S_ISREG(path.stat().st_mode):
        raise Refusal(_("{name} is not a file.").format(name=path))
    index = scratch_table("members (name TEXT UNIQUE, start, size)")
    with closing(index), path.open("rb") as file:
        reader = Reader(file.fileno(), index)
        reader.check(progress)
        yield reader
