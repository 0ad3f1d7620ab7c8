"""Storing the values that lie over an image, and giving them to a browser."""

import gzip
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.cache import get_conditional_response
from django.utils.http import quote_etag

from acumark import rasters
from projects import storage
from projects.bulk import BATCH, batches
from projects.models import Companion, Image

Kind = Companion.Kind
CONTENT = ("sha256", "scale", "offset", "hole", "facts")


def prepare(
    project_id: int, kind: str, raster: rasters.Raster, facts: Mapping[str, Any], image_id: int | None = None
) -> Companion:
    """Write the file, and give a row for `attach`, whose image can be set later. It asks no database."""
    data, suffix = rasters.write_values(raster.values)
    sha256 = hashlib.sha256(data).hexdigest()
    path = f"projects/{project_id}/companions/{sha256[:2]}/{sha256}{suffix}"
    storage.write(path, data)
    meaning = {"scale": raster.scale, "offset": raster.offset, "hole": raster.hole, "facts": dict(facts)}
    return Companion(image_id=image_id, kind=kind, file=path, sha256=sha256, **meaning)


def content(companion: Companion) -> dict[str, Any]:
    return {name: getattr(companion, name) for name in CONTENT}


@transaction.atomic
def attach(rows: Sequence[Companion]) -> list[Companion]:
    """Make each its image's companion of that kind, and give those that changed something."""
    changed = []
    for batch in batches(rows, BATCH):
        images = {row.image_id for row in batch}
        list(Image.objects.filter(pk__in=images).select_for_update(no_key=True).order_by("pk").values("pk"))
        held = {(row.image_id, row.kind): row for row in current(images)}
        latest = {(row.image_id, row.kind): row for row in batch}
        new = {
            key: row for key, row in latest.items() if key not in held or content(held[key]) != content(row)
        }
        Companion.objects.filter(pk__in=[held[key].pk for key in new if key in held]).update(current=False)
        changed += Companion.objects.bulk_create(new.values())
        _note_layers(held | new)
    return changed


def current(images: Iterable[int], kind: str = "") -> list[Companion]:
    rows = Companion.objects.filter(image__in=images, current=True)
    return list(rows.filter(kind=kind) if kind else rows)


def _note_layers(pairs: Iterable[tuple[int, str]]) -> None:
    kinds, images = defaultdict(list), defaultdict(list)
    for image, kind in sorted(pairs):
        kinds[image].append(kind)
    for image, own in kinds.items():
        images[" ".join(own)].append(image)
    for text, ids in images.items():
        Image.objects.filter(pk__in=ids).exclude(layers=text).update(layers=text)


def raster_of(companion: Companion) -> rasters.Raster:
    values = rasters.read_values(storage.read(companion.file))
    return rasters.Raster(values, companion.scale, companion.offset, companion.hole)


def layers(image: Image, route: str, *arguments: object) -> dict[str, Any]:
    """The key `layers` of a task or a case, or nothing for a plain photo. It asks no database."""
    found = [{"kind": kind, "url": reverse(route, args=[*arguments, kind])} for kind in image.layers.split()]
    return {"layers": found} if found else {}


def response(request: HttpRequest, companion: Companion) -> HttpResponse:
    """Kept and asked for again as a picture is, under a tag that gives no hidden repeat away."""
    squeezes = "gzip" in request.headers.get("Accept-Encoding", "")
    known_by = f"{request.path} {squeezes} {companion.pk} {companion.sha256}"
    tag = quote_etag(hashlib.sha256(known_by.encode()).hexdigest()[:20])
    answer = get_conditional_response(request, etag=tag)
    if answer is None:
        data = rasters.pack(raster_of(companion), companion.facts)
        answer = HttpResponse(
            gzip.compress(data, 1, mtime=0) if squeezes else data, "application/octet-stream"
        )
        if squeezes:
            answer["Content-Encoding"] = "gzip"
    answer["ETag"], answer["Cache-Control"], answer["Vary"] = tag, "private, no-cache", "Accept-Encoding"
    return answer
