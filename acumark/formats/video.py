"""Frames of a video, upright and at a chosen rate."""

import io
import math
import os
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from PIL import Image

from acumark import images
from acumark.errors import Refusal
from acumark.formats import zips
from acumark.i18n import gettext as _

MAX_BYTES = 20 * 2**30
MAX_FRAMES = 1_000_000
MAX_SAMPLED = 10_000
SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm"})

_SIGNATURE = re.compile(
    rb"....(ftyp(?!avi[fs]|crx|M4A)|moov|mdat)|\0\0..(wide|free)|RIFF....AVI |\x1a\x45\xdf\xa3", re.DOTALL
)
# FFmpeg gets the bytes as a stream, no protocol with which to open anything else, and no playlist formats.
_FFMPEG_OPTIONS = "protocol_whitelist;none|format_whitelist;mov,avi,matroska"


class _Quiet(io.BufferedIOBase):
    """OpenCV crashes the process if its stream raises, as on a seek to where a damaged index points."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream

    def read(self, size: int | None = -1) -> bytes:
        try:
            return self._stream.read(size)
        except zips.FAULTS:
            return b""

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            return self._stream.seek(offset, whence)
        except zips.FAULTS:
            return -1


def is_video(head: bytes) -> bool:
    return bool(_SIGNATURE.match(head)) and not images.is_image(head)


def frame_name(video: str, number: int) -> str:
    return f"{video.removesuffix(PurePosixPath(video).suffix)}_frame{number:06d}.jpg"


def frames(stream: io.BufferedIOBase, per_second: float) -> Iterator[tuple[int, Image.Image]]:
    """The first frame of each 1/per_second seconds, with its number from 0."""
    import cv2  # slow to load, and most imports hold no video

    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = _FFMPEG_OPTIONS
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    if not is_video(stream.read(16)):
        raise _unreadable()
    stream.seek(0)
    source: Any = _Quiet(stream)  # OpenCV's type stubs do not know that it takes a file
    capture = cv2.VideoCapture(source, cv2.CAP_FFMPEG, [])
    try:
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        yield from _sample(capture, per_second)
    finally:
        capture.release()


def _sample(capture: Any, per_second: float) -> Iterator[tuple[int, Image.Image]]:
    import cv2

    declared, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
    if not capture.isOpened() or not rate > 0:
        raise _unreadable()
    images.check_pixels(capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    _check_length(declared, declared * min(per_second / rate, 1))
    number, sampled, next_period, seconds = 0, 0, 0, 0.0
    while capture.grab():
        # Phones vary their frame rate, so a frame's own time counts where it has one.
        seconds = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 or number / rate
        if (period := math.floor((seconds + 1e-3) * per_second)) >= next_period:
            next_period, sampled = period + 1, sampled + 1
            decoded, pixels = capture.retrieve()
            if not decoded:
                raise _unreadable()
            yield number, Image.fromarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))
        number += 1
        _check_length(number, sampled)
    if not number:
        raise _unreadable()
    if number < 0.9 * declared and seconds + 1 < declared / rate:
        message = _("The video breaks off after {count} of {total} frames. Those before were sampled.")
        raise Refusal(message.format(count=number, total=int(declared)))


def _check_length(count: float, sampled: float) -> None:
    if count > MAX_FRAMES:
        raise Refusal(_("The video has more than {limit} frames.").format(limit=f"{MAX_FRAMES:,}"))
    if sampled > MAX_SAMPLED:
        message = _("At this rate the video gives more than {limit} images. Choose fewer per second.")
        raise Refusal(message.format(limit=f"{MAX_SAMPLED:,}"))


def _unreadable() -> Refusal:
    return Refusal(_("The video is corrupt, or not an MP4, MOV, AVI, MKV or WebM that can be decoded."))
