"""Files in an S3 bucket. They have no public address: every byte goes through the server and its gate."""

import errno
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any, cast

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

from projects.outages import StorageUnavailable

FIRST_READ, LONGEST_READ = 2**17, 2**23
ONE_PIECE = 2**23
"""A larger file is sent in parts."""
NO_ROOM = {"XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "QuotaExceeded", "InsufficientStorage"}


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code")
        if code == "NoSuchKey":
            raise FileNotFoundError(errno.ENOENT, "No such file", name) from None
        if code in NO_ROOM:
            raise OSError(errno.ENOSPC, "The bucket is full") from error
        raise StorageUnavailable(str(error)) from error
    except (BotoCoreError, Boto3Error) as error:
        raise StorageUnavailable(str(error)) from error


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        config = Config(
            connect_timeout=3,
            read_timeout=30,
            retries={"mode": "standard", "total_max_attempts": 3},
            max_pool_connections=40,
            # Other makers' servers do not all know Amazon's newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        super().__init__(client_config=config, **options)
        self._shared: Any = None
        self._connecting = threading.Lock()

    @property
    def connection(self) -> Any:
        """One for all threads, since making it takes longer than reading many photos. Its client is thread-safe."""
        with self._connecting:
            self._shared = self._shared or super().connection
        return self._shared

    def request(self, operation: str, name: str, **arguments: object) -> Any:
        method = getattr(self.connection.meta.client, operation)
        return method(Bucket=self.bucket_name, Key=self._normalize_name(name), **arguments)

    def _open(self, name: str, mode: str = "rb") -> File:
        if mode != "rb":
            raise ValueError("A stored file is written whole, with save().")

        return File(cast(IO[bytes], _Reader(self, name)), name)

    def _save(self, name: str, content: IO[bytes]) -> str:
        content.seek(0)
        with _plain_errors(name):
            if len(start := content.read(ONE_PIECE)) == ONE_PIECE:
                return str(super()._save(name, content))
            self.request("put_object", name, Body=start)
        return name

    def exists(self, name: str) -> bool:
        with _plain_errors(name):
            return bool(super().exists(name))

    def delete(self, name: str) -> None:
        with _plain_errors(name):
            super().delete(name)

    def size(self, name: str) -> int:
        with _plain_errors(name):
            return int(super().size(name))

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with _plain_errors(name):
            return super().listdir(name)

    def discard_partial_files(self, before: datetime) -> None:
        """The parts of uploads whose process died. No listing shows them, yet they take space."""
        client, prefix = self.connection.meta.client, f"{self.location}/" if self.location else ""
        with _plain_errors(prefix):
            for upload in client.list_multipart_uploads(Bucket=self.bucket_name).get("Uploads", []):
                if upload["Key"].startswith(f"{prefix}projects/") and upload["Initiated"] < before:
                    name = upload["Key"].removeprefix(prefix)
                    self.request("abort_multipart_upload", name, UploadId=upload["UploadId"])


class _Reader(io.BufferedIOBase):
    """Fetches ranges as they are read, where django-storages would download all of a zip for one member."""

    mode = "rb"

    def __init__(self, storage: BucketStorage, name: str) -> None:
        self._storage, self._name = storage, name
        self._at = self._start = self.size = 0
        self._held, self._ahead = b"", FIRST_READ
        self._fetch(FIRST_READ)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (at := offset + (0, self._at, self.size)[whence]) < 0:
            raise OSError(errno.EINVAL, "Invalid argument")
        self._at = at
        return at

    def read(self, size: int | None = -1) -> bytes:
        end = self.size if size is None or size < 0 else min(self._at + size, self.size)
        pieces = []
        while self._at < end:
            gap = self._at - self._start - len(self._held)
            if gap >= 0 or self._at < self._start:
                # Reading on, or nearly, makes the ranges grow. A jump starts small again.
                self._ahead = min(2 * self._ahead, LONGEST_READ) if 0 <= gap < FIRST_READ else FIRST_READ
                self._fetch(max(end - self._at, self._ahead))
            pieces.append(self._held[self._at - self._start : end - self._start])
            self._at += len(pieces[-1])
        return b"".join(pieces)

    def read1(self, size: int | None = -1) -> bytes:
        return self.read(size)

    def _fetch(self, count: int) -> None:
        with _plain_errors(self._name):
            try:
                span = f"bytes={self._at}-{self._at + count - 1}"
                answer = self._storage.request("get_object", self._name, Range=span)
            except ClientError as error:
                if self._at == 0 and error.response.get("Error", {}).get("Code") == "InvalidRange":
                    return  # an empty file has no range at all
                raise
            self._start, self._held = self._at, answer["Body"].read()
        if "ContentRange" in answer:
            self.size = int(answer["ContentRange"].rpartition("/")[2])
        else:  # the server sent the whole file
            self._start, self.size = 0, len(self._held)
