from collections.abc import Callable, Iterator

from acumark.formats import coco, indirect, table, yolo
from acumark.formats.model import Dataset, ImageFile, Reading, TextFile

READERS: dict[str, Callable[[bytes, str], list[Reading]]] = dict.fromkeys(table.SUFFIXES, table.read)
"""By file suffix."""

WRITERS: dict[str, Callable[[Dataset], Iterator[TextFile | ImageFile]]] = {
    "coco": coco.write,
    "indirect": indirect.write,
    "yolo": yolo.write,
    "csv": table.write,
}
"""A writer's files must each be written out before the next is asked for."""
