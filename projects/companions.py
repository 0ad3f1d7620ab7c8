"""Storing the values that lie over an image, and giving them to a browser."""

import gzip
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from acumark import rasters
from acumark.rasters.camera import Camera
from acumark.rasters.raster import Layer
from projects import renditions, storage
from projects.bulk import BATCH, batches, lock_rows
from projects.models import Companion, Image

Kind = Companion.Kind
CONTENT = ("sha256", "scale", "offset", "hole", "facts")
RELEASED = (Kind.DEPTH.value, Kind.THERMAL.value)
"""The kinds that releases freeze and exports hold."""

Frozen = dict[str, dict[str, Any]]


def prepare(
    project_id: int, kind: str, raster: rasters.Raster, facts: Mapping[str, Any], image_id: int | None = None
) -> Companion:
    """Write the file, and give a row for `attach`, whose image can be set later. It asks no database."""
    data, suffix = rasters.write_values(raster.values)
    sha256 = hashlib.sha256(data).hexdigest()
    path = _path(project_id, sha256 + suffix)
    storage.write(path, data)
    meaning = {"scale": raster.scale, "offset": raster.offset, "hole": raster.hole, "facts": dict(facts)}
    return Companion(image_id=image_id, kind=kind, file=path, sha256=sha256, **meaning)


def _path(project_id: int, name: str) -> str:
    return f"projects/{project_id}/companions/{name[:2]}/{name}"


def content(companion: Companion) -> dict[str, Any]:
    return {name: getattr(companion, name) for name in CONTENT}


@transaction.atomic
def attach(rows: Sequence[Companion]) -> list[Companion]:
    """Make each its image's companion of that kind, and give those that changed something."""
    changed = []
    for batch in batches(rows, BATCH):
        images = {row.image_id for row in batch}
        lock_rows(Image, images)
        held = {(row.image_id, row.kind): row for row in current(images)}
        latest = {(row.image_id, row.kind): row for row in batch}
        new = {
            key: row for key, row in latest.items() if key not in held or content(held[key]) != content(row)
        }
        Companion.objects.filter(pk__in=[held[key].pk for key in new if key in held]).update(current=False)
        changed += Companion.objects.bulk_create(new.values())
        _note_layers(held | new)
    return changed


def current(images: Iterable[int]) -> list[Companion]:
    return list(Companion.objects.filter(image__in=images, current=True))


def frozen(images: Iterable[int]) -> dict[int, Frozen]:
    """By image and kind, all that gives a map its meaning. It holds no id, so that it can go into a checksum."""
    found: dict[int, Frozen] = defaultdict(dict)
    for row in Companion.objects.filter(image__in=images, current=True, kind__in=RELEASED):
        meaning = {"scale": row.scale, "offset": row.offset + 0, "hole": row.hole}
        found[row.image_id][row.kind] = meaning | {
            "name": PurePosixPath(row.file).name,
            "camera": row.facts.get("camera"),
        }
    return dict(found)


def thawed(project_id: int, stored: Frozen | None) -> dict[str, Layer]:
    return {
        kind: Layer(
            partial(storage.read_checked, _path(project_id, each["name"]), PurePosixPath(each["name"]).stem),
            PurePosixPath(each["name"]).suffix,
            each["scale"],
            each["offset"],
            each["hole"],
            each["camera"] and Camera.from_dict(each["camera"]),
        )
        for kind, each in sorted((stored or {}).items())
    }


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
    squeezes = "gzip" in request.headers.get("Accept-Encoding", "")
    content = f" {squeezes} {companion.pk} {companion.sha256}"
    answer = renditions.revalidated(request, content, partial(_packed, companion, squeezes))
    answer["Vary"] = "Accept-Encoding"
    return answer


def _packed(companion: Companion, squeezes: bool) -> HttpResponse:
    data = rasters.pack(raster_of(companion), companion.facts)
    answer = HttpResponse(gzip.compress(data, 1, mtime=0) if squeezes else data, "application/octet-stream")
    if squeezes:
        answer["Content-Encoding"] = "gzip"
    return answer
