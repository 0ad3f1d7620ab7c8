"""The pictures that a browser gets: upright, in 8 bits, and without the original's tags."""

import hashlib
from collections.abc import Callable
from enum import StrEnum, auto

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse
from django.utils.cache import get_conditional_response
from django.utils.http import quote_etag

from acumark import images
from projects import storage
from projects.models import Image


class Size(StrEnum):
    THUMBNAIL = auto()
    PREVIEW = auto()
    FULL = auto()


LONGEST_SIDE = {Size.THUMBNAIL: 400, Size.PREVIEW: 1600}


def jpeg(image: Image, size: Size) -> bytes:
    if size == Size.FULL or max(image.width, image.height) <= LONGEST_SIDE[size]:
        return images.without_metadata(storage.read(image.path), "JPEG")
    path = f"{image.path}.{size}.jpg"
    if default_storage.exists(path):
        return storage.read(path)
    picture = images.decode(storage.read(image.path), LONGEST_SIDE[size]).picture
    data = images.encode(picture, "JPEG", quality=85, subsampling=2)
    storage.write(path, data)
    return data


def response(request: HttpRequest, image: Image, size: Size) -> HttpResponse:
    return revalidated(request, image.sha256, lambda: HttpResponse(jpeg(image, size), "image/jpeg"))


def revalidated(request: HttpRequest, content: str, make: Callable[[], HttpResponse]) -> HttpResponse:
    """The browser may keep the answer, but must ask, and so pass the permission check, for each use."""
    # From the address and the content: a tag of the content alone would give a hidden repeat away.
    tag = quote_etag(hashlib.sha256(f"{request.path}{content}".encode()).hexdigest()[:20])
    answer = get_conditional_response(request, etag=tag) or make()
    answer["ETag"], answer["Cache-Control"] = tag, "private, no-cache"
    return answer
