"""A zip that stays on the server. Its directory is read here, so the server only ever copies bytes."""

import io
import struct
import time
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import httpx

from acumark.client import connection
from acumark.client.errors import ClientError
from acumark.i18n import gettext as _
from acumark.spans import MAX_BYTES, MAX_SPANS, SIZE_HEADER, Span

LOCAL_HEADER = struct.Struct("<26xHH")
"""It ends with the lengths of the name and the extra field, after which the data begin."""
BLOCK = 2**20
TAIL = 256


class Entry(NamedTuple):
    start: int
    end: int
    """Where the next begins."""
    packed_size: int
    size: int
    deflated: bool


def damaged(name: str) -> ClientError:
    return ClientError(_("The server's copy of {name} is damaged. Tell its operator.").format(name=name))


class Archive:
    def __init__(self, server: connection.Connection, export_id: int) -> None:
        self._server, self._path = server, f"exports/{export_id}/spans/"
        self.size = self.received = 0

    def entries(self) -> dict[str, Entry]:
        try:
            with ZipFile(_RemoteFile(self)) as archive:
                listed = sorted(archive.infolist(), key=lambda info: info.header_offset)
                ends = [*(info.header_offset for info in listed[1:]), archive.start_dir]
        except (BadZipFile, NotImplementedError, ValueError):
            raise damaged(_("the export")) from None
        return {
            info.orig_filename: Entry(
                info.header_offset, end, info.compress_size, info.file_size, info.compress_type != ZIP_STORED
            )
            for info, end in zip(listed, ends, strict=False)
            if info.compress_type in (ZIP_STORED, ZIP_DEFLATED)
        }

    def packed(self, entries: list[Entry]) -> Iterator[Iterator[bytes]]:
        """Each entry's data as they are stored. Entries must be in order, and each read to its end."""
        stream = _Stream(self.stream((entry.start, entry.end) for entry in entries))
        for entry in entries:
            skipped = sum(LOCAL_HEADER.unpack(stream.take(LOCAL_HEADER.size)))
            stream.take(skipped)
            yield stream.chunks(entry.packed_size)
            stream.take(entry.end - entry.start - LOCAL_HEADER.size - skipped - entry.packed_size)
        stream.finish()

    def rest(self, entry: Entry, done: int) -> Iterator[bytes]:
        """An entry's stored data, but for the first `done` bytes."""
        header = self.read(entry.start, entry.start + LOCAL_HEADER.size)
        start = entry.start + LOCAL_HEADER.size + sum(LOCAL_HEADER.unpack(header))
        return self.stream([(start + done, start + entry.packed_size)])

    def read(self, start: int, end: int) -> bytes:
        return b"".join(self.stream([(start, end)]))

    def measure(self) -> int:
        answer = self._server.send("POST", self._path, safe=True, json={"spans": []})
        if not answer.headers.get(SIZE_HEADER, "").isdecimal():
            raise self._server.stranger(answer.status_code)
        self.size = int(answer.headers[SIZE_HEADER])
        return self.size

    def stream(self, spans: Iterable[Span]) -> Iterator[bytes]:
        for batch in batches(spans):
            yield from self._fetch(batch)

    def _fetch(self, spans: list[Span]) -> Iterator[bytes]:
        """After a lost connection, it goes on from the byte at which it stopped."""
        pauses = iter(connection.PAUSES)
        while spans:
            answer = self._server.send("POST", self._path, safe=True, stream=True, json={"spans": spans})
            before = self.received
            failure = self._server.stranger(answer.status_code)
            try:
                for chunk in answer.iter_bytes():
                    self.received += len(chunk)
                    yield chunk
            except httpx.RequestError as error:
                failure = self._server.lost(error)
            finally:
                answer.close()
            spans = after(spans, self.received - before)
            if self.received > before:
                pauses = iter(connection.PAUSES)
            if spans:
                if (pause := next(pauses, None)) is None:
                    raise failure
                time.sleep(pause)


def batches(spans: Iterable[Span]) -> Iterator[list[Span]]:
    """The same bytes in as few requests as the server's limits allow."""
    batch: list[Span] = []
    room = MAX_BYTES
    for start, end in spans:
        while start < end:
            if not room or len(batch) == MAX_SPANS:
                yield batch
                batch, room = [], MAX_BYTES
            stop = min(end, start + room)
            batch.append((batch.pop()[0] if batch and batch[-1][1] == start else start, stop))
            room, start = room - (stop - start), stop
    if batch:
        yield batch


def after(spans: list[Span], count: int) -> list[Span]:
    for at, (start, end) in enumerate(spans):
        if count < end - start:
            return [(start + count, end), *spans[at + 1 :]]
        count -= end - start
    return []


def unpacked(entry: Entry, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """It stops short at damage, or past the stated size, which the checksum then shows."""
    if not entry.deflated:
        yield from chunks
        return
    inflater, left = zlib.decompressobj(-zlib.MAX_WBITS), entry.size
    for chunk in chunks:
        try:
            while left >= 0 and (block := inflater.decompress(chunk, BLOCK)):
                yield block
                chunk, left = inflater.unconsumed_tail, left - len(block)
        except zlib.error:
            left = -1


class _Stream:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._held, self._at = chunks, b"", 0

    def chunks(self, count: int) -> Iterator[bytes]:
        while count > 0:
            if self._at == len(self._held):
                self._held, self._at = next(self._chunks, b""), 0
                if not self._held:
                    raise damaged(_("the export"))
            chunk = self._held[self._at : self._at + count]
            self._at, count = self._at + len(chunk), count - len(chunk)
            yield chunk

    def take(self, count: int) -> bytes:
        return b"".join(self.chunks(count)) if count else b""

    def finish(self) -> None:
        """Reading past the last byte frees the connection for the next request."""
        next(self._chunks, None)


class _RemoteFile(io.RawIOBase):
    """Enough of a file for zipfile to read the directory. Its several looks at the end cost one request."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._size, self._at = archive, archive.measure(), 0
        self._tail_start = max(0, self._size - TAIL)
        self._tail = archive.read(self._tail_start, self._size)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def read(self, size: int = -1) -> bytes:
        start, end = self._at, self._size if size < 0 else min(self._at + size, self._size)
        self._at = max(start, end)
        if start >= self._tail_start:
            return self._tail[start - self._tail_start : end - self._tail_start]
        return self._archive.read(start, end)
