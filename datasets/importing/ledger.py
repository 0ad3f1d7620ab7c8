"""The images that an import knows of: the project's, and those that it brings.

They are listed in a scratch database, so that memory does not grow with their number, and so that a dry run
can find images that it never stored.
"""

import posixpath
import re
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from django.conf import settings
from django.db.models import F, OuterRef, Subquery
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce

from acumark import images
from acumark.formats import dicom, folders
from datasets.importing.files import File, clean_name
from projects.models import ImageName, Project
from projects.models.images import OPAQUE_LENGTH, opaque_name

_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE images (sha256 TEXT PRIMARY KEY, width INT, height INT, format TEXT) WITHOUT ROWID;
CREATE TABLE taken (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE names (name TEXT, sha256 TEXT, video TEXT, place TEXT, path TEXT, key TEXT, root TEXT);
"""
_ADD_NAME = "INSERT INTO names VALUES (?, ?, ?, ?, ?, ?, ?)"
_SUFFIXES = re.compile(f"({'|'.join(map(re.escape, images.SUFFIXES | dicom.SUFFIXES))}){{1,2}}$")


class Named(NamedTuple):
    """An image under one of its names."""

    name: str
    sha256: str
    size: tuple[int, int]
    format: str
    is_fresh: bool
    """It came with this import."""
    root: str = ""
    """The name of the imported folder."""

    @property
    def path(self) -> str:
        return posixpath.join(self.root, self.name)

    @property
    def folders(self) -> tuple[str, ...]:
        return folders_of(self.name, self.root)


@contextmanager
def opened(project: Project, opaque_names: bool = False) -> Iterator["Ledger"]:
    with tempfile.TemporaryDirectory(dir=settings.HOME / "tmp") as folder:
        scratch = sqlite3.connect(Path(folder, "ledger"), check_same_thread=False)
        with closing(scratch):
            yield Ledger(project, scratch, opaque_names)


class Ledger:
    def __init__(self, project: Project, scratch: sqlite3.Connection, opaque_names: bool) -> None:
        self._opaque_names = opaque_names
        self._project, self._db, self._lock = project, scratch, threading.Lock()
        scratch.executescript(_TABLES)
        for row in project.images.values_list("sha256", "name", "width", "height", "format").iterator():
            self.add_image(*row)

    def has(self, sha256: str) -> bool:
        """Safe to ask from many threads."""
        with self._lock:
            return bool(self._db.execute("SELECT 1 FROM images WHERE sha256 = ?", [sha256]).fetchall())

    def add_image(self, sha256: str, name: str, width: int, height: int, image_format: str) -> str:
        """Gives its name. Two images never share one, not even in another letter case, so both can be exported."""
        self._db.execute("INSERT INTO images VALUES (?, ?, ?, ?)", [sha256, width, height, image_format])
        if not self._take(images.export_name(name, image_format)):
            path = PurePosixPath(name)
            name = str(path.with_stem(f"{path.stem}-{sha256[:10]}"))
            self._take(images.export_name(name, image_format))
        return name

    def add_file(self, file: File, sha256: str) -> None:
        self._db.execute(
            _ADD_NAME, _row(file.name, sha256, file.root, file.video or None, self.place_of(file))
        )

    @staticmethod
    def place_of(file: File) -> str:
        return folded(clean_name(f"{file.origin}/{file.name}"))

    def every_name(self) -> Iterator[tuple[Named, str | None]]:
        """With the full path of those that came with this import."""
        query = (
            "SELECT name, sha256, width, height, format, place, root FROM names JOIN images USING (sha256)"
        )
        for name, sha256, width, height, kind, place, root in self._searchable.execute(query):
            yield Named(name, sha256, (width, height), kind, place is not None, root), place

    def fresh(self) -> Iterator[tuple[str, str, str | None, str]]:
        """Hash, name, video and root of this import's files, those with the same bytes together."""
        return self._db.execute(
            "SELECT sha256, name, video, root FROM names WHERE place NOT NULL ORDER BY sha256, rowid"
        )

    def roots_with_subfolders(self) -> set[str]:
        rows = self._db.execute("SELECT DISTINCT root FROM names WHERE place NOT NULL AND name LIKE '%/%'")
        return {root for (root,) in rows}

    def holds_photos(self, folder: str) -> bool:
        """`folder` is as `folders.telling` gives it."""
        return folder in self._folders

    @cached_property
    def _folders(self) -> set[str]:
        rows = self._searchable.execute("SELECT name, root FROM names")
        return {folder for name, root in rows for folder in folders_of(name, root)}

    def at_place(self, place: str) -> list[Named]:
        """This import's images at a full path, whatever their suffix and letter case."""
        return self._named("place = ?", folded(place))

    def at_path(self, name: str) -> list[Named]:
        return self._named("path = ?", folded(name))

    def called(self, name: str) -> list[Named]:
        """The images whose file name is more or less this one's."""
        return self._named("key = ?", _key(name))

    def ending_alike(self, name: str) -> list[Named]:
        """The images whose path ends in this one or is its end, or which a model team knows by this name."""
        key, path = _key(name), f"/{folded(name)}"
        ends = "(substr('/' || path, -length(?)) = ? OR substr(?, -length(path) - 1) = '/' || path)"
        found = self._named(f"key = ? AND {ends}", key, path, path, path)
        if len(key) == OPAQUE_LENGTH and not found:
            by_hash = self._db.execute("SELECT * FROM images WHERE sha256 BETWEEN ? AND ?", [key, f"{key}g"])
            found = [
                Named(opaque_name(sha256, name), sha256, (width, height), image_format, False)
                for sha256, width, height, image_format in by_hash
            ]
        return found

    def frames_of(self, video: str) -> list[str]:
        return [
            row[0] for row in self._searchable.execute("SELECT sha256 FROM names WHERE video = ?", [video])
        ]

    @cached_property
    def videos(self) -> list[str]:
        return [
            row[0]
            for row in self._searchable.execute("SELECT DISTINCT video FROM names WHERE video NOT NULL")
        ]

    def _take(self, name: str) -> bool:
        return bool(self._db.execute("INSERT OR IGNORE INTO taken VALUES (?)", [name.casefold()]).rowcount)

    def _named(self, condition: str, *values: str) -> list[Named]:
        columns = "name, sha256, width, height, format, place NOT NULL, root"
        rows = self._searchable.execute(
            f"SELECT {columns} FROM names JOIN images USING (sha256) WHERE {condition}", values
        )
        return [
            Named(name, sha, (w, h), kind, bool(fresh), root) for name, sha, w, h, kind, fresh, root in rows
        ]

    @cached_property
    def _searchable(self) -> sqlite3.Connection:
        """With the project's names too. An import of photos alone never needs them."""
        if self._opaque_names:
            return self._db
        first_root = Subquery(
            ImageName.objects.filter(image=OuterRef("pk")).order_by("pk").values("folder")[:1]
        )
        source = Coalesce(KT("attributes__video"), KT("attributes__file"))
        own = self._project.images.values_list("name", "sha256", first_root, "frame", source)
        aliases = ImageName.objects.filter(image__project=self._project).exclude(name=F("image__name"))
        # A DICOM file's other names stand for its frames too.
        others = aliases.values_list("name", "image__sha256", "folder", "image__frame", "image__slice")
        for rows in (
            (
                _row(name, sha256, root or "", None if frame is None else str(video))
                for name, sha256, root, frame, video in own.iterator()
            ),
            (
                _row(name, sha256, root, None if None in (frame, scan) else dicom.file_name(name))
                for name, sha256, root, frame, scan in others.iterator()
            ),
        ):
            self._db.executemany(_ADD_NAME, rows)
        for column in ("video", "place", "path", "key"):
            self._db.execute(f"CREATE INDEX by_{column} ON names ({column})")
        return self._db


def folders_of(name: str, root: str) -> tuple[str, ...]:
    """The telling folders in a file's name, or failing them, the imported folder."""
    return folders.telling(name.rpartition("/")[0]) or folders.telling(root)


def folded(name: str) -> str:
    return _SUFFIXES.sub("", name.casefold())


def _key(name: str) -> str:
    """Tools that take uploads replace a name's spaces and drop its punctuation."""
    return re.sub(r"[^-\w.]", "", folded(name).rpartition("/")[2].replace(" ", "_"))


def _row(
    name: str, sha256: str, root: str, video: str | None = None, place: str | None = None
) -> tuple[str | None, ...]:
    return name, sha256, video, place, folded(name), _key(name), root
