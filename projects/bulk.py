"""Working on many rows at once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from django.db import connection, transaction
from django.db.models import Model

T = TypeVar("T")

BATCH = 500
"""Small enough for a list of ids in one query, and for a write that holds up nobody's submit."""


def batches(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def update_rows(rows: Sequence[Model], field_names: Sequence[str]) -> None:
    """Like `bulk_update`, which spends a millisecond a row on building its CASE expression."""
    if not rows:
        return
    meta, quote = rows[0]._meta, connection.ops.quote_name
    fields = [field for field in meta.concrete_fields if field.name in field_names]
    columns = ", ".join(f"{quote(str(field.column))} = %s" for field in fields)
    values = [
        [field.get_db_prep_save(getattr(row, field.attname), connection) for field in (*fields, meta.pk)]
        for row in rows
    ]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {quote(meta.db_table)} SET {columns} WHERE {quote(str(meta.pk.column))} = %s", values
        )


def lock_rows(model: type[Model], ids: Iterable[object]) -> None:
    """Until the transaction ends. In the order of their ids, or two such calls could deadlock."""
    if connection.features.has_select_for_update:  # SQLite has one writer at a time anyway
        rows = model._default_manager.select_for_update(no_key=True).filter(pk__in=ids)
        list(rows.order_by("pk").values("pk"))
