"""The image files of an export, made on all cores and handed on in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from PIL import Image

from acumark import images
from acumark.formats.model import Picture

WORKERS = min(os.cpu_count() or 1, 8)
TASK_PIXELS, TASK_FILES = 5_000_000, 32
"""A task ends with the image that brings it to this size: threads then hand over seldom."""
MOST_PIXELS = 40_000_000
"""Or amid an image's copies, so that little waits in memory."""


def render_all(pictures: Iterable[Picture], read: Callable[[str], bytes]) -> Iterator[bytes]:
    """`read` gives an original's bytes by its key."""
    waiting: deque[Future[list[bytes]]] = deque()
    pool = ThreadPoolExecutor(WORKERS)
    try:
        for task in _tasks(pictures):
            waiting.append(pool.submit(render, task, read))
            if len(waiting) > WORKERS:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def render(pictures: Sequence[Picture], read: Callable[[str], bytes]) -> list[bytes]:
    """An image is decoded once for all the copies that follow it."""
    files, key, framing = [], None, None
    for picture in pictures:
        if picture.key != key:
            key, data = picture.key, read(picture.key)
        if picture.is_original:
            files.append(images.without_metadata(data))
            continue
        if (key, picture.window, picture.shrunk) != framing:
            framing, framed = (key, picture.window, picture.shrunk), _framed(data, picture)
        shown = framed
        if picture.change:
            shown = Image.fromarray(picture.change.pixels(np.asarray(framed)))
            shown.info = framed.info
        files.append(images.encode(shown, images.export_format(picture.format)))
    return files


def _framed(data: bytes, picture: Picture) -> Image.Image:
    if not (picture.window and picture.shrunk):
        return images.decode(data).picture
    left, top, right, bottom = picture.window
    # A JPEG decodes faster at a fraction of its size. Only one that divides it leaves the points in place.
    fractions = (8, 4, 2) if picture.format == "JPEG" else ()
    fitting = (each for each in fractions if not (picture.size[0] % each or picture.size[1] % each))
    by = next((each for each in fitting if right - left >= each * picture.shrunk[0]), 1)
    whole = images.decode(data, max(picture.size) // by).picture
    return whole.resize(
        picture.shrunk, Image.Resampling.BICUBIC, (left / by, top / by, right / by, bottom / by)
    )


def _tasks(pictures: Iterable[Picture]) -> Iterator[list[Picture]]:
    task: list[Picture] = []
    pixels = 0
    for picture in pictures:
        is_new = not task or picture.key != task[-1].key
        if (is_new and (pixels >= TASK_PIXELS or len(task) >= TASK_FILES)) or pixels >= MOST_PIXELS:
            yield task
            task, pixels = [], 0
        width, height = picture.size if is_new else picture.shrunk or picture.size
        task.append(picture)
        pixels += width * height
    if task:
        yield task
