"""Reference pictures: built-in drawings, and bitmaps that travel inside the scheme."""

import base64
import io
import re
from functools import cache
from importlib.resources import files
from xml.etree import ElementTree

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.schemes.model import Scheme

MAX_PICTURE_BYTES = 1024 * 1024
MAX_PICTURE_SIDE = 4096

_FOLDER = files("acumark.schemes") / "pictures"
_DATA_URL = re.compile(r"data:image/(png|jpeg|webp);base64,([A-Za-z0-9+/]+={0,2})")


@cache
def picture_names() -> tuple[str, ...]:
    return tuple(sorted(file.name[:-4] for file in _FOLDER.iterdir() if file.name.endswith(".svg")))


def picture_url(scheme: Scheme) -> str | None:
    """The reference picture as a data URL, ready for an `img` element."""
    if scheme.picture in picture_names():
        drawing = (_FOLDER / f"{scheme.picture}.svg").read_bytes()
        return f"data:image/svg+xml;base64,{base64.b64encode(drawing).decode()}"
    return scheme.picture


def picture_size(scheme: Scheme) -> tuple[int, int] | None:
    if scheme.picture in picture_names():
        drawing = ElementTree.fromstring((_FOLDER / f"{scheme.picture}.svg").read_bytes())
        return int(drawing.attrib["width"]), int(drawing.attrib["height"])
    found = _DATA_URL.fullmatch(scheme.picture or "")
    return _size(found[2], found[1].upper()) if found else None


def check_picture(picture: str) -> None:
    """Paths and addresses would be fetched by whoever opens the scheme, and SVG can hold scripts."""
    if picture in picture_names():
        return
    found = _DATA_URL.fullmatch(picture)
    if not found:
        raise Refusal(
            _("The picture must be a PNG, JPEG or WebP data URL, or one of: {names}.").format(
                names=", ".join(picture_names())
            )
        )
    if len(found[2].rstrip("=")) * 3 // 4 > MAX_PICTURE_BYTES:
        raise Refusal(_("The picture is larger than {limit} MB.").format(limit=MAX_PICTURE_BYTES >> 20))
    if max(_size(found[2], found[1].upper())) > MAX_PICTURE_SIDE:
        raise Refusal(_("The picture is over {limit} pixels wide or high.").format(limit=MAX_PICTURE_SIDE))


def _size(encoded: str, kind: str) -> tuple[int, int]:
    from PIL import Image  # Most schemes hold no bitmap, so most commands need not load Pillow.

    try:
        with Image.open(io.BytesIO(base64.b64decode(encoded)), formats=[kind]) as image:
            image.verify()
            return image.size
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise Refusal(_("The picture is not a readable {kind} image.").format(kind=kind)) from error
