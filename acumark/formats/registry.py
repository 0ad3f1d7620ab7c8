from collections.abc import Callable

from acumark.errors import Refusal
from acumark.formats import coco, cvat, deeplabcut, fields, label_studio, labelme, masks, table, yolo
from acumark.formats.document import Document
from acumark.formats.model import Reading
from acumark.i18n import gettext as _

READERS: list[tuple[Callable[[Document], bool], Callable[[Document], list[Reading]]]] = [
    (coco.recognises, coco.read),
    (masks.recognises, masks.read),
    (labelme.recognises, labelme.read),
    (label_studio.recognises, label_studio.read),
    (cvat.recognises, cvat.read),
    (deeplabcut.recognises, deeplabcut.read),
    (yolo.recognises, yolo.read),
    (table.recognises, table.read_document),
]
"""The first that recognises a file reads it."""


def read(document: Document) -> list[Reading]:
    """Recognise a file's format by its content, and read it."""
    try:
        for recognises, reader in READERS:
            if recognises(document):
                return reader(document)
    except fields.MALFORMED as error:
        raise Refusal(fields.cause_of(error)) from error
    if not document.data:
        raise Refusal(_("The file is empty."))
    raise Refusal(
        _(
            "This kind of file is not read. These are: photos, videos, zips, tables, and the points of COCO, "
            "LabelMe, CVAT, Label Studio, YOLO pose and DeepLabCut."
        )
    )
