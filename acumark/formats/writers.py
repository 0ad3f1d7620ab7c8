"""The formats that can be exported. A format's module is loaded only when it is asked for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from importlib import import_module

from acumark.errors import Refusal
from acumark.formats.model import DataFile, Dataset, ImageFile, TextFile
from acumark.i18n import gettext as _

WRITERS = {"coco": "coco", "indirect": "indirect", "yolo": "yolo", "csv": "table", "masks": "masks"}
"""Each format's module, which has `write`, and may have the other members of a `Writer`."""
FORMATS = [*WRITERS, "jsonl"]
"""With that which only a project of prescriptions writes."""


@dataclass(frozen=True)
class Writer:
    write: Callable[[Dataset], Iterator[TextFile | DataFile | ImageFile]]
    """Each file must be written out before the next is asked for."""
    check: Callable[[Dataset], None] = lambda dataset: None
    """Refuses at once, without reading a record, what cannot be written."""
    prepare: Callable[[Dataset], Dataset] = lambda dataset: dataset
    """What has to be done on the original images, before any is cut, shrunk or augmented."""
    detects: bool = False
    """It uses the dataset's `detector`."""
    holds_regions: bool = False


def writer(name: str) -> Writer:
    if name not in WRITERS:
        raise Refusal(_("The format must be one of: {names}.").format(names=", ".join(WRITERS)))
    functions = vars(import_module(f"acumark.formats.{WRITERS[name]}"))
    return Writer(**{each.name: functions[each.name] for each in fields(Writer) if each.name in functions})
