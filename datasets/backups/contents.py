"""What lies in a backup: stored files, each table's rows in compressed parts, and a manifest."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db.migrations.loader import MigrationLoader
from django.utils.translation import gettext as _
from rest_framework import serializers

from acumark.errors import Refusal
from datasets.backups import archive
from datasets.backups.archive import Damaged
from projects.jobs.progress import Progress
from projects.serving import schema

MANIFEST, FILES = "manifest.json", "files/"
PART_BYTES = 2**21
MAX_PART_BYTES = 2**27
MAX_MANIFEST_BYTES = 2**23


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: int
    parts: int
    last_id: int


@dataclass(frozen=True)
class Manifest:
    version: str
    created: str
    """The moment of the snapshot."""
    engine: str
    secret_key: str
    migrations: list[schema.Key]
    tables: list[Table]
    files: int
    faults: list[dict[str, str]]
    """The files that were missing or altered in the instance."""

    def summary(self) -> dict[str, Any]:
        facts = {name: getattr(self, name) for name in ("version", "created", "engine", "files")}
        return facts | {"rows": sum(table.rows for table in self.tables)}


class _TableShape(serializers.Serializer[Any]):
    name = serializers.CharField()
    columns = serializers.ListField(child=serializers.CharField())
    rows = serializers.IntegerField(min_value=0)
    parts = serializers.IntegerField(min_value=0)
    last_id = serializers.IntegerField(min_value=0, max_value=2**63 - 1)


class _FaultShape(serializers.Serializer[Any]):
    file = serializers.CharField()
    cause = serializers.CharField()


class _ManifestShape(serializers.Serializer[Any]):
    version = serializers.CharField()
    created = serializers.CharField()
    engine = serializers.CharField()
    secret_key = serializers.CharField()
    migrations = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField(), min_length=2, max_length=2), min_length=1
    )
    tables = _TableShape(many=True)
    files = serializers.IntegerField(min_value=0)
    faults = _FaultShape(many=True)


def write_rows(writer: archive.Writer, table: str, lines: Iterable[bytes]) -> tuple[int, int]:
    """Returns how many rows and parts there are."""
    rows = parts = 0
    for part in _parts(lines):
        if len(part) > MAX_PART_BYTES:
            raise Refusal(_("A row of {table} is too large for a backup.").format(table=table))
        writer.add_bytes(_part_name(table, parts), gzip.compress(part, 1, mtime=0))
        rows, parts = rows + part.count(b"\n"), parts + 1
    return rows, parts


def write_manifest(writer: archive.Writer, manifest: Manifest) -> None:
    writer.add_bytes(MANIFEST, json.dumps(asdict(manifest), indent=1).encode())


def read_rows(reader: archive.Reader, table: Table) -> Iterator[list[Any]]:
    for part in _read_parts(reader, table):
        for line in part.splitlines():
            if not isinstance(row := json.loads(line), list) or len(row) != len(table.columns):
                raise ValueError(_("a row has the wrong number of values"))
            yield row


@contextmanager
def opened(file: Path, progress: Progress) -> Iterator[tuple[archive.Reader, Manifest]]:
    """Every byte has been checked by the time that this yields."""
    with archive.checked(file, progress) as reader:
        manifest = _read_manifest(reader)
        _check_migrations(set(manifest.migrations))
        for table in progress.track(manifest.tables, _("Checking its tables"), len(manifest.tables)):
            if sum(part.count(b"\n") for part in _read_parts(reader, table)) != table.rows:
                raise Damaged(_("{name} has the wrong number of rows.").format(name=table.name))
        yield reader, manifest


def _check_migrations(applied: set[schema.Key]) -> None:
    loader = MigrationLoader(None)
    schema.check_known(loader, applied, _("This backup"))
    chosen = {
        key
        for key, migration in loader.graph.nodes.items()
        if migration and schema.is_among(migration, applied)
    }
    needed = {earlier for key in chosen for earlier in loader.graph.forwards_plan(key)}
    if needed != chosen or ("projects", "0001_initial") not in chosen:
        raise Damaged(_("its list of migrations has gaps."))


def _parts(lines: Iterable[bytes]) -> Iterator[bytes]:
    part = bytearray()
    for line in lines:
        part += line
        if len(part) >= PART_BYTES:
            yield bytes(part)
            part.clear()
    if part:
        yield bytes(part)


def _part_name(table: str, number: int) -> str:
    return f"tables/{table}/{number:06}.jsonl.gz"


def _read_parts(reader: archive.Reader, table: Table) -> Iterator[bytes]:
    for number in range(table.parts):
        name, stream = _part_name(table.name, number), zlib.decompressobj(16 + zlib.MAX_WBITS)
        try:
            part = stream.decompress(reader.read(name, MAX_PART_BYTES), MAX_PART_BYTES + 1)
        except zlib.error as error:
            raise Damaged(_("{name} cannot be read.").format(name=name)) from error
        if not stream.eof:
            message = _("{name} is cut short or too large (over {limit} MB).")
            raise Damaged(message.format(name=name, limit=MAX_PART_BYTES >> 20))
        yield part


def _read_manifest(reader: archive.Reader) -> Manifest:
    try:
        shape = _ManifestShape(data=json.loads(reader.read(MANIFEST, MAX_MANIFEST_BYTES)))
        shape.is_valid(raise_exception=True)
        datetime.fromisoformat(shape.validated_data["created"])
    except (ValueError, RecursionError, serializers.ValidationError) as error:
        raise Damaged(_("{name} cannot be read.").format(name=MANIFEST)) from error
    facts = shape.validated_data
    facts["migrations"] = [tuple(key) for key in facts["migrations"]]
    facts["tables"] = [Table(**table) for table in facts["tables"]]
    return Manifest(**facts)
