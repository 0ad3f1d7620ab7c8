"""Kombu's filesystem transport, made safe for a reader and a writer at once."""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    supports_fanout = False  # which needs a table in a file, also written in place

    def _put(self, queue: str, message: object, **kwargs: Any) -> None:  # type: ignore[override]
        """Kombu writes in place, and a worker that takes the file while it is empty crashes."""
        file = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}.{queue}.msg")
        partial = file.with_suffix(".partial")
        partial.write_text(dumps(message))
        partial.rename(file)


class Transport(filesystem.Transport):
    Channel = Channel
