"""Taking the tags out of an image file without touching its pixels. Colour profiles stay."""

import re

_JPEG_KEPT = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
"""Within a scan, 0xFF is followed by a zero or a restart marker."""
_PNG_KEPT = (b"IHDR", b"IDAT", b"IEND", b"iCCP", b"sRGB", b"gAMA", b"cHRM")
PNG_SOURCE = b"acMk"
"""A chunk that holds only a SHA-256, of what a picture was rendered from."""
_PNG_SOURCE_HEAD = (32).to_bytes(4) + PNG_SOURCE
_WEBP_KEPT = (b"VP8X", b"VP8 ", b"VP8L", b"ICCP")


def strip(data: bytes, image_format: str) -> bytes | None:
    """For a sound RGB or grey image. None if it has to be encoded again."""
    stripper = {"JPEG": _jpeg, "PNG": _png, "WEBP": _webp}.get(image_format)
    return stripper(data) if stripper else None


def _jpeg(data: bytes) -> bytes:
    """Tags and comments may also lie between scans, and phones append whole videos."""
    start_of_scan, end_of_image, comment = 0xDA, 0xD9, 0xFE
    kept, at, in_scan = [data[:2]], 2, False
    while found := _JPEG_MARKER.search(data, at):
        start, marker = found.start(), data[found.start() + 1]
        if in_scan:
            kept.append(data[at:start])
        if marker == end_of_image:
            break
        at = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        holds_tags, in_scan = 0xE0 <= marker <= 0xEF or marker == comment, marker == start_of_scan
        if not holds_tags or data.startswith(_JPEG_KEPT, start + 4):
            kept.append(data[start:at])
    else:
        kept.append(data[at:] if in_scan else b"")
    return b"".join([*kept, b"\xff\xd9"])


def _png(data: bytes) -> bytes | None:
    if data[24] != 8:  # bits for each channel
        return None
    kept, at, kind = [data[:8]], 8, b""
    while at < len(data) and kind != b"IEND":
        kind, end = data[at + 4 : at + 8], at + 12 + int.from_bytes(data[at : at + 4])
        if kind in _PNG_KEPT or data.startswith(_PNG_SOURCE_HEAD, at):
            kept.append(data[at:end])
        at = end
    return b"".join(kept) if kind == b"IEND" else None


def _webp(data: bytes) -> bytes | None:
    announces_tags = 0b1100
    kept, at = [b"WEBP"], 12
    while at < min(8 + int.from_bytes(data[4:8], "little"), len(data)):
        kind, size = data[at : at + 4], int.from_bytes(data[at + 4 : at + 8], "little")
        chunk = bytearray(data[at : (at := at + 8 + size + size % 2)])
        if kind == b"ANIM":
            return None
        if kind == b"VP8X":
            chunk[8] &= ~announces_tags
        if kind in _WEBP_KEPT:
            kept.append(bytes(chunk))
    body = b"".join(kept)
    return b"RIFF" + len(body).to_bytes(4, "little") + body
