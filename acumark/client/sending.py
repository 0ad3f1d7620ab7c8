"""Files and points on their way to the server."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from acumark.client.connection import Connection
from acumark.client.errors import ClientError
from acumark.client.pulling import Progress
from acumark.i18n import gettext as _

PathLike = str | os.PathLike[str]
Points = PathLike | Iterable[Mapping[str, object]]
"""A file, or the rows of a points table: `image`, `point`, `x`, `y` and any of its other columns."""

BATCH_FILES = 100
BATCH_BYTES = 64 * 2**20


def opened(points: Points) -> tuple[str, IO[bytes]]:
    if isinstance(points, str | os.PathLike):
        return Path(points).name, Path(points).open("rb")
    rows, text = list(points), io.StringIO()
    if not rows:
        raise ClientError(_("There are no points to send."))
    writer = csv.DictWriter(text, list(dict.fromkeys(column for row in rows for column in row)))
    writer.writeheader()
    writer.writerows({column: _cell(value) for column, value in row.items()} for row in rows)
    return "points.csv", io.BytesIO(text.getvalue().encode())


def _cell(value: object) -> object:
    """A prescription's acupoints may come as a list."""
    return ";".join(map(str, value)) if isinstance(value, list | tuple | set) else value


def upload(server: Connection, paths: Iterable[PathLike], progress: Progress) -> str:
    """Gives the upload's id. The server stores a file that is sent twice once."""
    files = [named for path in paths for named in _named_files(Path(path))]
    if not files:
        raise ClientError(_("There are no files to send."))
    fields: dict[str, str] = {}
    done = 0
    for batch in _batches(files):
        progress(_("Uploading"), done, len(files))
        with ExitStack() as stack:
            parts = [("files", (file.name, stack.enter_context(file.open("rb")))) for _name, file in batch]
            data = {"paths": [name for name, _file in batch], **fields}
            fields["upload"] = server.json("POST", "uploads/", safe=True, data=data, files=parts)["upload"]
        done += len(batch)
    return fields["upload"]


def _named_files(path: Path) -> Iterator[tuple[str, Path]]:
    """As in `acumark import`, a file's name is its path below the folder."""
    if not path.is_dir():
        yield path.name, path
        return
    for file in sorted(path.rglob("*")):
        name = file.relative_to(path)
        if file.is_file() and not any(part.startswith(".") for part in name.parts):
            yield name.as_posix(), file


def _batches(files: list[tuple[str, Path]]) -> list[list[tuple[str, Path]]]:
    batches: list[list[tuple[str, Path]]] = []
    room = 0
    for name, file in files:
        size = file.stat().st_size
        if not batches or size > room or len(batches[-1]) == BATCH_FILES:
            batches.append([])
            room = BATCH_BYTES
        batches[-1].append((name, file))
        room -= size
    return batches
