import os
import shutil
import tempfile
from pathlib import Path
from typing import IO, Any

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage


class AtomicStorage(FileSystemStorage):
    """A file appears whole or not at all, and saving again under its name replaces it."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: IO[Any]) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, partial = tempfile.mkstemp(dir=path.parent, suffix=".partial")
        try:
            with os.fdopen(handle, "wb") as file:
                content.seek(0)
                shutil.copyfileobj(content, file, 2**20)
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)
        return name


def read(path: str) -> bytes:
    with default_storage.open(path) as file:
        return file.read()


def write(path: str, data: bytes) -> None:
    default_storage.save(path, ContentFile(data))
