"""Any model's rows as lines of JSON, which mean the same to SQLite and to PostgreSQL."""

import base64
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.apps.registry import Apps
from django.db import connection, models
from django.db.models.functions import Cast

from projects.bulk import batches

Model = type[models.Model]

PASSING = {"datasets.export", "projects.checkpoint", "projects.chunk", "projects.worker", "sessions.session"}
"""Caches, and the state of running processes. Their rows, and the files of those, stay out of a backup."""

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|-?[\d.]+(?:e[+-]?\d+)?')
JSON_TROUBLE = re.compile(r"-0\.0\b|e\+|\\u0000|\\ud[89a-f]")


def models_of(apps: Apps) -> list[Model]:
    found = apps.get_models(include_auto_created=True)
    own = (model for model in found if model._meta.managed and not model._meta.proxy)
    return sorted(own, key=lambda model: model._meta.db_table)


def is_kept(model: Model) -> bool:
    return model._meta.label_lower not in PASSING


def columns_of(model: Model) -> dict[str, Any]:
    """Its fields by column."""
    return {str(f.column): f for f in model._meta.local_fields if f.column and not f.generated}


def dump(model: Model) -> Iterator[bytes]:
    """JSON travels as its text, which keeps the order of keys, and tells `null` from no value."""
    fields = columns_of(model).values()
    values = [
        Cast(f.name, models.TextField()) if isinstance(f, models.JSONField) else f.attname for f in fields
    ]
    encode = json.JSONEncoder(separators=(",", ":"), default=_as_text).encode
    for row in model._base_manager.order_by(model._meta.pk.attname).values_list(*values).iterator(200):
        yield encode(row).encode() + b"\n"


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def load(model: Model, columns: list[str], rows: Iterable[list[Any]], changed: Counter[str]) -> None:
    """Replace the table's rows. `changed` counts, by column, the texts that PostgreSQL cannot hold as they are."""
    quote, fields = connection.ops.quote_name, columns_of(model)
    table, names = quote(model._meta.db_table), ", ".join(map(quote, columns))
    readers = [(at, read) for at, name in enumerate(columns) if (read := _reader(fields[name], changed))]

    def prepared(row: list[Any]) -> list[Any]:
        for at, read in readers:
            if row[at] is not None:
                row[at] = read(row[at])
        return row

    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.execute(f"DELETE FROM {table}")  # what a migration put there is in the backup too
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(prepared(row))
        else:
            statement = f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(columns))})"
            for batch in batches(map(prepared, rows)):
                cursor.executemany(statement, batch)


def _reader(field: Any, changed: Counter[str]) -> Callable[[Any], Any] | None:
    """None where the value goes in as it is."""
    label, database = f"{field.model._meta.label}.{field.name}", connection.cursor().db

    def storable(text: str) -> str:
        text, count = UNSTORABLE.subn("\N{REPLACEMENT CHARACTER}", text)
        if count:
            changed[label] += 1
        return text

    while field.is_relation:
        field = field.target_field
    is_postgresql = database.vendor == "postgresql"
    if isinstance(field, models.BinaryField):
        return base64.b64decode
    if isinstance(field, models.JSONField):
        return (lambda text: _for_jsonb(text, storable)) if is_postgresql else None
    if isinstance(field, models.CharField | models.TextField):
        return storable if is_postgresql else None
    if isinstance(field, models.IntegerField | models.FloatField | models.BooleanField):
        return None
    return lambda value: field.get_db_prep_save(field.to_python(value), database)


def _for_jsonb(text: str, storable: Callable[[str], str]) -> str:
    """PostgreSQL would turn -0.0 into 0.0 and 1e+16 into an integer, and so change a release's checksum."""

    def respelt(match: re.Match[str]) -> str:
        token = match[0]
        if token.startswith('"'):
            return json.dumps(storable(json.loads(token)))
        if token == "-0.0":
            return "-1e-400"  # which it keeps, and which is read as -0.0
        return f"{float(token):.1f}" if "e+" in token else token

    return JSON_TOKEN.sub(respelt, text) if JSON_TROUBLE.search(text) else text


def last_id(model: Model) -> int:
    """The highest that was ever handed out, or 0. A deleted row's id must not come round again."""
    if model._meta.auto_field is None:
        return 0
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(query, [connection.ops.quote_name(table), model._meta.auto_field.column])
        else:
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        return cursor.fetchone()[0] or 0


def highest_id(model: Model) -> int:
    return (
        model._base_manager.aggregate(most=models.Max("pk", default=0))["most"]
        if model._meta.auto_field
        else 0
    )


def set_last_id(model: Model, last: int) -> None:
    table, last = model._meta.db_table, max(last, highest_id(model))
    if model._meta.auto_field is None or last <= 0:
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            query = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(query, [connection.ops.quote_name(table), model._meta.auto_field.column, last])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
