import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from errno import EINVAL
from pathlib import Path
from typing import IO, Any

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.utils.translation import gettext as _

from acumark.errors import Refusal


class AtomicStorage(FileSystemStorage):
    """A file appears whole or not at all, and is on the disk once saved. Saving again replaces it."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: IO[Any]) -> str:
        path = Path(self.path(name))
        make_folder(path.parent)
        with atomic_file(path) as file:
            content.seek(0)
            shutil.copyfileobj(content, file, 2**20)
        return name


def read(path: str) -> bytes:
    with default_storage.open(path) as file:
        return file.read()


def read_checked(path: str, sha256: str) -> bytes:
    """Of an image or a map. A damaged one would go out under a release's checksum."""
    data = read(path)
    if hashlib.sha256(data).hexdigest() != sha256:
        message = _("The stored image {path} is damaged. `acumark verify` names it and any others.")
        raise Refusal(message.format(path=path))
    return data


def new_path(project_id: int, folder: str, suffix: str = "") -> str:
    """In the project's folder, under a name that was never used."""
    return f"projects/{project_id}/{folder}/{uuid.uuid4().hex}{suffix}"


def write(path: str, data: bytes) -> None:
    default_storage.save(path, ContentFile(data))


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read. It takes its name once all of it would survive a power cut."""
    handle, partial = tempfile.mkstemp(dir=path.parent, suffix=".partial")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(handle)
        Path(partial).replace(path)
    except BaseException:
        Path(partial).unlink(missing_ok=True)
        raise
    sync_folder(path.parent)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    """A new name is on the disk only once its folder is."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    except OSError as error:
        if error.errno != EINVAL:  # some network file systems have no such call
            raise
    finally:
        os.close(handle)
