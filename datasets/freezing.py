"""A release's items and checksum. What is slow is done before the transaction, which holds up submits."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection, connections

from datasets import release_regions
from datasets.models import Release, ReleaseItem
from datasets.release_facts import Entry
from projects import companions
from projects.bulk import batches
from projects.models import Image

ITEM_FIELDS = ("name", "attributes", "split", "fold", "subject", "label", "box", "side", "mm_per_px")
IMAGE_FIELDS = ("sha256", "width", "height", "format")


class Items:
    """Rows that are ready to insert. `bulk_create` would build them while the database is locked."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        by_name = {field.name: field for field in ReleaseItem._meta.concrete_fields}
        self.fields = [by_name[name] for name in ("image", "points", "layers", *ITEM_FIELDS)]
        self.rows: list[list[Any]] = []
        database, digests = connections[connection.alias], []
        for batch in batches(entries):
            images = Image.objects.filter(pk__in={entry.content.image for entry in batch})
            about = {pk: rest for pk, *rest in images.values_list("pk", *IMAGE_FIELDS)}
            layers = companions.frozen(about)
            for content, member, place in batch:
                known = content._asdict() | place._asdict() | {"subject": member.code}
                known["layers"] = layers.get(content.image)
                row = [each.get_db_prep_save(known[each.name], database) for each in self.fields]
                self.rows.append([content.regions, *row])
                # An image that has gone belongs to someone who withdrew, and the release is then refused.
                summed = [True, *(known[name] for name in ITEM_FIELDS), *about.get(content.image, ())]
                outlines = release_regions.summed(json.loads(content.regions) if content.regions else None)
                digests.append(_digest(summed + _if_any(known["layers"]), content.points + outlines))
        self.digests = _joined(digests)

    def store(self, release: Release) -> None:
        """With the checksum."""
        names = ["release_id", "scheme_version_id", "regions", *(str(field.column) for field in self.fields)]
        table, *columns = map(connection.ops.quote_name, [ReleaseItem._meta.db_table, *names])
        query = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))})"
        with connection.cursor() as cursor:
            for rows in batches(self.rows, 5000):
                cursor.executemany(query, [[release.pk, release.scheme_version_id, *row] for row in rows])
        release.checksum = _checksum(release, self.digests)
        release.save(update_fields=["checksum"])


def recomputed_checksum(release: Release) -> str:
    """SHA-256 of what the database holds of the release now. It is `release.checksum` unless that was damaged.

    Ids, and the number, date and title that tell one release from another, stay out: equal content, equal sum.
    So do the names of images that were left out, which a withdrawal may erase.
    """
    names = [*ITEM_FIELDS, *(f"image__{name}" for name in IMAGE_FIELDS)]
    rows = release.items.values_list("scheme_version", "points", "regions", "layers", *names).iterator(500)
    digests = (
        _digest(
            [version == release.scheme_version_id, *fields, *_if_any(layers)],
            bytes(points) + release_regions.summed(regions),
        )
        for version, points, regions, layers, *fields in rows
    )
    return _checksum(release, _joined(digests))


def _if_any(layers: object) -> list[object]:
    """The sum of a plain photo does not depend on there being such a field."""
    return [layers] if layers else []


def _joined(digests: Iterable[bytes]) -> bytes:
    """Sorted, which makes the sum independent of any database's order."""
    return b"".join(sorted(digests))


def _checksum(release: Release, items: bytes) -> str:
    stored = Release.objects.values_list("scheme_version__definition", "sigmas", "facts")
    scheme, sigmas, facts = stored.get(pk=release.pk)
    unnamed = {"title": "", "linking": [""] * len(facts["linking"])}
    return _digest([scheme, sigmas, facts | unnamed], items).hex()


def _digest(fields: list[Any], data: bytes | memoryview) -> bytes:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode() + data).digest()
